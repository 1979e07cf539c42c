import numpy as np
import pytest

import autonsga
from autonsga.indicators import relative_hypervolume
from autonsga.problems.names import resolve_one


@pytest.mark.parametrize("seed", range(30))
def test_tied_infeasible_rows_do_not_upset_hypervolume_contributions(seed):
    def function(points):
        return np.column_stack([((points - centre) ** 2).sum(axis=1) for centre in range(3)]), points.sum(axis=1) - 10

    problem = autonsga.Problem(function, [(0, 10)] * 6, objectives=3, integers=True, constraints=1, vectorized=True)
    result = autonsga.run(problem, "robust", evaluations=1000, seed=seed)
    assert len(result.objectives) > 2 and (result.variables.sum(axis=1) <= 10).all()
    assert result.objectives.min(axis=0) == pytest.approx([0, 0, 2], abs=2)


@pytest.mark.parametrize("scale", [1e-300, 1e-60, 1, 1e120, 1e300])
def test_an_infeasible_point_without_objectives_ranks_by_its_violation(scale):
    def function(x):
        excess = scale * (np.abs(x - 0.3).sum() - 0.2)
        return ([np.nan] * 2 if excess > 0 else [x[0], -x[0]]), [excess]

    problem = autonsga.Problem(function, [(0, 1)] * 8, objectives=2, constraints=1)
    result = autonsga.run(problem, "--populationSize 20", evaluations=2000)
    assert len(result.objectives) > 5 and result.failures == 0


def test_scaled_constraints_make_units_irrelevant():
    def front(unit, scaling):
        def function(x):
            return [x[0], 1 - x[0] + x[1]], [unit * (x[1:4].sum() - 0.2), 2.8 - x[4:].sum()]

        problem = autonsga.Problem(function, [(0, 1)] * 7, objectives=2, constraints=2)
        return autonsga.run(problem, {"constraintScaling": scaling, "populationSize": 30}, evaluations=1500).objectives

    assert np.array_equal(front(1, "typicalViolation"), front(2.0**30, "typicalViolation"))
    assert not np.array_equal(front(1, "none"), front(2.0**30, "none"))


@pytest.mark.parametrize("handling", ["shrinkingTolerance", "secondPopulation"])
def test_tolerance_crosses_an_infeasible_band_that_stops_feasibility_first(handling):
    problem = resolve_one("LIRCMOP5:n=10")

    def gap(name):
        flags = {"constraintHandling": name, "variation": "adaptiveVariation"}
        return relative_hypervolume(autonsga.run(problem, flags, evaluations=40_000).objectives, problem.true_front())

    assert gap(handling) < 0.1 and gap("feasibilityFirst") > 0.5
