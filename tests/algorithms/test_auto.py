import itertools

import moocore
import numpy as np
import pytest

import autonsga
from autonsga.algorithms import auto
from autonsga.indicators import relative_hypervolume
from autonsga.parameters.situation import BIT, CATEGORY, PERMUTATION, REAL, Situation
from autonsga.problems.names import resolve_one
from autonsga.tuning.scenario import Scenario

ENTRIES = sorted({row["name"] for row in auto.table()})


def test_every_situation_has_a_configuration_and_every_entry_a_situation():
    kinds = [frozenset(kind) for kind in ([REAL], [BIT], [PERMUTATION], [REAL, CATEGORY])]
    budgets = (1, 20, 1000, 2000, 10**4, 10**6, None)
    situations = list(
        itertools.starmap(Situation, itertools.product((1, 10**4), (2, 15), (0, 3), kinds, budgets, (1, 8)))
    )
    assert {auto.entry_for(situation) for situation in situations} == set(ENTRIES)
    for situation in situations:
        chosen = autonsga.Configuration("auto").for_run(situation)
        assert chosen["externalArchive"] == "unboundedArchive" and not chosen.idle()
        assert chosen.algorithm().pending == (16 if situation.at_once == 8 else 0)


@pytest.mark.parametrize("entry", ENTRIES)
def test_an_entry_lies_in_the_space_of_its_scenario(entry):
    scenario, winner = Scenario(f"auto-{entry}", {}), autonsga.Configuration(auto.FOLDER / f"{entry}.txt")
    assert scenario.space_name == "full" and scenario.tuner == "irace"
    assert scenario.space.configuration(scenario.space.nearest(winner, 10)).active() == winner.active()


@pytest.mark.parametrize("evaluations", [20, 500, 5000])
def test_no_returned_point_is_dominated_by_one_that_was_evaluated(evaluations):
    seen, built_in = [], resolve_one("WFG4:m=3")

    def function(points):
        seen.append(built_in.evaluate(points))
        return seen[-1]

    bounds = np.column_stack([built_in.lower, built_in.upper])
    result = autonsga.run(autonsga.Problem(function, bounds, objectives=3, vectorized=True), evaluations=evaluations)
    front = moocore.filter_dominated(np.vstack(seen))
    assert len(np.vstack(seen)) == evaluations and len(result.objectives) == min(len(front), 100)
    assert set(map(tuple, result.objectives)) <= set(map(tuple, front))


def test_its_flags_repeat_the_run_and_more_points_can_be_asked_for():
    result = autonsga.run("ZDT2", evaluations=4000)
    assert np.array_equal(autonsga.run("ZDT2", str(result.configuration), evaluations=4000).variables, result.variables)
    wider = autonsga.Configuration("auto").changed({"populationSize": 300})
    assert len(autonsga.run("ZDT2:n=5", wider, evaluations=4000).objectives) == 300


@pytest.mark.parametrize(("name", "evaluations"), [("WFG6", 300), ("DTLZ2:m=3,n=9", 500), ("ZDT1:n=12", 500)])
def test_it_needs_a_fifth_of_the_evaluations_of_nsga2(name, evaluations):
    def gap(configuration, budget):
        fronts = [autonsga.run(name, configuration, evaluations=budget, seed=seed).objectives for seed in range(3)]
        return np.median([relative_hypervolume(front, resolve_one(name).true_front()) for front in fronts])

    assert gap("auto", evaluations) < gap("nsga2", 5 * evaluations)


@pytest.mark.parametrize("evaluations", [300, 2000, 6000])
def test_an_equality_is_met_and_the_budget_is_spent(evaluations):
    gain = np.linspace(0.02, 0.2, 10)

    def function(shares):
        return (shares**2 @ (2 * gain + 0.05) ** 2, -shares @ gain), shares.sum(axis=1) - 1

    problem = autonsga.Problem(function, [(0, 1)] * 10, objectives=2, equalities=1, vectorized=True)
    result = autonsga.run(problem, evaluations=evaluations)
    assert result.evaluations == evaluations and np.ptp(result.objectives[:, 1]) > 0.1
    assert abs(result.variables.sum(axis=1) - 1).max() <= 1e-4
