import moocore
import numpy as np
import pytest
from late import told_late
from oracles import as_set, dominates, on_sphere, scripted, without_the_least

import autonsga
from autonsga.algorithms.configuration import Configuration
from autonsga.algorithms.spaces import generate
from autonsga.components.archive import hypervolume_archive, spread_archive
from autonsga.indicators import relative_hypervolume
from autonsga.problems.names import resolve_one

STILL = {"algorithm": "MOPSO", "mutationProbabilityFactor": 0}
UNPULLED = STILL | {"c1Min": 0, "c1Max": 0, "c2Min": 0, "c2Max": 0, "velocityUpdate": "defaultVelocityUpdate"}
LOW, HIGH = np.array([-1.0, 0.0, 100.0]), np.array([1.0, 0.01, 300.0])


def flights(flags, generations=4, size=600, function=lambda x: x[:, :2], low=LOW, high=HIGH):
    """The positions of each generation."""
    seen = []

    def record(points):
        seen.append(points.copy())
        return function(points)

    problem = autonsga.Problem(record, np.column_stack([low, high]), objectives=2, vectorized=True)
    Configuration(flags | {"swarmSize": size}).algorithm().run(problem, evaluations=generations * size)
    return np.vstack(seen)[-generations * size :].reshape(generations, size, -1)


def test_smpso_is_a_point_of_the_space():
    runs = [autonsga.run("DTLZ2:m=3", flags, evaluations=2050) for flags in ("smpso", "--algorithm MOPSO")]
    assert np.array_equal(runs[0].variables, runs[1].variables)


@pytest.mark.parametrize(("name", "share"), [("default", 0), ("SPSO2007", 0.5), ("SPSO2011", 1)])
def test_the_first_velocity_aims_at_a_uniform_point(name, share):
    first, second = flights(UNPULLED | {"weight": 1, "velocityInitialization": f"{name}VelocityInitialization"}, 2)
    if not share:
        assert np.array_equal(first, second)
        return
    targets = (first + (second - first) / share - LOW) / (HIGH - LOW)
    assert np.abs(np.sort(targets, axis=0) - np.linspace(0, 1, 600)[:, None]).max() < 0.08


@pytest.mark.parametrize(
    ("strategy", "expected"),
    [
        ("constantValue", 0.3),
        ("linearIncreasingValue", 0.3),
        ("linearDecreasingValue", 0.5),
        ("randomSelectedValue", 0),
    ],
)
def test_inertia_is_the_share_of_a_step_that_the_next_repeats(strategy, expected):
    flags = {"inertiaWeightComputingStrategy": strategy, "weight": 0.3, "weightMin": 0.2, "weightMax": 0.6}
    steps = np.diff(flights(UNPULLED | flags | {"velocityInitialization": "SPSO2007VelocityInitialization"}, 8), axis=0)
    shares = steps[1, :, 0] / steps[0, :, 0]  # a quarter of the run is over
    if expected:
        assert shares == pytest.approx(expected)
    else:
        assert np.quantile(shares, [0, 0.5, 1]) == pytest.approx([0.2, 0.4, 0.6], abs=0.03)


def test_each_bound_has_its_own_rebound():
    flags = {"velocityChangeWhenLowerLimitIsReached": -0.5, "velocityChangeWhenUpperLimitIsReached": 0.5, "weight": 1}
    line = flights(UNPULLED | flags | {"velocityInitialization": "SPSO2011VelocityInitialization"})[:, :, 0]
    low, high = line[2] == -1, line[2] == 1
    assert low.any() and high.any() and (line[3, high] == 1).all()
    assert line[3, low] + 1 == pytest.approx(-0.5 * (line[1] - line[0])[low])


def towards_one_leader(update, weight):
    """In shares of each range: the way to the only leader, and the first step, of particles that met no bound."""
    weights = {"c1Min": weight, "c1Max": weight, "c2Min": weight, "c2Max": weight, "velocityUpdate": update}
    distance = lambda x: (((x - LOW) / (HIGH - LOW) - 0.5) ** 2).sum(axis=1, keepdims=True).repeat(2, 1)  # noqa: E731
    first, second = (flights(STILL | weights, 2, function=distance) - LOW) / (HIGH - LOW)
    ways = first[((first - 0.5) ** 2).sum(axis=1).argmin()] - first
    free = ((second > 0) & (second < 1)).all(axis=1) & ways.any(axis=1)
    return ways[free], (second - first)[free]


def test_the_pull_is_a_random_share_of_the_weight_and_constriction_reverses_it():
    ways, steps = towards_one_leader("defaultVelocityUpdate", 1.5)
    assert np.ptp(steps / ways, axis=1).max() < 1e-6
    assert np.quantile(steps / ways, [0, 0.5, 1]) == pytest.approx([0, 0.75, 1.5], abs=0.08)
    ways, steps = towards_one_leader("constrainedVelocityUpdate", 2.5)
    constriction = 2 / (2 - 5 - np.sqrt(5))
    assert 2.5 * constriction <= (steps / ways).min() < 2 * constriction and (steps / ways).max() <= 0
    assert np.abs(towards_one_leader("constrainedVelocityUpdate", 2)[1]).max() == pytest.approx(0.5)


def test_the_spherical_update_scatters_around_a_third_of_the_pull():
    ways, steps = towards_one_leader("SPSO2011VelocityUpdate", 1.5)
    along = (ways * steps).sum(axis=1) / (ways * ways).sum(axis=1)
    assert along.mean() == pytest.approx(0.25, abs=0.03) and along.min() >= 0 and along.max() <= 1
    assert (np.linalg.norm(steps - 0.5 * ways, axis=1) <= np.linalg.norm(0.5 * ways, axis=1) + 1e-12).all()
    assert np.median(np.linalg.norm(steps - along[:, None] * ways, axis=1)) > 0.01


@pytest.mark.parametrize(
    ("flags", "period", "mutated"),
    [({"frequencyOfApplicationOfMutationOperator": 4}, 4, [0]), ({"perturbation": "mutationByThirds"}, 3, [0, 1])],
)
def test_perturbations_mutate_their_own_particles(flags, period, mutated):
    first, second = flights(UNPULLED | flags | {"mutationProbabilityFactor": 3}, 2, size=60)
    assert ((first != second).any(axis=1) == np.isin(np.arange(60) % period, mutated)).all()


def deviation(points):
    unit = (points - points.min(axis=0)) / np.ptp(points, axis=0)
    apart = np.sort(np.linalg.norm(unit[:, None] - unit, axis=2), axis=1)[:, 1:]
    span = np.ptp(apart)
    values = np.sqrt(((apart - span) ** 2).mean(axis=1)) + (span / apart[:, : points.shape[1]]).sum(axis=1)
    values[[*points.argmin(axis=0), *points.argmax(axis=0)]] = -np.inf
    return values


def archived(points, archive):
    algorithm = autonsga.EvolutionaryAlgorithm(population_size=10, offspring_size=7, archive=archive)
    evolution = algorithm.start(scripted(points), evaluations=len(points))
    return evolution.finish().objectives, evolution.run.archive


@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_the_spread_archive_drops_the_greatest_deviation(objectives):
    generator = np.random.default_rng(objectives)
    points = on_sphere(generator, 400, objectives) * generator.uniform(0.8, 0.95, (400, 1)) + 0.01
    points[:objectives] = np.eye(objectives) + generator.random((objectives, objectives)) * 1e-6  # they fix the box
    kept = []
    for point in points:
        if not any((member <= point).all() for member in kept):
            kept = [*(member for member in kept if not dominates(point, member)), point]
            kept = [kept[place] for place in without_the_least(np.array(kept), 20, lambda rows: -deviation(rows))]
    assert as_set(archived(points, spread_archive(size=20))[0]) == as_set(kept)


@pytest.mark.parametrize("objectives", [2, 3])
def test_leaders_of_a_hypervolume_archive_compete_by_contribution(objectives):
    _, archive = archived(on_sphere(np.random.default_rng(1), 30, objectives), hypervolume_archive(size=30))
    archive.estimate.run(0, 30)
    rows = archive.members.fronts[0, :30]
    points, ours = archive.members.fitness.T[rows], archive.members.density[rows]
    exact = moocore.hv_contributions((points - points.min(axis=0)) / np.ptp(points, axis=0), ref=1.1)
    assert (ours / exact)[1:-1] == pytest.approx((ours / exact)[1])


@pytest.mark.parametrize("preset", ["smpso", "omopso"])
def test_a_swarm_solves_a_problem_whose_evaluations_come_back_late(preset):
    problem = resolve_one("ZDT1:n=10")
    result = told_late(Configuration(preset), problem, 12_000, batch=10)
    assert result.evaluations == 12_000 and relative_hypervolume(result.objectives, problem.true_front()) < 0.01


def test_the_order_in_which_a_generation_comes_back_does_not_change_where_particles_fly():
    flags = UNPULLED | {"weight": 0.5, "swarmSize": 9, "velocityInitialization": "SPSO2007VelocityInitialization"}
    ends = []
    for order in (np.arange(9), np.arange(9)[::-1]):
        evolution = Configuration(flags).algorithm().start("ZDT1:n=3", evaluations=100)
        for rows in (np.arange(9), order, order):
            proposal = evolution.propose(9)
            for row in rows:
                evolution.accept(proposal.rows([row]), proposal.genes[[row], :2], np.empty((1, 0)))
        ends.append(np.vstack([evolution.propose(9).genes, evolution.variables]))
    assert np.array_equal(*ends)


@pytest.mark.parametrize("handling", ["feasibilityFirst", "shrinkingTolerance", "secondPopulation"])
def test_a_swarm_finds_a_front_along_a_constraint(handling):
    problem = autonsga.Problem(
        lambda x: (x, 1 - (x**2).sum(axis=1, keepdims=True)), [(0, 2)] * 2, constraints=1, vectorized=True
    )
    points = autonsga.run(problem, Configuration("omopso").changed({"constraintHandling": handling})).objectives
    radii = np.linalg.norm(points, axis=1)
    assert len(points) > 90 and radii.min() >= 1 and np.median(radii) < 1.01


@pytest.mark.parametrize("flags", ["--algorithmResult unboundedArchive", "--algorithmResult population"])
def test_what_a_swarm_returns_does_not_change_its_flight(flags):
    other = dict(Configuration("omopso").changed(flags))
    assert np.array_equal(flights(dict(Configuration("omopso")), size=30), flights(other, size=30))


def test_only_the_full_space_holds_swarms_and_only_where_they_can_pay():
    def holds(name, evaluations):
        space = generate(name, situations=[resolve_one("ZDT1").situation(evaluations)])
        return any(one.flag == "swarmSize" for one in space.dimensions)

    assert holds("full", 25_000) and not holds("full", 200) and not holds("extended", 25_000)
