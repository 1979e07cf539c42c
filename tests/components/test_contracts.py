"""What holds for every declared component, and for every configuration of the space. New ones are tested unasked."""

import itertools

import numpy as np
import pytest
from oracles import dominates

import autonsga
from autonsga.algorithms.configuration import Configuration, presets
from autonsga.algorithms.families import ALGORITHM
from autonsga.algorithms.spaces import generate
from autonsga.parameters.declaration import Choice, Real

BOUNDS = np.array([(0, 1), (0.5, 0.5), (-5, 5), (1e6, 1e6 + 1), (0, 1e-15)])


def selecting(parameter=ALGORITHM, above=()):
    """For each component, the flags that select it."""
    for name, declaration in parameter.role.declarations.items():
        if name == "auto":
            continue
        flags = (*above, (parameter.flag, name))
        yield declaration, dict(flags)
        for child in declaration.parameters.values():
            if isinstance(child, Choice):
                yield from selecting(child, flags)


COMPONENTS = dict(reversed(list(selecting())))


def check_run(configuration, objectives, evaluations, seed=1):
    """Every evaluated point is inside the bounds, the budget is exact, and the result is a feasible front."""
    seen = []

    def function(points):
        seen.append(points.copy())
        first, other = points[:, :1], points[:, 2:3]
        values = (first - np.linspace(0, 1, objectives)) ** 2 + np.sin(other * np.arange(1, objectives + 1)) / 9
        return np.where(other > 4.5, np.nan, values), 0.1 - first

    problem = autonsga.Problem(function, BOUNDS, objectives=objectives, constraints=1, vectorized=True)
    result = (
        configuration.for_run(problem.situation(evaluations))
        .algorithm()
        .run(problem, seed=seed, evaluations=evaluations)
    )
    points = np.vstack(seen)
    assert len(points) == result.evaluations == evaluations
    assert ((points >= BOUNDS[:, 0]) & (points <= BOUNDS[:, 1])).all()
    assert result.failures == ((points[:, 2] > 4.5) & (points[:, 0] >= 0.1)).sum()
    assert 0 < len(result.objectives) <= 100 and (result.variables[:, 0] >= 0.1).all()
    assert np.array_equal(function(result.variables)[0], result.objectives)
    assert not any(dominates(*pair) for pair in itertools.permutations(result.objectives[:25], 2))
    return result


@pytest.mark.parametrize("objectives", [2, 3, 5])
@pytest.mark.parametrize("declaration", COMPONENTS, ids=lambda one: f"{one.role.name}-{one.name}")
def test_every_component_keeps_the_contract_at_the_ends_of_its_ranges(declaration, objectives):
    assert declaration.summary
    numbers = [one for one in declaration.parameters.values() if isinstance(one, Real) and one.tune]
    ends = [{one.flag: (one.valid[0], *one.tune)[end] for one in numbers} for end in range(3)]
    for changes in ends if numbers else [{}]:
        configuration = Configuration(COMPONENTS[declaration] | changes)
        assert np.array_equal(*(check_run(configuration, objectives, 601).variables for _ in range(2)))


@pytest.mark.parametrize("objectives", [2, 3, 6])
def test_every_random_configuration_keeps_the_contract(objectives):
    space, generator = generate("extended"), np.random.default_rng(objectives)
    for seed in range(120):
        check_run(space.sample(generator), objectives, int(generator.integers(30, 1500)), seed)


@pytest.mark.parametrize(
    "replacement", ["rankingAndCrowding", "sequentialCrowding", "hypervolumeContribution", "referenceDirections"]
)
@pytest.mark.parametrize(("population", "offspring"), [(9, 1), (9, 3), (9, 9), (4, 10), (2, 1), (1, 1), (1, 5)])
def test_small_and_odd_sizes(population, offspring, replacement):
    sizes = {"populationSize": population, "offspringPopulationSize": offspring, "selectionTournamentSize": 10}
    for objectives in (2, 3, 4):
        check_run(Configuration(sizes | {"replacement": replacement, "variation": "mixedVariation"}), objectives, 300)


@pytest.mark.parametrize("preset", presets())
def test_presets_survive_a_flat_problem_and_a_budget_below_the_population(preset):
    assert not Configuration(preset).idle()
    for objectives in (2, 3, 5):
        flat = autonsga.Problem(lambda x, count=objectives: [1.0] * count, [(0, 1)] * 2)
        assert autonsga.run(flat, preset, evaluations=700).objectives.tolist() == [[1.0] * objectives]
        check_run(Configuration(preset), objectives, 7)
