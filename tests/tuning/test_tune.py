"""Tunings by the real irace, which the first of these installs."""

import itertools
import shlex
import time
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import command, rows_of

import autonsga
from autonsga import Configuration, UserError
from autonsga.algorithms.spaces import generate
from autonsga.batch.runs import Runs
from autonsga.problems.names import resolve
from autonsga.tuning import search
from autonsga.tuning.ablation import ablate

SHORT = {"nbIterations": 2, "minNbSurvival": 2}
QUICK = {"space": "extended", "budget": 120, "evaluations": 600, "irace": SHORT, "validation_runs": 6, "quiet": True}


@pytest.fixture(autouse=True)
def plain_auto(monkeypatch):
    """A rival whose strength and speed stay the same when auto is tuned anew."""
    monkeypatch.setattr("autonsga.algorithms.auto.flags_for", lambda situation: "nsga2")


def test_a_tuning_beats_the_default_and_leaves_its_results(here):
    (here / "zdt.toml").write_text(
        'problems = ["ZDT1", "ZDT2"]\ntest_problems = ["ZDT3"]\nspace = "paper"\nvalidation_runs = 9\n'
    )
    printed = command("tune", "zdt.toml", "--budget", 600, "--evaluations", 3000, "--out", "out").stdout
    assert "is better than the default" in printed and "never saw, it is better on ZDT3" in printed
    runs, elites = rows_of("out/runs.csv"), rows_of("out/elites.csv")
    assert 550 < len(runs) < 620 and (here / "out/best.txt").read_text() == elites[0]["flags"] + "\n"
    ranked = (here / "out/irace/irace.log").read_text().rpartition("# Best configurations as commandlines")[2]
    assert [line.split()[0] for line in ranked.splitlines() if " --crossover " in line] == [
        one["configuration"] for one in elites
    ]
    assert not {run["seed"] for run in runs} & {run["seed"] for run in rows_of("out/validation/runs.csv")}

    last = next(run for run in reversed(runs) if run["stopped"] == "0")
    flags = {row["configuration"]: row["flags"] for row in rows_of("out/configurations.csv")}
    assert Configuration(flags["1"])["sbxCrossoverDistributionIndex"] == 20
    arguments = [last["seed"], last["problem"], "--evaluations", 3000, "--indicator", "continued_hv"]
    again = command(1, 1, *arguments, *flags[last["configuration"]].split(), program="autonsga-target-runner")
    assert again.stdout.strip() == last["cost"]
    assert float(command(*shlex.split(printed.splitlines()[-1])[1:]).stdout) < 0.3
    assert "What mattered most: --" in command("explain", "out").stdout
    assert "What mattered most: <code>--" in (here / "out/report.html").read_text()
    assert "over 5 fresh seeds" in " ".join(command("explain", "out", "--runs", 5).stdout.split())


def test_the_explanation_finds_the_one_parameter_that_matters(tmp_path):
    space = {"crossoverProbability": [0.89, 0.9], "mutationProbabilityFactor": [0.99, 1.0], "crossover": "SBX"}
    space |= {"algorithmResult": "population", "offspringPopulationSize": ["10", "100"]}
    fixed = {one.name for one in generate("paper").dimensions} - space.keys() - {"mutationProbability"}
    sizes = QUICK | {"evaluations": 2000, "ablation_runs": 10, "validation_runs": 0, "out": tmp_path}
    autonsga.tune("ZDT1", parameters=space, drop=list(fixed), **sizes | {"space": "paper"})
    explanation = autonsga.explain(tmp_path)
    assert explanation.summary().startswith("What mattered most: --offspringPopulationSize 10")
    assert next(iter(explanation.importances)) == "offspringPopulationSize"


def test_the_default_is_kept_when_it_is_better(tmp_path):
    crippled = {"mutationProbability": [0.9, 1.0], "mutation": "uniform", "uniformMutationPerturbation": 5}
    tuning = autonsga.tune("ZDT1", parameters=crippled, out=tmp_path, **QUICK | {"space": "paper", "evaluations": 4000})
    assert tuning.verdict[0].startswith("The default is better") and tuning.winner["mutation"] == "uniform"
    assert "the tuned one is worse on ZDT1" in tuning.verdict[1]
    assert Configuration(tmp_path / "best.txt") == tuning.best == Configuration("nsga2")


def test_no_winner_is_named_when_all_costs_are_equal(tmp_path):
    problem = autonsga.Problem(lambda x: (x, 1.0), [(0, 1)] * 2, constraints=1)
    with pytest.raises(UserError, match=r"no winner.*same cost.*no run found a feasible point"):
        autonsga.tune(problem, out=tmp_path, **QUICK)
    assert not (tmp_path / "best.txt").exists() and rows_of(tmp_path / "runs.csv")


def test_units_and_signs_do_not_change_a_tuning():
    def tuned(unit):
        def function(x):
            return unit * x[0], (1 + x[1:].sum()) * (1 - x[0] ** 2)

        problem = autonsga.Problem(function, [(0, 1)] * 6, maximize=[unit < 0, False])
        return autonsga.tune([problem], workers=1, **QUICK)

    plain, scaled = tuned(1.0), tuned(-(2.0**30))
    assert plain.winner == scaled.winner and np.array_equal(plain.validation.costs, scaled.validation.costs)
    objectives, variables = scaled.fronts["function"]
    assert len(objectives) > 10 and np.array_equal(objectives[:, 0], -(2.0**30) * variables[:, 0])


def test_a_time_that_is_too_short_is_refused_after_a_few_calls(tmp_path):
    calls = []

    def slow(x):
        calls.append(time.sleep(0.02))
        return x[0], 1 - x[0] + x[1]

    problem = autonsga.Problem(slow, [(0, 1)] * 2, objectives=2)
    with pytest.raises(UserError, match=r"too little time.*about \d+ (hours|days)"):
        autonsga.tune(problem, time="20s", workers=1, out=tmp_path, quiet=True)
    assert len(calls) < 30
    assert autonsga.tune("ZDT1", time="1h", out=tmp_path, **QUICK).spent.runs > QUICK["budget"]


def test_a_race_that_the_clock_ended_is_replayed_to_the_same_point(tmp_path, monkeypatch):
    looks = itertools.count()
    monkeypatch.setattr(search, "time", SimpleNamespace(monotonic=lambda: 1e18 if next(looks) >= 5 else 0))
    first, again = (autonsga.tune("ZDT1", time="1h", tuner="random", out=tmp_path, **QUICK) for _ in range(2))
    assert first.winner == again.winner and first.spent.runs == again.spent.runs
    assert 10 < len(rows_of(tmp_path / "runs.csv")) <= QUICK["budget"] / 2


def interacting(job, tasks):
    """Costs by which a large tournament does harm at first, and makes the gain once BLX-alpha is in."""
    for task in tasks:
        flags = Configuration(task.flags)
        blends, presses = flags["crossover"] == "BLX_ALPHA", flags["selectionTournamentSize"] == 8
        cost = 0.2 if blends and presses else 1 - 0.01 * blends + 0.3 * presses
        yield {"cost": cost, "violation": 0, "failures": 0, "seconds": 0}


def test_the_ablation_finds_a_change_that_helps_only_after_another():
    idle = "--crossoverRepairStrategy round --mutationRepairStrategy round --crossoverProbability 0.7"
    winner = Configuration(f"{idle} --crossover BLX_ALPHA --selectionTournamentSize 8")
    path = ablate(interacting, Runs(resolve("ZDT1"), 100, 100), "nsga2", Configuration(), winner, seed=1, runs=1)
    assert [step.cost for step in path] == [1, 0.99, 0.2, 0.2]
    assert path[2].change == "--selectionTournamentSize 8"
    assert sorted(path[3].change.split(" with ")) == sorted(f"--{flag.strip()}" for flag in idle.split("--")[1:])
