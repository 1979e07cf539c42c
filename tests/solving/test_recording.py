"""A run with a folder: every call is made once, whatever happens to the run."""

import json
import pickle
import random
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import SCRIPTS, command, rows_of

import autonsga
from autonsga.batch.journal import Journal, peek
from autonsga.variables import Bits, Category, Integer, Real

pytestmark = pytest.mark.filterwarnings("ignore::autonsga.solving.single.RunWarning")
SMALL = "--populationSize 12"
CONFIGURATIONS = ["auto", SMALL, f"{SMALL} --offspringPopulationSize 1 --pendingEvaluations 5", "smpso"]


class Model:
    """Counts its calls, and raises at one of them."""

    def __init__(self, objectives=2):
        self.calls, self.fail_at, self.objectives = [], None, objectives

    def problem(self, **options):
        def model(x):
            self.calls.append(tuple(x))
            if len(self.calls) == self.fail_at:
                raise ArithmeticError("diverged")
            return [x[0], 1 - x[0] ** 0.5 + x[1] + x[2], x[1] - x[2]][: self.objectives]

        return autonsga.Problem(model, [(0, 1)] * 3, **{"objectives": self.objectives} | options)


def same(first, second):
    return np.array_equal(first.objectives, second.objectives) and np.array_equal(first.variables, second.variables)


def recorded(folder="out"):
    return [
        {key: cell for key, cell in row.items() if key != "seconds"} for row in rows_of(f"{folder}/evaluations.csv")
    ]


@pytest.mark.parametrize("configuration", CONFIGURATIONS)
def test_a_run_that_raised_goes_on_to_the_result_of_an_unbroken_one(here, configuration):
    expected = autonsga.run(Model().problem(), configuration, evaluations=250)
    model = Model()
    for model.fail_at in (5, 140):
        with pytest.raises(autonsga.ObjectiveError, match=r"(?s)diverged.*repeat the command") as raised:
            autonsga.run(model.problem(), configuration, evaluations=250, out="out")
        assert raised.value.result.evaluations == len(recorded()) and len(raised.value.result.objectives)
    problem = model.problem()
    for _ in range(2):
        assert same(autonsga.run(problem, configuration, evaluations=250, out="out"), expected)
    assert len(model.calls) == 252 and [row["call"] for row in recorded()] == [str(n) for n in range(1, 251)]
    assert len(rows_of("out/front.csv")) == len(expected.objectives) and Path("out/report.html").exists()


@pytest.mark.parametrize("configuration", CONFIGURATIONS)
def test_a_larger_budget_repeats_no_call(here, configuration):
    model = Model()
    problem = model.problem()
    for budget in (7, 130, 131, 600):
        result = autonsga.run(problem, configuration, evaluations=budget, out="out")
        assert len(model.calls) == result.evaluations == len(recorded()) == budget
    assert len(set(model.calls[:7]) & set(model.calls[7:12])) == 0
    assert same(autonsga.run(problem, configuration, evaluations=600, out="out"), result) and len(model.calls) == 600
    with pytest.raises(autonsga.UserError, match="holds 600 calls already"):
        autonsga.run(problem, configuration, evaluations=500, out="out")
    with pytest.raises(autonsga.UserError, match=r"in: seed.*--start out"):
        autonsga.run(problem, configuration, evaluations=600, out="out", seed=2)


def test_a_folder_whose_designs_another_release_proposed_loses_no_call(here):
    model = Model()
    problem = model.problem()
    before = autonsga.run(problem, SMALL, evaluations=60, out="out")
    journal = Journal(Path("out"))
    journal.set_notes({"leg": journal.note("leg") | {"flags": f"{SMALL} --crossover BLX_ALPHA"}})
    journal.close()
    after = autonsga.run(problem, SMALL, evaluations=60, out="out")
    assert len(model.calls) == 60 and after.evaluations == 60
    assert after.objectives.min(axis=0).tolist() == before.objectives.min(axis=0).tolist()


def test_a_run_by_time_goes_on_with_the_time_that_is_left(here):
    model = Model()
    problem = model.problem()
    first = autonsga.run(problem, SMALL, seconds=0.05, out="out")
    assert autonsga.run(problem, SMALL, seconds=0.05, out="out").evaluations == first.evaluations == len(model.calls)
    longer = peek("out", "seconds") + 0.5
    assert autonsga.run(problem, SMALL, seconds=longer, out="out").evaluations == len(model.calls) > first.evaluations


@pytest.mark.parametrize("objectives", [2, 3])
@pytest.mark.parametrize("options", [{}, {"out": "out"}])
def test_counting_the_objectives_costs_no_call_and_the_chosen_flags_repeat_the_run(here, objectives, options):
    model = Model(objectives)
    result = autonsga.run(model.problem(objectives=None), evaluations=150, **options)
    assert len(model.calls) == result.evaluations == 150 and result.objectives.shape[1] == objectives
    assert same(
        autonsga.run(Model(objectives).problem(objectives=None), str(result.configuration), evaluations=150), result
    )


def test_the_order_in_which_calls_end_changes_nothing(here):
    def uneven(x):
        time.sleep(random.random() / 100)
        return x[0], 1 - x[0] + x[1]

    problem = autonsga.Problem(uneven, [(0, 1)] * 2, objectives=2)
    shared = autonsga.run(problem, evaluations=80, workers=3, out="out")
    assert same(autonsga.run(problem, shared.configuration, evaluations=80, out="alone"), shared)
    assert recorded() == recorded("alone")


def test_a_hung_call_fails_and_the_run_goes_on(here):
    problem = autonsga.Problem(lambda x: (time.sleep(60 * (x[0] > 0.99)), x[0], -x[0])[1:], [(0, 1)], objectives=2)
    result = autonsga.run(problem, evaluations=6, start=[[0.995]], timeout=0.5, out="out")
    assert (result.failures, result.evaluations) == (1, 6) and recorded()[0]["failure"] == "timed out after 0.5 s"


def test_a_run_in_which_every_evaluation_failed_is_a_failure(here):
    Path("never.py").write_text("import autonsga\nproblem = autonsga.Problem(lambda x: None, [(0, 1)], objectives=2)")
    command("run", "--problem", "never.py", "--evaluations", 30, fails="all 30 evaluations")
    with pytest.raises(autonsga.UserError, match="all 30 evaluations"):
        autonsga.run("never.py", evaluations=30, out="out")
    Path("never.py").write_text(Path("never.py").read_text().replace("None", "(x[0], -x[0])"))
    assert autonsga.run("never.py", evaluations=30, out="out").failures == 0


def test_changed_data_are_refused(here):
    Path("data").write_text("1")
    problem = autonsga.Problem(lambda x: (x[0], np.loadtxt("data") - x[0]), [(0, 1)], objectives=2)
    autonsga.run(problem, evaluations=20, out="out")
    Path("data").write_text("2")
    with pytest.raises(autonsga.UserError, match="the data file"):
        autonsga.run(problem, evaluations=40, out="out")
    assert (autonsga.run(problem, evaluations=40, out="out", overwrite=True).objectives.sum(axis=1) > 1.9).all()


def mixed(design):
    size = design["count"] * design["width"]
    return {
        "cost": size,
        "gain": size**0.5 * {"=a": 1, "b": 2}[design["kind"]],
        "over": size - 9,
        "note": f"{size:.3f}",
    }


MIXED = {"width": Real(0.1, 4, log=True), "count": Integer(1, 5), "kind": Category(["=a", "b"])}
NAMES = {"objectives": ["cost", "gain"], "maximize": "gain", "constraints": ["over"]}


@pytest.mark.parametrize("options", [{}, {"out": "out"}])
def test_a_result_has_the_users_own_values(here, options):
    result = pickle.loads(
        pickle.dumps(autonsga.run(autonsga.Problem(mixed, MIXED, **NAMES), evaluations=200, **options))
    )
    for design, objectives, constraints, extras in zip(
        result.designs, result.objectives.tolist(), result.constraints.tolist(), result.extras, strict=True
    ):
        assert [*objectives, *constraints, extras["note"]] == list(mixed(design).values())
    picked = result.pick([0, 1], at_most={"cost": 4})
    assert picked["gain"] == result.objectives[result.objectives[:, 0] <= 4, 1].max() == mixed(picked.design)["gain"]
    if options:
        assert list(rows_of("out/evaluations.csv")[0]) == [
            "call",
            "cost",
            "gain",
            "width",
            "count",
            "kind",
            "over",
            "note",
            "seconds",
            "failure",
        ]
        assert {row["kind"] for row in recorded()} == {"'=a", "b"}
        assert json.loads(Path("out/run.json").read_text())["extras"] == ["note"]


@pytest.mark.parametrize(
    "text",
    [
        "width,count,kind,cost,gain,over\n0.5,2,b,1.5,99,-1\n1.25,3,=a,,,\n",
        "Trials of May\n\nKIND;Count;Width;Cost;Gain;Over;Who\nB;2;0,5;1,5;99;-1;me\n;;;;;;\n'=a;3;1,25;;;;you\n",
    ],
)
def test_start_designs_are_read_by_name_and_evaluated_only_without_values(here, text):
    Path("known.csv").write_text(text)
    calls = []
    problem = autonsga.Problem(lambda design: (calls.append(design), mixed(design))[1], MIXED, **NAMES)
    result = autonsga.run(problem, evaluations=30, start="known.csv", out="out")
    assert len(calls) == result.evaluations == 30 and calls[0] == {"width": 1.25, "count": 3, "kind": "=a"}
    assert result.pick([0, 1]).design == {"width": 0.5, "count": 2, "kind": "b"} not in calls
    for number, start in enumerate(("out", "out/front.csv", result), 1):
        further = autonsga.run(problem, evaluations=20, start=start, seed=number)
        known = calls[:30] if start == "out" else result.designs
        assert len(calls) == 30 + 20 * number and not any(design in known for design in calls[-20:])
        assert further.objectives[-1, 1] == 99
    Path("known.csv").write_text(text.replace("2", "7", 1))
    with pytest.raises(autonsga.UserError, match=r"line [24] .*count.*outside its bounds"):
        autonsga.run(problem, start="known.csv")


def test_a_small_space_ends_the_run_early(here):
    problem = autonsga.Problem(lambda bits: (bits.sum(), -bits[:2].sum()), Bits(4), objectives=2)
    for budget in (10, 100):
        result = autonsga.run(problem, evaluations=budget, out="out")
    assert len({tuple(row.values())[3:7] for row in recorded()}) == len(recorded()) == 16
    assert "no new design was left" in result.remarks()[0]


@pytest.mark.parametrize("options", [{}, {"out": "out"}])
def test_a_noisy_front_is_measured_again(here, options):
    generator, calls = np.random.default_rng(1), []

    def noisy(x):
        calls.append(x)
        return np.array([x[0], 1 - x[0]]) + generator.normal(0, 0.1, 2)

    def luck(**declared):
        problem = autonsga.Problem(noisy, [(0, 1)], objectives=2, **declared)
        result = autonsga.run(problem, "nsga2", evaluations=2000, overwrite=True, **options)
        return 1 - result.objectives.sum(axis=1).mean()

    assert luck() > 0.3 and luck(noisy=True) < 0.06 and len(calls) == 4000


SLOW = """
import time, autonsga
calls = []
def slow(x):
    calls.append(x)
    if len(calls) == 60:
        open("reached", "w").close()
        {}
    return x[0], 1 - x[0]
problem = autonsga.Problem(slow, [(0, 1)], objectives=2)
"""


@pytest.mark.parametrize("sign", [signal.SIGINT, signal.SIGTERM, None])
def test_the_front_so_far_is_written_when_a_run_is_cut_short(here, sign):
    Path("slow.py").write_text(SLOW.format("time.sleep(60)" if sign else "1 / 0"))
    words = ["run", "--problem", "slow.py", "--config", "nsga2", "--front", "front.csv"]
    process = subprocess.Popen([SCRIPTS / "autonsga", *words], stderr=subprocess.PIPE, text=True)
    while not Path("reached").exists() and process.poll() is None:
        time.sleep(0.02)
    if sign:
        time.sleep(0.05)
        process.send_signal(sign)
    errors = process.communicate()[1]
    assert process.returncode and "evaluations is in front.csv" in errors and len(rows_of("front.csv")) > 10


def test_an_exception_has_the_front_so_far():
    model = Model()
    model.fail_at = 1900
    with pytest.raises(autonsga.ObjectiveError) as raised:
        autonsga.run(model.problem(), "nsga2", evaluations=2000)
    result = raised.value.result
    assert 1800 <= result.evaluations < 1900 and np.array_equal(
        Model().problem().evaluate(result.variables), result.objectives
    )


def test_a_mended_function_goes_on_from_the_command_line_and_a_link_stays_a_link(here):
    Path("slow.py").write_text(SLOW.format("1 / 0"))
    Path("link.csv").symlink_to("front.csv")
    words = "run", "--problem", "slow.py", "--evaluations", 80, "--out", "out", "--front", "link.csv"
    errors = command(*words, fails=True).stderr
    assert "ZeroDivisionError" in errors and "keeps the calls that were made (59)" in errors
    before = recorded()
    Path("slow.py").write_text(SLOW.format("pass"))
    Path("reached").unlink()
    assert "has changed since it failed" in command(*words).stderr
    assert recorded()[:59] == before and len(recorded()) == 80 and not Path("reached").exists()
    assert Path("link.csv").is_symlink() and rows_of("front.csv") == rows_of("out/front.csv")
    Path("slow.py").write_text(SLOW.format("print()"))
    command(*words, fails="differs from them in: problem")


def test_auto_says_what_it_chose_and_flags_count_from_nsga2(here):
    words = "run", "--problem", "ZDT1", "--evaluations", 500, "--front", "/dev/stdout"
    done = command(*words)
    assert done.stdout.startswith("f1,f2,x1,") and done.stderr.splitlines()[-1].startswith("auto chose: --")
    assert command(*words, *done.stderr.splitlines()[-1].split()[2:]).stdout == done.stdout
