"""The study of metamodels: its space, indicators, statistics and files."""

import subprocess
import sys

import numpy as np
import pytest
from conftest import rows_of
from scipy import stats
from scipy.spatial.distance import cdist

import autonsga
from autonsga import UserError, metamodel
from autonsga.metamodel.choosing import choose_space
from autonsga.metamodel.ranking import nemenyi, standing
from autonsga.tuning.tuners.metamodel.fitting import Fits, HoldOut, least
from autonsga.tuning.tuners.metamodel.scoring import SAMPLE_SEEDS

SMALL = {"sizes": [12, 30], "test_size": 8, "designs": 2, "runs": 2, "holdouts": 2, "evaluations": 400}
SMALL |= {"models": ["PR", "kNN", "RT"], "quiet": True, "workers": 1}
SQUARE = np.array([[0.0, 0.0], [1.0, 1.0]])


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("study")
    return metamodel.study(["ZDT1", "ZDT4"], out=out, **SMALL), out


def test_a_design_has_one_point_in_each_stratum_of_the_papers_bounds():
    pop, pm, eta_m, *_ = np.array(choose_space(None, None, None).design(99, np.random.default_rng(1))).T
    assert sorted(pop) == list(range(2, 101))
    for shares in (pm, eta_m / 100):
        assert np.abs(np.sort(shares) - (np.arange(99) + 0.5) / 99).max() <= 0.5 / 99 + 1e-4


def test_the_corners_of_the_papers_space_run():
    space = choose_space(None, None, None)
    for corner, sizes in zip(space.cube(), [(2, 1), (100, 100)], strict=True):
        algorithm = space.configuration(space.point(corner)).algorithm()
        assert (algorithm.population_size, algorithm.offspring_size) == sizes
        assert algorithm.run("ZDT1", evaluations=333).evaluations == 333


def test_shares_lead_back_to_their_points_on_every_kind_of_scale():
    space = choose_space("auto-nsga2", None, None)
    points = space.design(50, np.random.default_rng(1))
    assert {(one.kind, one.log) for one in space.dimensions} >= {("i", True), ("i", False), ("r", False)}
    assert list(map(space.point, space.shares(points))) == points


@pytest.mark.parametrize(("number", "corner"), [(1, (11, 11)), (4, (11, 400))])
def test_a_sample_is_the_mean_of_the_papers_indicators_over_shared_seeds(finished, number, corner):
    row = [row for row in rows_of(finished[1] / "samples.csv") if row["problem"] == f"ZDT{number}"][-1]
    flags = {one.flag: row[one.name] for one in choose_space(None, None, None).dimensions}
    first = np.linspace(0, 1, 101)
    reference, distances, areas = np.column_stack([first, 1 - np.sqrt(first)]), [], []
    for seed in (SAMPLE_SEEDS + 100_000, SAMPLE_SEEDS + 100_001):
        front = autonsga.run(f"ZDT{number}", flags, seed=seed, evaluations=400).objectives
        distances.append(cdist(reference, front).min(axis=1).mean())
        areas.append(np.diff(front[:, 0], append=corner[0]) @ (corner[1] - front[:, 1]))
    assert (float(row["igd"]), float(row["hv"])) == pytest.approx((np.mean(distances), np.mean(areas)))


def test_the_error_of_a_hold_out_is_that_of_an_independent_quadratic_fit():
    generator = np.random.default_rng(1)
    inputs = generator.random((40, 1))
    responses = np.sin(6 * inputs[:, 0])
    test, training = np.split(np.random.default_rng(7).permutation(40), [10])
    misses = np.polyval(np.polyfit(inputs[training, 0], responses[training], 2), inputs[test, 0]) - responses[test]
    outcome = Fits(inputs, responses)(HoldOut("PR", 7, range(10)), None)
    assert outcome["error"] == pytest.approx(np.linalg.norm(misses) / np.sqrt(10) / np.ptp(responses))


@pytest.mark.filterwarnings("ignore:overflow")
def test_a_fit_that_fails_says_why():
    inputs = np.random.default_rng(1).random((20, 2))
    outcome = Fits(inputs * 1e300, inputs[:, 0])(HoldOut("RT", 1, range(5)), None)
    assert outcome["failure"].startswith("the fit failed (Input X contains infinity")


def test_the_optimiser_finds_an_optimum_on_a_bound():
    found = least(lambda points: ((points - [0.3, 1.5]) ** 2).sum(axis=1), SQUARE, np.random.default_rng(1))
    assert found == pytest.approx([0.3, 1.0], abs=1e-4)


def test_nemenyi_on_two_groups_is_kruskal_wallis():
    groups = np.random.default_rng(1).normal([[0], [1]], size=(2, 9))
    assert nemenyi(groups, 0) == pytest.approx([1, stats.kruskal(*groups).pvalue])


def test_of_eleven_separate_groups_of_ten_five_lead_as_in_the_papers_example():
    # Mean ranks lie 10 apart, and the critical difference is 4.552 sqrt(110 * 111 / 120) = 45.9.
    found = standing(np.arange(110.0).reshape(11, 10)[::-1])
    assert found.leading.tolist() == [False] * 6 + [True] * 5
    assert found.kruskal_p == pytest.approx(stats.chi2.sf(12 / (110 * 111) * 10 * 11_000, 10))


def test_equal_models_all_lead_and_an_unfitted_one_does_not():
    assert standing(np.array([[1.0, 1.0], [np.nan, 1.0], [1.0, 1.0]])).leading.tolist() == [True, False, True]


def test_the_folder_has_six_tables_two_figures_and_a_report(finished):
    found, out = finished
    assert len(list((out / "tables").glob("[1-6]-*"))) == 6 * 3
    assert all((out / f"figure-{number}.png").read_bytes().startswith(b"\x89PNG") for number in (1, 2))
    assert found.verdict[0] in (out / "report.html").read_text(encoding="utf-8")
    assert len(rows_of(out / "samples.csv")) == 2 * 2 * (20 + 38)
    cell = {"problem": "ZDT4", "size": "30", "model": "RT"}
    errors = [row["nrms"] for row in rows_of(out / "fits.csv") if row.items() > (cell | {"response": "hv"}).items()]
    [shown] = [row["median"] for row in rows_of(out / "tables/2-error-hv.csv") if row.items() > cell.items()]
    assert float(shown) == pytest.approx(100 * np.median(np.array(errors, float)))


def test_a_model_with_too_few_samples_is_left_out_with_a_remark(finished):
    found = finished[0]
    errors = found.values["error"][..., found.models.index("PR"), :]
    assert np.isnan(errors[:, :, 0]).all() and np.isfinite(errors[:, :, 1]).all()
    assert "PR had to be left out: too few samples, as it takes 28" in found.remarks[0]


def test_repeating_restores_a_file_from_the_journal_with_the_same_training_times(finished):
    times = finished[1] / "tables/3-time-igd.csv"
    before = times.read_bytes()
    times.unlink()
    metamodel.study(["ZDT1", "ZDT4"], out=finished[1], **SMALL)
    assert times.read_bytes() == before


def test_raw_inputs_change_only_the_models_that_measure_distances_whatever_the_workers(finished):
    raw = metamodel.study("ZDT1", **SMALL | {"scaled": False, "workers": 2}).values["error"][:, 0, 1]
    same = (raw == finished[0].values["error"][:, 0, 1]).all(axis=(0, 2))
    assert dict(zip(finished[0].models, same.tolist(), strict=True)) == {"kNN": False, "RT": True, "PR": True}


def test_a_constant_response_ends_with_a_message_and_keeps_the_samples(tmp_path):
    # The first population uses up the evaluations, so crossover never happens.
    with pytest.raises(UserError, match=r"the response is the same at every sample.*samples\.csv"):
        metamodel.study("ZDT1", parameters=["crossoverProbability"], out=tmp_path, **SMALL | {"evaluations": 50})
    assert len(rows_of(tmp_path / "samples.csv")) == 2 * (20 + 38)


class Solver:
    """Counts its calls, and breaks down once."""

    def __init__(self, breaks_at=None):
        self.calls, self.breaks_at = 0, breaks_at

    def __call__(self, x):
        self.calls += 1
        if self.calls == self.breaks_at:
            raise ArithmeticError
        return x[0], 1 - x[0] + x[1]


def test_a_study_of_an_own_problem_keeps_the_finished_runs_of_an_unfinished_point(tmp_path):
    def studied(solver, out):
        problem = autonsga.Problem(solver, [(0, 1)] * 2, objectives=2, reference_front=[[0, 1], [0.5, 0.5], [1, 0]])
        problem.identity = lambda: "the same, although it counts"
        sizes = {"sizes": [10], "test_size": 2, "designs": 1, "runs": 10, "evaluations": 200, "models": ["RT"]}
        return metamodel.study(problem, out=tmp_path / out, **SMALL | sizes).responses

    broken, resumed = Solver(breaks_at=8 * 200 + 1), Solver()
    with pytest.raises(autonsga.ObjectiveError):
        studied(broken, "out")
    assert np.array_equal(studied(resumed, "out"), studied(Solver(), "unbroken"))
    assert resumed.calls <= (12 * 10 - 8) * 200


def test_help_imports_nothing_heavy():
    script = "import sys, autonsga.cli.app; print({'sklearn', 'scipy', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
