"""What every tuner shares: the rivals, the verdict, the cost, early stopping and the anytime cost."""

import re
from collections import Counter

import moocore
import numpy as np
import pytest
from conftest import command, rows_of

import autonsga
from autonsga import Configuration, UserError
from autonsga.algorithms.spaces import generate
from autonsga.batch.runs import Runs, Task, flags_of
from autonsga.irace.environment import NoIrace
from autonsga.problems.names import resolve
from autonsga.tuning.ablation import Step
from autonsga.tuning.explaining import Explanation
from autonsga.tuning.tuners import irace

SEARCH = {"space": "extended", "start": ["nsga2"], "validation_runs": 0, "ablation_runs": 0, "quiet": True}
SMALL = SEARCH | {"budget": 200, "evaluations": 1000}


@pytest.fixture(autouse=True)
def plain_auto(monkeypatch):
    """A rival whose strength and speed stay the same when auto is tuned anew."""
    monkeypatch.setattr("autonsga.algorithms.auto.flags_for", lambda situation: "nsga2")


def zdt1_cost(objectives):
    """The relative hypervolume, where the true front's is 2/3."""
    return 1 - 1.5 * moocore.hypervolume(objectives, ref=[1, 1])


def mean_cost(configuration, evaluations):
    runs = (autonsga.run("ZDT1:n=8", configuration, seed=seed, evaluations=evaluations) for seed in range(10))
    return np.mean([zdt1_cost(run.objectives) for run in runs])


@pytest.mark.parametrize("tuner", ["optuna", "metamodel", "random"])
def test_a_tuner_without_r_beats_the_default_keeps_its_budget_and_resumes(tmp_path, tuner):
    options = SMALL | {"tuner": tuner, "budget": 100 if tuner == "metamodel" else 200}
    tuning = autonsga.tune("ZDT1:n=8", workers=2, out=tmp_path, **options)
    assert mean_cost(tmp_path / "best.txt", 1000) < 0.8 * mean_cost("nsga2", 1000)
    assert 0.9 * options["budget"] <= len(rows_of(tmp_path / "runs.csv")) <= options["budget"]
    again = autonsga.tune("ZDT1:n=8", workers=1, out=tmp_path, **options)
    assert again.elites == tuning.elites and again.spent.calls == tuning.spent.calls


def test_optuna_keeps_to_conditions_dependent_ranges_and_what_is_forbidden(tmp_path):
    (tmp_path / "own.txt").write_text(
        'kind "--crossover " c (SBX, BLX_ALPHA)\neta "--sbxDistributionIndex " r,log (2, 50) | kind == "SBX"\n'
        'size "--populationSize " i (10, 100)\nbrood "--offspringPopulationSize " i (5, "size")\n'
        'chance "--crossoverProbability " r (0, 1)\n[forbidden]\nchance < 0.5\n'
    )
    options = SMALL | {"space": tmp_path / "own.txt", "evaluations": 300}
    autonsga.tune("ZDT1:n=8", tuner="optuna", out=tmp_path / "out", **options)
    tried = [Configuration(row["flags"]) for row in rows_of(tmp_path / "out/configurations.csv")]
    assert tried[0]["offspringPopulationSize"] == 100 and {one["crossover"] for one in tried} == {"SBX", "BLX_ALPHA"}
    assert all(one["crossoverProbability"] >= 0.5 for one in tried)
    assert all(5 <= one["offspringPopulationSize"] <= one["populationSize"] for one in tried)


def test_early_stopping_saves_calls_counts_them_truly_and_does_not_depend_on_the_workers(tmp_path):
    calls = []

    def function(x):
        calls.append(len(x))
        return np.column_stack([x[:, 0], 1 + x[:, 1:].sum(axis=1) - np.sqrt(x[:, 0])])

    problem = autonsga.Problem(function, [(0, 1)] * 8, objectives=2, vectorized=True)
    options = SMALL | {"tuner": "random", "backend": "threads", "parameters": {"offspringPopulationSize": [20, 50]}}
    calls.clear()
    one = autonsga.tune(problem, workers=1, **options)
    assert sum(calls) == one.spent.calls < 0.75 * one.spent.runs * 1000
    three = autonsga.tune(problem, workers=3, out=tmp_path, **options)
    assert three.elites == one.elites and three.spent[:3] == one.spent[:3]
    runs = rows_of(tmp_path / "runs.csv")
    assert all((int(run["evaluations"]) < 1000) == (run["stopped"] == "1") for run in runs)
    assert not autonsga.tune(problem, workers=1, early_stopping=False, **options | {"budget": 60}).spent.stopped


def test_looking_at_a_run_does_not_change_it_and_the_anytime_cost_is_its_mean():
    problems, task = resolve("ZDT1:n=8"), Task(0, flags_of(Configuration("nsga2")), 3)
    plain, checked, anytime = (
        Runs(problems, 5000, 100, "relative_hv", [None], **options).run(task)
        for options in ({}, {"checked": True}, {"anytime": True})
    )
    # Nothing in NSGA-II depends on the budget, so a shorter run is the beginning of a longer one.
    shorter = (autonsga.run(problems[0], "nsga2", seed=3, evaluations=count) for count in range(500, 5001, 500))
    costs = np.array([zdt1_cost(run.objectives) for run in shorter])
    assert plain.cost == checked.cost == pytest.approx(costs[-1], abs=1e-3)
    assert checked.curve == pytest.approx(costs[[0, 1, 3]], abs=1e-3)
    assert anytime.cost == pytest.approx(costs.mean(), abs=1e-3)


def test_an_anytime_tuning_prefers_a_quick_start_and_is_judged_by_it(tmp_path):
    (tmp_path / "own.txt").write_text(
        'size "--populationSize " c (12, 100)\np "--crossoverProbability " r (0.8, 0.9)\n'
    )
    options = SMALL | {"space": tmp_path / "own.txt", "tuner": "random", "budget": 60, "evaluations": 8000}
    assert autonsga.tune("ZDT1", **options | {"evaluations": 20_000}).winner["populationSize"] == 100
    tuning = autonsga.tune("ZDT1", anytime=True, out=tmp_path / "out", **options | {"validation_runs": 7})
    assert tuning.best["populationSize"] == 12 and tuning.verdict[-1].startswith("Measure: Anytime cost")
    medians = {
        row["algorithm"]: float(row["median"]) for row in rows_of(tmp_path / "out/validation/tables/anytime.csv")
    }
    assert tuning.is_improvement and medians["tuned"] < medians["default"]


@pytest.mark.parametrize("anytime", [False, True])
def test_auto_gets_few_runs_where_the_verdict_does_not_rest_on_it(tmp_path, anytime):
    options = SMALL | {"tuner": "random", "validation_runs": 12, "anytime": anytime}
    tuning = autonsga.tune("ZDT1:n=8", out=tmp_path, **options)
    runs = Counter(row["algorithm"] for row in rows_of(tmp_path / "validation/runs.csv"))
    assert runs == {"tuned": 12, "default": 12, "auto": 8} and "8 to 12 runs" in tuning.verdict[-1]
    assert "needs no tuning, the tuned one is better on ZDT1" in repr(tuning) and "saves" in repr(tuning)


def test_in_the_full_space_best_txt_is_auto_unless_auto_is_beaten(tmp_path):
    crippled = {"algorithm": "NSGAII", "variation": "crossoverAndMutationVariation", "mutation": "uniform"}
    crippled |= {"mutationProbability": [0.9, 1.0], "uniformMutationPerturbation": 5}
    options = {"tuner": "random", "budget": 60, "evaluations": 4000, "validation_runs": 6, "quiet": True}
    kept = [
        one.flag
        for one in generate("full").dimensions
        if one.kind == "c" and one.flag not in {*crippled, "mutationRate"}
    ]
    tuning = autonsga.tune("ZDT1", drop=kept, parameters=crippled, out=tmp_path, **options)
    assert tuning.verdict[0].startswith("auto is better") and "may never pay" in tuning.verdict[2]
    assert Configuration(tmp_path / "best.txt").is_auto and Configuration(tmp_path / "winner.txt") == tuning.winner


def test_the_saving_that_the_verdict_names_is_real():
    tuning = autonsga.tune("ZDT1:n=8", tuner="random", **SMALL | {"evaluations": 2000, "validation_runs": 8})
    pattern = r"saves ([\d,]+) in a solve.*after about ([\d,]+) solves"
    saved, solves = (int(number.replace(",", "")) for number in re.search(pattern, repr(tuning)).groups())
    assert saved * solves == pytest.approx(tuning.spent.calls, rel=0.1)
    assert mean_cost(tuning.best, 2200 - saved) < mean_cost("nsga2", 2000) < mean_cost(tuning.best, (2000 - saved) // 2)


def test_no_saving_is_claimed_from_runs_that_found_nothing_feasible():
    def function(x):
        return x[:, :2], 1 + x[:, 2:].sum(axis=1, keepdims=True)

    problem = autonsga.Problem(function, [(0, 1)] * 9, objectives=2, constraints=1, vectorized=True)
    options = SMALL | {"budget": 60, "validation_runs": 7, "parameters": {"offspringPopulationSize": [20, 50]}}
    tuning = autonsga.tune(problem, tuner="random", workers=1, **options)
    assert tuning.is_improvement and "No run found a feasible" in tuning.verdict[0] and "No saving" in repr(tuning)


def test_the_command_says_its_cost_and_points_first_to_the_front(here):
    done = command(
        "tune",
        "--problem",
        "ZDT1",
        "--tuner=random",
        "--space=paper",
        "--budget",
        100,
        "--evaluations",
        300,
        "--out",
        "o",
    )
    most = re.search(r"will make about [\d,]+ calls \(([\d,]+) if no run stops early\).*take about", done.stderr)[1]
    made = re.search(r"The tuning made ([\d,]+) calls", done.stdout)[1]
    assert 0.2 < int(made.replace(",", "")) / int(most.replace(",", "")) < 1.2
    assert "o/front.csv" in done.stdout.splitlines()[0] and rows_of("o/front.csv")


def test_without_r_the_error_gives_the_command_and_leaves_the_folder_free(tmp_path, monkeypatch):
    def refuse():
        raise NoIrace("conda-forge has no irace for osx-arm64.")

    monkeypatch.setattr(irace, "require_irace", refuse)
    with pytest.raises(UserError, match=r"osx-arm64\. To tune without R: autonsga tune zdt --out o --tuner optuna$"):
        autonsga.tune("zdt", out=tmp_path / "o", command="autonsga tune zdt --tuner irace --out o")
    assert not (tmp_path / "o").exists()


def test_shares_of_the_gain_lie_between_0_and_1_and_add_up_to_1():
    generator, shown = np.random.default_rng(1), 0
    for _ in range(200):
        costs = np.cumsum(generator.normal(-0.5, 1, 6))
        if shares := Explanation([Step("--a 1", cost) for cost in costs], {}, 1, "hv").shares():
            shown += 1
            assert costs[-1] < costs[0] and min(shares) >= 0 and sum(shares) == pytest.approx(1)
    assert shown > 100
    assert Explanation([Step("", cost) for cost in (1, 1.5, 0.25, 0)], {}, 1, "hv").shares() == [0, 0.75, 0.25]
