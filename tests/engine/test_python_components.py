"""A component in Python can change only its own output, and what it gives is checked."""

import moocore
import numpy as np
import pytest

import autonsga
from autonsga import EvolutionaryAlgorithm, UserError
from autonsga.components.mutation import mutation
from autonsga.components.replacement import ranking_and_crowding
from autonsga.parameters.declaration import READ_BY_ALL
from autonsga.problems.names import resolve_one


def changing(name):
    scope = {}
    exec(f"def selection({name}):\n    {name} -= 1", scope)
    return scope["selection"]


@pytest.mark.parametrize(
    "name", ["rank", "density", "objectives", "true_objectives", "variables", "lower", "violation"]
)
def test_state_is_read_only(name):
    with pytest.raises(UserError, match="not its output"):
        EvolutionaryAlgorithm(offspring_size=1, selection=changing(name)).run("ZDT1", evaluations=300)
    assert not resolve_one("ZDT1").lower.any()


def test_every_documented_name_can_be_asked_for():
    seen, scope = {}, {}
    exec(
        f"def selection({', '.join(READ_BY_ALL)}):\n    seen.update(locals())\n    return [0, 1]", {"seen": seen}, scope
    )
    problem = autonsga.Problem(lambda x: ([x[0], -x[0]], [x[0] - 0.5, -1]), [(0, 1)], objectives=2, constraints=2)
    EvolutionaryAlgorithm(population_size=20, offspring_size=2, **scope).run(problem, evaluations=22)
    first = seen["variables"][:, 0]
    assert np.array_equal(seen["true_objectives"][:, 0], first) and (first > 0.5).any()
    assert np.array_equal(seen["constraints"][:, 0], first - 0.5)
    assert np.array_equal(seen["violation"], np.maximum(first - 0.5, 0))
    assert np.array_equal(seen["objectives"][:, 0] > 1e150, first > 0.5)


def test_memory_belongs_to_the_run():
    def termination(memory):
        memory["calls"] = memory.get("calls", 0) + 1
        return 100 if memory["calls"] < 9 else 0

    algorithm = EvolutionaryAlgorithm(termination=termination)
    first, second = (algorithm.run("ZDT1").evaluations for _ in range(2))
    assert 100 < first <= 800 and 100 < second <= 800


@pytest.mark.parametrize(
    ("components", "message"),
    [
        ({"initialisation": lambda children: np.full(children.shape, 2.0)}, "outside its bounds"),
        ({"variation": lambda variables, pool: variables[pool] + 1}, "outside its bounds"),
        ({"variation": lambda children: np.full(children.shape, np.nan)}, "outside its bounds"),
        ({"termination": lambda evaluations: None}, "termination returned None"),
        ({"termination": lambda evaluations: evaluations > 300}, "termination returned False"),
        ({"selection": lambda pool: None}, "rows from 0 to 99"),
        ({"selection": lambda pool: np.full(len(pool), 0.5)}, "rows from 0 to 99"),
        ({"replacement": lambda places: places[::-1]}, "its own row"),
        ({"replacement": ranking_and_crowding(density=lambda front: None)}, "must set density"),
        ({"screening": lambda: None}, "cannot be a Python function"),
    ],
)
def test_what_a_component_gives_is_checked(components, message):
    with pytest.raises(UserError, match=message):
        EvolutionaryAlgorithm(**{"termination": lambda evaluations: 500 - evaluations, **components}).run("ZDT1")


def test_a_replacement_without_ranks_still_has_them_supplied():
    checked = []

    def selection(objectives, rank, pool):
        checked.append(np.array_equal(rank[: len(objectives)], moocore.pareto_rank(objectives)))
        return np.arange(len(pool))

    def oldest_leave(discarded):
        return np.arange(len(discarded))

    algorithm = EvolutionaryAlgorithm(offspring_size=10, selection=selection, replacement=oldest_leave)
    algorithm.run("DTLZ2:m=3", evaluations=300)
    assert checked == [True] * 20


def test_one_child_can_take_several_places():
    populations = []
    algorithm = EvolutionaryAlgorithm(
        population_size=5,
        offspring_size=1,
        replacement=lambda places: [5, 1, 5, 3, 5],
        observer=lambda now: populations.append(now.variables),
    )
    algorithm.run("ZDT1", evaluations=6)
    before, after = populations
    assert (after[[1, 3]] == before[[1, 3]]).all() and (after[[2, 4]] == after[0]).all()


@pytest.mark.parametrize(
    "parameters",
    [
        {"progress": autonsga.Real("pace", default=1)},
        {"size": autonsga.Real("seed", default=1)},
        {"size": autonsga.Real("crossoverProbability", default=7)},
    ],
)
def test_a_parameter_cannot_take_a_name_that_has_a_meaning(parameters):
    with pytest.raises(UserError, match="Rename"):
        mutation("clashing", **parameters)(lambda values: values)
    assert "clashing" not in mutation.declarations


def test_an_assembly_that_lacks_something_is_refused():
    with pytest.raises(UserError, match="needs `leaders`"):
        EvolutionaryAlgorithm(replacement="parentAgainstChild", selection=lambda run: run.need("leaders", "it")).run(
            "ZDT1"
        )
