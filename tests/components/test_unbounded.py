import moocore
import numpy as np
import pytest
from oracles import as_set, on_sphere

import autonsga
from autonsga.components._archives import unbounded
from autonsga.components._archives.unbounded import is_on_front
from autonsga.components._geometry.boxes import Boxes
from autonsga.components._geometry.sieve import Sieve
from autonsga.components.archive import hypervolume_archive, unbounded_archive
from autonsga.components.subset import greatest_hypervolume


def shell(count, objectives, depth=0.02):
    generator = np.random.default_rng(objectives)
    return on_sphere(generator, count, objectives) * generator.uniform(1, 1 + depth, (count, 1))


@pytest.mark.parametrize("objectives", [2, 3, 4, 7, 15])
@pytest.mark.parametrize("count", [1, 2, 32, 33, 1024, 1025, 3000])
@pytest.mark.parametrize("index", [Boxes, Sieve])
def test_an_index_finds_what_is_dominated(index, count, objectives):
    points = shell(2 * count, objectives, depth=1) - 0.5
    points[::2] = points[::2].round(1)  # ties and repeats
    own, others = points[:count], np.vstack([points[count:][:200], points[:20]])
    expected = [((own <= other).all(axis=1) & (own < other).any(axis=1)).any() for other in others]
    assert index(own).dominate(others).tolist() == expected
    assert np.array_equal(index(own).points(), own)
    assert np.array_equal(is_on_front(points), moocore.is_nondominated(points))


@pytest.mark.parametrize(("count", "objectives"), [(40_000, 3), (9000, 6)])
def test_a_tree_of_four_levels_and_a_sieve_of_two_blocks(count, objectives):
    points = shell(count, objectives, depth=0.1)
    assert np.array_equal(is_on_front(points), moocore.is_nondominated(points))


def offered(points, archive, look_every=0):
    """The evolution that was told these objectives. The only variable of each is its row, as a share."""
    problem = autonsga.Problem(lambda x: x, [(0, 1)], objectives=points.shape[1])
    evolution = autonsga.EvolutionaryAlgorithm(archive=archive).start(problem, evaluations=len(points))
    for turn, rows in enumerate(np.arange(len(points)).reshape(-1, 100)):
        evolution.accept(evolution.adopt(rows[:, None] / len(points)), points[rows], np.empty((100, 0)))
        if look_every and turn % look_every == 0:
            evolution.result()
    return evolution


@pytest.mark.parametrize("objectives", [2, 3, 5, 6, 12])
def test_a_thinned_front_returns_nothing_dominated_and_looking_changes_nothing(objectives, monkeypatch):
    for name, value in {"MOST_IN_FEW": 300, "MOST_IN_MANY": 300, "LOG_ROWS": 64, "SHORTLIST": 200}.items():
        monkeypatch.setattr(unbounded, name, value)
    points = shell(8000, objectives, depth=0.001 if objectives == 2 else 0.3 if objectives > 5 else 0.02)
    evolution = offered(points, unbounded_archive(size=30))
    result, log, front = evolution.result(), evolution.run.archive.log, points[is_on_front(points)]
    assert log.witnesses and sum(len(part[0]) for part in log.parts) <= 2 * 300 + 64
    assert len(result.objectives) == 30 and as_set(result.objectives) <= as_set(front)
    assert np.array_equal(points[(result.variables[:, 0] * len(points)).round().astype(int)], result.objectives)
    assert np.array_equal(offered(points, unbounded_archive(size=30), 7).result().variables, result.variables)
    if objectives < 12:
        whole = moocore.hypervolume(front[greatest_hypervolume.function(front, 30)], ref=1.4)
        assert moocore.hypervolume(result.objectives, ref=1.4) > 0.98 * whole


def test_thinning_keeps_the_ends_and_the_sparse_parts():
    first = np.concatenate([np.linspace(0, 0.9, 50), np.linspace(0.95, 1, 5000)])
    is_kept = unbounded.thin(np.column_stack([first, 1 - first]), 200)
    assert is_kept.sum() == 200 and is_kept[:50].all() and is_kept[-1]


def test_many_points_can_be_returned():
    points = shell(6000, 3, depth=0)
    returned = as_set(offered(points, unbounded_archive(size=2500)).result().objectives)
    assert len(returned) == 2500 and returned <= as_set(points)


def test_kept_rays_lose_no_hypervolume():
    points = shell(2000, 4, depth=0.1)
    # One archive's hypervolume varies by 1% with the order of the points.
    orders, exact = [np.random.default_rng(seed).permutation(points) for seed in range(30)], points[:0]
    kept = [offered(order, hypervolume_archive(size=25)).result().objectives for order in orders]
    for point in points:
        exact = moocore.filter_dominated(np.vstack([exact, point]))
        if len(exact) > 25:
            exact = np.delete(exact, moocore.hv_contributions(exact, ref=1.1).argmin(), axis=0)
    assert np.mean([moocore.hypervolume(one, ref=1.1) for one in kept]) > 0.97 * moocore.hypervolume(exact, ref=1.1)
