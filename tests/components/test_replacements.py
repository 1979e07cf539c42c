"""MOEA/D, SPEA2, IBEA, AGE-MOEA, RVEA and GDE3 against their definitions, a generation at a time."""

import moocore
import numpy as np
import pytest
from oracles import as_set, dominates, on_sphere, without_the_least
from oracles import crowding as crowding_distances
from scipy.spatial.distance import cdist

import autonsga
from autonsga.algorithms.configuration import Configuration
from autonsga.common.simplex import spread
from autonsga.components._geometry.neighborhood import EVERYONE, NEIGHBORS
from autonsga.engine.population import PROGRESS, SCOPE
from autonsga.problems.names import resolve_one

PRESETS = ["moead", "rvea", "ibea", "spea2", "age-moea", "gde3"]


def generations(preset, points, population, offspring, violations=None, **flags):
    """Feed a run these objectives. Yield the run, its parents and its children, once each generation has survived."""
    sizes = {"populationSize": population, "offspringPopulationSize": offspring}
    violations = np.zeros(len(points)) if violations is None else violations
    problem = autonsga.Problem(lambda x: None, [(0, 1)] * 2, objectives=points.shape[1], constraints=1)
    evolution = Configuration(preset).changed(sizes | flags).algorithm().start(problem, evaluations=len(points))
    while len((proposal := evolution.propose(len(points))).genes):
        parents, rows = evolution.run.true_objectives.copy(), evolution.evaluations + np.arange(len(proposal.genes))
        evolution.accept(proposal, points[rows], violations[rows, None])
        if rows[0]:
            yield evolution.run, parents, points[rows]


def near_a_front(seed, count, objectives, depth=0.3):
    """In very different units."""
    generator = np.random.default_rng(seed)
    points = on_sphere(generator, count, objectives) * generator.uniform(1, 1 + depth, (count, 1))
    return (points - 0.5) * 10.0 ** np.arange(objectives)


def scaled(points, by=None):
    by = points if by is None else by
    return (points - by.min(axis=0)) / np.ptp(by, axis=0)


def distances_apart(points, **metric):
    return cdist(points, points, **metric) + np.diag(np.full(len(points), np.inf))


@pytest.mark.parametrize("objectives", [2, 3, 5, 12])
def test_there_are_as_many_distinct_weights_as_asked_for(objectives):
    for count in [*range(1, 60), 91, 100, 401]:
        points = spread(objectives, count)
        assert points.shape == (count, objectives) and (points >= 0).all() and np.allclose(points.sum(axis=1), 1)
        assert points.max(axis=0).min() > 0 and distances_apart(points).min() > 0.5 / count


def boundary_intersection(point, weights):
    direction = weights / np.linalg.norm(weights)
    return point @ direction + 5 * np.linalg.norm(point - (point @ direction) * direction)


AGGREGATES = {
    "tschebyscheff": lambda point, weights: (point * np.maximum(weights, 0.001)).max(),
    "modifiedTschebyscheff": lambda point, weights: (point / np.maximum(weights, 0.001)).max(),
    "weightedSum": lambda point, weights: point @ np.maximum(weights, 0.001),
    "penaltyBoundaryIntersection": boundary_intersection,
}


@pytest.mark.parametrize("name", AGGREGATES)
@pytest.mark.parametrize(("objectives", "offspring", "normalise"), [(2, 1, True), (3, 7, True), (4, 30, False)])
def test_a_child_takes_the_places_that_it_improves_among_its_parents_neighbours(name, objectives, offspring, normalise):
    points, weights, seen = near_a_front(1, 24 + 120, objectives), spread(objectives, 24), 24
    flags = {"aggregationFunction": name, "normalizeObjectives": normalise, "maximumNumberOfReplacedSolutions": 24}
    flags |= {"neighborhoodSize": 5, "neighborhoodSelectionProbability": 0.7}
    for run, parents, children in generations("moead", points, 24, offspring, **flags):
        seen += len(children)
        ideal, (table,) = points[:seen].min(axis=0), run.memory["neighborhoods"]
        width = parents.max(axis=0) - ideal if normalise else 1
        for child, home, scope in zip(children, run.pool, run.lineage[:, SCOPE], strict=False):
            for place in table[home] if scope == NEIGHBORS else range(24):
                new, old = (AGGREGATES[name]((one - ideal) / width, weights[place]) for one in (child, parents[place]))
                parents[place] = child if new < old else parents[place]
        assert np.array_equal(run.true_objectives, parents)
    apart = cdist(weights, weights)
    assert np.allclose(np.sort(np.take_along_axis(apart, table.astype(int), 1)), np.sort(apart)[:, :5])


@pytest.mark.parametrize("limit", [1, 3])
def test_a_child_takes_no_more_places_than_the_limit(limit):
    points = np.vstack([near_a_front(2, 30, 2), [-99, -99]])
    ((run, _, _),) = generations("moead", points, 30, 1, maximumNumberOfReplacedSolutions=limit)
    assert (run.true_objectives[:, 0] == -99).sum() == limit


def test_a_neighbourhood_larger_than_the_population_is_cut_with_a_word(capsys):
    small = Configuration("moead").changed("--populationSize 7")
    cut, fitting = (
        autonsga.run("ZDT1", one, evaluations=900) for one in (small, small.changed("--neighborhoodSize 7"))
    )
    assert np.array_equal(cut.variables, fitting.variables)
    assert "--neighborhoodSize 20 is cut to the size of the population, 7." in capsys.readouterr().err


@pytest.mark.parametrize("objectives", [2, 4])
def test_mates_and_donors_are_neighbours_in_objective_space_under_other_replacements(objectives):
    flags = {"selection": "neighborhood", "neighborhoodSize": 6, "neighborhoodSelectionProbability": 0.75}
    scopes = []
    for run, parents, _ in generations("nsga2", near_a_front(3, 440, objectives), 40, 80, **flags):
        nearest = np.argsort(cdist(scaled(parents), scaled(parents)))[:, :6]
        assert sorted(run.pool[::2]) == list(range(40))
        for seat in range(80):
            family = {run.pool[seat], *run.donors[seat]}
            assert len(family) == 4 and run.pool[seat] != run.pool[seat ^ 1]
            assert run.lineage[seat, SCOPE] == EVERYONE or family <= set(nearest[run.pool[seat & ~1]])
        scopes += run.lineage[:, SCOPE].tolist()
    assert scopes.count(NEIGHBORS) / len(scopes) == pytest.approx(0.75, abs=0.1)


def raw_fitness(points):
    beats = np.array([[dominates(first, second) for second in points] for first in points])
    return beats.sum(axis=1) @ beats


@pytest.mark.parametrize("objectives", [2, 3])
@pytest.mark.parametrize("offspring", [1, 2, 20])
def test_strength_orders_solutions_as_spea2s_raw_fitness_does(objectives, offspring):
    for run, parents, children in generations("spea2", near_a_front(4, 80, objectives, 3), 20, offspring):
        merged = np.vstack([parents, children])
        expected = np.unique(raw_fitness(merged), return_inverse=True)[1]
        rows = cdist(run.true_objectives, merged).argmin(axis=1)
        assert np.array_equal(run.rank[:20], expected[rows]) and sorted(expected[rows]) == sorted(expected)[:20]


def without_the_closest(unit, keep):
    """SPEA2's truncation, which compares all of two solutions' sorted distances."""
    return without_the_least(unit, keep, lambda rest: np.argsort(np.lexsort(np.sort(distances_apart(rest)).T[::-1])))


@pytest.mark.parametrize("objectives", [2, 3, 6])
def test_spea2_measures_the_kth_neighbour_and_drops_one_of_the_closest_pair(objectives):
    for run, parents, children in generations("spea2", near_a_front(5, 120, objectives, 0), 30, 30):
        merged = np.vstack([parents, children])
        assert as_set(run.true_objectives) == as_set(merged[without_the_closest(scaled(merged), 30)])
        kth = np.sort(distances_apart(scaled(merged, parents)))[:, int(np.sqrt(60)) - 1]
        assert np.allclose(run.density[:30], kth[cdist(run.true_objectives, merged).argmin(axis=1)])


@pytest.mark.parametrize("objectives", [2, 4])
@pytest.mark.parametrize("offspring", [1, 3])
def test_distances_that_are_kept_between_generations_give_the_same_survivors(objectives, offspring):
    points = np.vstack([np.eye(objectives), on_sphere(np.random.default_rng(6), 190, objectives)])
    for run, parents, children in generations("spea2", points, 40, offspring):
        merged = np.vstack([parents, children])
        if np.array_equal(np.ptp(merged, axis=0), np.ones(objectives)):
            assert as_set(run.true_objectives) == as_set(merged[without_the_closest(merged, 40)])
    assert len(children) and np.ptp(merged, axis=0).min() > 0.9


def losses(unit):
    terms = np.exp(-(unit[:, None] - unit).max(axis=2) / 0.05)
    np.fill_diagonal(terms, 0)
    return terms.sum(axis=0)


@pytest.mark.parametrize("objectives", [2, 3, 6])
def test_ibea_drops_the_greatest_loss_in_turn(objectives):
    for run, parents, children in generations("ibea", near_a_front(7, 150, objectives), 30, 40):
        merged = np.vstack([parents, children])
        kept = without_the_least(scaled(merged), 30, lambda rest: -losses(rest))
        assert as_set(run.true_objectives) == as_set(merged[kept])
        assert np.allclose(1 / run.density[:30], losses(scaled(run.true_objectives, merged)))


def test_ibeas_losses_follow_one_child_at_a_time():
    points = np.vstack([np.eye(3), on_sphere(np.random.default_rng(8), 200, 3)])
    for run, parents, children in generations("ibea", points, 40, 1):
        merged = np.vstack([parents, children])
        assert as_set(run.true_objectives) == as_set(np.delete(merged, losses(merged).argmax(), axis=0))


@pytest.mark.parametrize(("objectives", "norm"), [(2, 0.5), (3, 1), (3, 2), (5, 4)])
def test_age_moea_picks_by_spacing_in_the_norm_of_the_front(objectives, norm):
    unit = np.vstack([np.eye(objectives), np.ones(objectives), np.random.default_rng(9).random((59, objectives))])
    unit /= np.linalg.norm(unit, norm, axis=1, keepdims=True)
    apart, picked = (np.abs(unit[:, None] - unit) ** norm).sum(axis=2) ** (1 / norm), list(range(objectives))
    while len(picked) < 25:
        scores = np.sort(apart[:, picked])[:, :2].sum(axis=1)
        scores[picked] = -1
        picked.append(scores.argmax())
    points = unit * 10.0 ** np.arange(objectives) - 3
    ((run, _, _),) = generations("age-moea", points, 25, len(points) - 25)
    assert as_set(run.true_objectives) == as_set(points[picked])


def test_age_moea_with_one_child_at_a_time_spreads_a_front_evenly():
    points = np.vstack([np.eye(2), on_sphere(np.random.default_rng(10), 1500, 2)])
    *_, (run, _, _) = generations("age-moea", points, 20, 1)
    gaps = np.diff(np.sort(np.arctan2(*run.true_objectives.T)))
    assert gaps.sum() == pytest.approx(np.pi / 2) and gaps.max() < 2.5 * gaps.min()


@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_rvea_keeps_the_least_penalised_distances_of_each_niche(objectives):
    points, directions = near_a_front(11, 180, objectives), spread(objectives, 20)
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    spacing, seen = np.arccos(np.sort(directions @ directions.T)[:, -2]), 20
    for run, parents, children in generations("rvea", points, 20, 40, rveaAdaptationPeriod=1):
        merged, seen = np.vstack([parents, children]), seen + 40
        unit = (merged - points[:seen].min(axis=0)) / np.ptp(points[:20], axis=0)
        lengths = np.linalg.norm(unit, axis=1)
        angles = np.arccos(np.minimum(unit @ directions.T / lengths[:, None], 1))
        niches = angles.argmin(axis=1)
        penalty = (objectives if objectives > 2 else 1) * run.status[PROGRESS] ** 2
        penalised = lengths * (1 + penalty * angles.min(axis=1) / spacing[niches])
        ahead = ((niches[:, None] == niches) & (penalised[:, None] > penalised)).sum(axis=1)
        assert as_set(run.true_objectives) == as_set(merged[np.lexsort((penalised, ahead))[:20]])
        assert np.array_equal(run.rank[:20], ahead[cdist(run.true_objectives, merged).argmin(axis=1)])


@pytest.mark.parametrize("objectives", [2, 3])
@pytest.mark.parametrize("offspring", [1, 30, 70])
def test_gde3_drops_the_loser_of_each_parent_and_child_first(objectives, offspring):
    for run, parents, children in generations("gde3", near_a_front(12, 170, objectives, 2), 30, offspring):
        pairs = list(zip(parents[run.pool], children, strict=False))
        losers = [parent for parent, child in pairs if dominates(child, parent)]
        losers += [child for parent, child in pairs if dominates(parent, child)]
        rest = np.array(sorted((as_set(parents) | as_set(children)) - as_set(losers)))
        ranks = moocore.pareto_rank(rest)
        last = np.sort(ranks)[29]
        kept, front = as_set(run.true_objectives), rest[ranks == last]
        assert as_set(rest[ranks < last]) <= kept <= as_set(rest[ranks <= last]) and len(kept) == 30
        if (room := 30 - (ranks < last).sum()) >= 2 * objectives:
            assert as_set(front[without_the_least(front, room, crowding_distances)]) <= kept
        assert np.array_equal(run.candidates[:30], run.true_objectives)


@pytest.mark.parametrize("preset", ["rvea", "ibea", "spea2", "age-moea"])
@pytest.mark.parametrize("offspring", [1, 25])
def test_feasible_solutions_survive_first_and_then_the_least_violations(preset, offspring):
    generator = np.random.default_rng(13)
    violations = np.where(generator.random(120) < 0.1, 0, 10 ** generator.uniform(-30, 30, 120))
    *_, (run, _, _) = generations(preset, near_a_front(13, 120, 3), 20, offspring, violations, constraintScaling="none")
    assert np.array_equal(np.sort(run.violation), np.sort(violations)[:20])


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("offspring", [1, 100])
def test_each_preset_finds_the_front_whatever_the_objectives_units(preset, offspring):
    sphere, units = resolve_one("DTLZ2:m=3"), np.array([1e-6, 1, 1e6])
    problem = autonsga.Problem(lambda x: sphere.evaluate(x) * units + 1, [(0, 1)] * 12, vectorized=True)
    configuration = Configuration(preset).changed({"offspringPopulationSize": offspring})
    front = (autonsga.run(problem, configuration, evaluations=8000).objectives - 1) / units
    assert moocore.hypervolume(front, ref=1.1) > 0.68  # 100 points reach 0.757, and a random search 0.35


@pytest.mark.parametrize("preset", PRESETS)
@pytest.mark.parametrize("handling", ["shrinkingTolerance", "secondPopulation"])
def test_each_preset_works_in_a_growing_population_with_constraints(preset, handling):
    flags = {"algorithmResult": "externalArchive", "populationSizeWithArchive": 24, "populationSchedule": "growing"}
    flags |= {"constraintHandling": handling, "offspringPopulationSize": 3, "largestPopulationSize": 70}
    flags |= {"mutationProbabilityFactor": 1}

    def cut_off(x):
        objectives = np.column_stack([x[:, 0], 1 - x[:, 0] + x[:, 1:].sum(axis=1)])
        return objectives, 1.2 - objectives.sum(axis=1)

    problem = autonsga.Problem(cut_off, [(0, 1)] * 4, constraints=1, vectorized=True)
    front = autonsga.run(problem, Configuration(preset).changed(flags), evaluations=4000).objectives
    assert front.sum(axis=1).min() >= 1.2 and moocore.hypervolume(front, ref=1.2) > 0.67  # the best is 0.7
