"""Ranking, truncation, archives and subset selection, against brute force and moocore."""

import itertools

import moocore
import numpy as np
import pytest
from oracles import as_set, crowding, dominates, on_sphere, scripted, without_the_least

import autonsga
from autonsga.components.archive import crowding_archive, hypervolume_archive, unbounded_archive
from autonsga.components.replacement import ranking_and_crowding
from autonsga.components.subset import greatest_hypervolume, most_distant


def outcome(points, population, offspring, **components):
    algorithm = autonsga.EvolutionaryAlgorithm(population_size=population, offspring_size=offspring, **components)
    return algorithm.run(scripted(points), evaluations=len(points)).objectives


@pytest.mark.parametrize("objectives", [2, 3, 6])
@pytest.mark.parametrize(("population", "offspring"), [(30, 1), (30, 2), (70, 3), (150, 300), (2600, 2600)])
@pytest.mark.parametrize("levels", [4, 30, 10**9])
def test_ranks_agree_with_moocore_in_every_generation(objectives, population, offspring, levels):
    generator, checked = np.random.default_rng(levels), []
    points = generator.integers(levels, size=(population + offspring * max(2, 200 // offspring), objectives)) * 1.0

    def selection(pool, objectives, rank):
        assert np.array_equal(rank[:population], moocore.pareto_rank(objectives))
        checked.append(True)
        pool[:] = 0

    outcome(points, population, offspring, selection=selection)
    assert len(checked) == max(2, 200 // offspring)


@pytest.mark.parametrize("objectives", [2, 3])
@pytest.mark.parametrize("shape", ["skewed", "curve", "chain"])
def test_large_populations_of_awkward_shapes_are_ranked_rightly(objectives, shape):
    generator, checked = np.random.default_rng(8), []
    along = generator.random((2400, 1))
    points = {
        "skewed": generator.choice([-1, -0.0, 0, 1], (2400, objectives))
        * 10 ** generator.uniform(-99, 99, along.shape),
        "curve": along * np.array([1, 1, -1][-objectives:]),
        "chain": along * np.ones(objectives),
    }[shape]

    def selection(pool, objectives, rank):
        checked.append(np.array_equal(rank[:800], moocore.pareto_rank(objectives + 0.0)))
        pool[:] = 0

    outcome(points, 800, 800, selection=selection)
    assert checked == [True, True]


def test_infeasible_solutions_rank_after_feasible_ones_by_their_violation():
    rows = iter(
        [([5, 5], [0]), ([0, 0], [2]), ([9, 9], [1e-12]), ([6, 6], [-1]), ([np.nan, 0], [0]), ([1, 1], [2])] * 2
    )
    ranks = []
    algorithm = autonsga.EvolutionaryAlgorithm(
        population_size=6, selection=lambda rank: ranks.extend(rank[:6]) or [0, 0]
    )
    algorithm.run(autonsga.Problem(lambda x: next(rows), [(0, 1)], objectives=2, constraints=1), evaluations=7)
    assert ranks == [0, 3, 2, 1, 4, 3]


@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_crowding_cuts_once_or_one_by_one(objectives):
    points = on_sphere(np.random.default_rng(1), 90, objectives)
    assert as_set(outcome(points, 40, 50)) == as_set(points[np.argsort(-crowding(points))[:40]])
    kept = without_the_least(points, 40, crowding)
    assert as_set(outcome(points, 40, 50, replacement="sequentialCrowding")) == as_set(points[kept])


def with_corners(generator, count, objectives):
    """The corners come first, so that the front's box never changes."""
    return np.vstack([np.eye(objectives), on_sphere(generator, count - objectives, objectives)])


@pytest.mark.parametrize("objectives", [2, 3])
@pytest.mark.parametrize("offspring", [1, 7, 60])
def test_the_least_hypervolume_contributor_leaves(objectives, offspring):
    points = with_corners(np.random.default_rng(2), 30 + 420, objectives)
    kept = points[:30]
    for first in range(30, len(points), offspring):
        merged = np.vstack([kept, points[first : first + offspring]])
        kept = merged[without_the_least(merged, 30, lambda rest: moocore.hv_contributions(rest, ref=2))]
    assert as_set(outcome(points, 30, offspring, replacement="hypervolumeContribution")) == as_set(kept)


def test_estimated_contributions_keep_nearly_the_hypervolume_of_exact_ones():
    points = with_corners(np.random.default_rng(3), 150, 5)
    exact = points[without_the_least(points, 30, lambda rest: moocore.hv_contributions(rest, ref=1.1))]
    ours = outcome(points, 10, 10, archive=hypervolume_archive(size=30))
    assert moocore.hypervolume(ours, ref=1.1) > 0.98 * moocore.hypervolume(exact, ref=1.1)


def test_the_hypervolume_archive_turns_outliers_away_and_still_follows_a_front_that_widens():
    generator = np.random.default_rng(4)
    sphere = on_sphere(generator, 1500, 5)
    sphere = sphere[np.argsort(sphere.max(axis=1))]  # the middle comes first, and the corners last
    outliers = generator.random((1500, 5)) * 1e-3 + 1 + 3 * np.eye(5)[generator.integers(5, size=1500)]
    outliers[np.arange(1500), outliers.argmin(axis=1)] = -np.arange(1500) * 1e-9  # nothing dominates them

    def volume_of(points):
        kept = outcome(points, 10, 10, archive=hypervolume_archive(size=40))
        return moocore.hypervolume(kept, ref=1.1)

    assert volume_of(sphere) > 0.95 * volume_of(generator.permutation(sphere)) > 1.2 * volume_of(sphere[:300])
    assert volume_of(np.stack([sphere, outliers], axis=1).reshape(-1, 5)) > 0.9 * volume_of(sphere)


@pytest.mark.parametrize("objectives", [2, 3, 4])
def test_the_crowding_archive_is_offered_every_point_in_order(objectives):
    generator = np.random.default_rng(4)
    points = on_sphere(generator, 600, objectives) * generator.uniform(1, 1.15, (600, 1))
    points[1::7] = points[:-1:7]
    kept = []
    for point in points:
        if not any((member <= point).all() for member in kept):
            kept = [*(member for member in kept if not dominates(point, member)), point]
            kept = [kept[place] for place in without_the_least(np.array(kept), 15, crowding)]
    assert as_set(outcome(points, 10, 7, archive=crowding_archive(size=15))) == as_set(kept)


@pytest.mark.parametrize("objectives", [2, 3, 5])
def test_the_unbounded_archive_keeps_every_non_dominated_point(objectives):
    generator = np.random.default_rng(5)
    points = on_sphere(generator, 30_000, objectives) * generator.uniform(1, 1.01, (30_000, 1))
    ours = outcome(points, 10, 50, archive=unbounded_archive(size=100_000), replacement=ranking_and_crowding())
    assert as_set(ours) == as_set(moocore.filter_dominated(points))


def volume(points, chosen):
    unit = (points - points.min(axis=0)) / np.ptp(points, axis=0)
    return moocore.hypervolume(unit[list(chosen)], ref=1.1)


@pytest.mark.parametrize("seed", range(12))
def test_subset_selection_is_exact_in_two_objectives(seed):
    generator = np.random.default_rng(seed)
    # On an even line many subsets tie, which is the hard case.
    first = np.sort(generator.random(12)) if seed % 3 else np.linspace(0, 1, 12)
    points = generator.permutation(
        np.column_stack([first, np.sort(generator.random(12))[::-1] if seed % 3 else 1 - first])
    )
    for size in range(1, 12):
        chosen = greatest_hypervolume.function(points, size)
        best = max(volume(points, subset) for subset in itertools.combinations(range(12), size))
        assert len(set(chosen)) == size and volume(points, chosen) == pytest.approx(best, abs=1e-12)


def test_subset_selection_is_greedy_in_three_objectives():
    points, chosen = on_sphere(np.random.default_rng(6), 120, 3), []
    for _ in range(20):
        chosen.append(max(range(120), key=lambda candidate: volume(points, [*chosen, candidate])))
    assert greatest_hypervolume.function(points, 20).tolist() == chosen


def test_selection_by_distance_takes_the_farthest_point():
    points = with_corners(np.random.default_rng(7), 200, 3)
    chosen = most_distant.function(points, 25).tolist()
    for turn in range(3, 25):
        nearest = np.linalg.norm(points[:, None] - points[chosen[:turn]], axis=2).min(axis=1)
        assert chosen[turn] == nearest.argmax()
