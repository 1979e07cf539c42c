import moocore
import numpy as np
import pytest

from autonsga.study.attainment import attained, surface

GENERATOR = np.random.default_rng(1)
RUNS = [moocore.filter_dominated(GENERATOR.random((12, 2))) for _ in range(10)]


def share_by_definition(fronts, point):
    return np.mean([(front <= point).all(axis=1).any() for front in fronts])


@pytest.mark.parametrize("share", [0.01, 0.25, 0.5, 0.75, 1])
@pytest.mark.parametrize("fronts", [RUNS, RUNS[:7], RUNS[:1], [*RUNS[:5], *[np.empty((0, 2))] * 3]])
def test_a_surface_bounds_what_its_share_of_the_runs_attain(fronts, share):
    points = surface(fronts, share)
    for probe in np.random.default_rng(2).random((100, 2)):
        assert (points <= probe).all(axis=1).any() == (share_by_definition(fronts, probe) >= share)


def test_differences_agree_with_moocore():
    def numbered(fronts):
        return np.vstack([np.column_stack([front, [run] * len(front)]) for run, front in enumerate(fronts, 1)])

    for across, up, difference in moocore.eafdiff(numbered(RUNS[:5]), numbered(RUNS[5:])):
        first, second = (attained(own, np.array([across]), np.array([up]))[0, 0] for own in (RUNS[:5], RUNS[5:]))
        assert 5 * (first - second) == pytest.approx(difference)
