"""The metamodels: all eleven fit awkward data, and the four written here agree with independent implementations."""

import numpy as np
import pytest
from pydacefit.corr import corr_gauss
from pydacefit.dace import DACE
from pydacefit.regr import regr_quadratic
from scipy.interpolate import RBFInterpolator
from scipy.optimize import approx_fprime, least_squares
from scipy.spatial.distance import pdist
from sklearn.base import clone
from sklearn.metrics import r2_score

from autonsga.surrogates.models import MODELS, AdaptiveSplines, Kriging, RadialBasisNetwork, SigmoidNetwork, dace, mars

pytestmark = pytest.mark.filterwarnings("error")

WRITTEN_HERE = ["MARS", "DACE", "NN", "RBN"]


def friedman(count, seed, noise=0.0):
    """Friedman's test function of five inputs, with an idle sixth."""
    rng = np.random.default_rng(seed)
    x = rng.random((count, 6))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2 + 10 * x[:, 3] + 5 * x[:, 4]
    return x, y + noise * rng.standard_normal(count)


def wave(count, dimensions, seed):
    rng = np.random.default_rng(seed)
    x = rng.random((count, dimensions))
    return x, np.sin(3 * x[:, 0]) + x[:, -1] + 0.01 * rng.standard_normal(count)


def rms(values):
    return np.sqrt(np.mean(np.square(values)))


def test_the_models_come_in_the_order_of_the_paper():
    assert list(MODELS) == ["MARS", "DACE", "kNN", "NN", "RT", "SVR", "RBN", "PR", "EN", "RF", "BOOST"]


@pytest.mark.parametrize("name", MODELS)
def test_every_model_learns_and_its_clone_learns_the_same(name):
    (x, y), (unseen, truth) = friedman(200, seed=1, noise=0.1), friedman(200, seed=2)
    model = MODELS[name].make(7)
    predicted = model.fit(x, y).predict(unseen)
    assert r2_score(truth, predicted) > 0.5
    np.testing.assert_array_equal(clone(model).fit(x, y).predict(unseen), predicted)


@pytest.mark.parametrize("dimensions", [1, 15])
@pytest.mark.parametrize("name", MODELS)
def test_every_model_fits_its_fewest_samples(name, dimensions):
    x, y = wave(MODELS[name].fewest_samples(dimensions), dimensions, seed=1)
    model = MODELS[name].make(1).fit(x, y)
    assert np.isfinite(model.predict(wave(20, dimensions, seed=2)[0])).all()
    # Of five samples, the splines keep only the mean and the network holds one out.
    assert name in ("MARS", "NN") or model.score(x, y) > 0.3


@pytest.mark.parametrize("name", MODELS)
def test_every_model_copes_with_constant_and_binary_inputs_and_repeated_rows(name):
    x, y = wave(60, 2, seed=1)
    x = np.column_stack([x, np.full(60, 0.1), np.arange(60) % 2])
    y = y + x[:, -1]
    model = MODELS[name].make(1).fit(np.vstack([x, x[:20]]), np.append(y, y[:20] + 0.02))
    assert r2_score(y, model.predict(x)) > 0.7


@pytest.mark.parametrize("name", MODELS)
def test_a_constant_response_is_predicted(name):
    x, _ = wave(40, 3, seed=1)
    np.testing.assert_allclose(MODELS[name].make(1).fit(x, np.full(40, 0.1)).predict(x + 0.01), 0.1, rtol=1e-6)


@pytest.mark.parametrize("name", WRITTEN_HERE)
def test_identical_samples_give_their_mean(name):
    model = MODELS[name].make(1).fit(np.ones((4, 2)), [1, 2, 3, 6])
    assert model.predict([[1, 1]]) == pytest.approx(3, abs=1e-4)


@pytest.mark.parametrize("name", ["MARS", "DACE", "NN", "PR", "EN"])
def test_the_units_of_the_inputs_do_not_matter(name):
    (x, y), (unseen, _) = friedman(100, seed=1, noise=0.5), friedman(50, seed=2)
    units = np.array([1e4, 1, 1e-3, 100, 1, 100])
    plain = MODELS[name].make(1).fit(x, y).predict(unseen)
    np.testing.assert_allclose(MODELS[name].make(1).fit(x * units + 2, y).predict(unseen * units + 2), plain, atol=1e-5)


def test_kriging_matches_pydacefit_at_its_decay_and_finds_a_likelier_one():
    (x, y), (unseen, _) = friedman(100, seed=1, noise=0.1), friedman(100, seed=2)
    model = Kriging().fit(x, y)
    fixed = DACE(regr_quadratic, corr_gauss, theta=model.decay_, thetaL=None, thetaU=None)
    searched = DACE(regr_quadratic, corr_gauss, theta=np.full(6, 2.0), thetaL=np.full(6, 0.1), thetaU=np.full(6, 20.0))
    fixed.fit(x, y)
    searched.fit(x, y)
    np.testing.assert_allclose(model.predict(unseen), fixed.predict(unseen).ravel(), atol=1e-8)
    np.testing.assert_allclose(model.predict(x), y, atol=1e-8)
    assert fixed.model["obj"] <= searched.model["obj"] * 1.001


def test_the_gradient_of_the_kriging_likelihood_matches_finite_differences():
    likelihood = dace._Likelihood(*friedman(60, seed=1))
    point = np.log([1.0, 2.0, 0.5, 4.0, 3.0, 0.2])
    differences = approx_fprime(point, likelihood.deviance, 1e-6)
    np.testing.assert_allclose(likelihood.with_gradient(point)[1], differences, atol=1e-5)


def test_kriging_leaves_the_plateau_on_which_it_starts_in_many_dimensions():
    x = np.random.default_rng(1).random((600, 12))
    y = np.sin(4 * x[:, 0]) * x[:, 1] + np.exp(-9 * x[:, 2])
    trend_alone = MODELS["PR"].make(1).fit(x[:400], y[:400]).predict(x[400:])
    assert rms(Kriging().fit(x[:400], y[:400]).predict(x[400:]) - y[400:]) < 0.8 * rms(trend_alone - y[400:])


def test_kriging_extends_a_quadratic_exactly():
    x, _ = wave(30, 2, seed=1)
    assert Kriging().fit(x, x[:, 0] * x[:, 1] - x[:, 1] ** 2).predict([[5, 2]]) == pytest.approx(6)


def test_splines_predict_as_well_as_py_earth():
    pyearth = pytest.importorskip("pyearth")
    oracle = pyearth.Earth(max_terms=21, max_degree=2, penalty=3, thresh=1e-4, smooth=True)
    unseen, truth = friedman(500, seed=0)
    samples = [friedman(400, seed, noise=0.5) for seed in range(1, 8)]
    ours = [AdaptiveSplines().fit(x, y).predict(unseen) for x, y in samples]
    theirs = [oracle.fit(x, y).predict(unseen) for x, y in samples]

    def typical_gap(predictions, others):
        return np.median([rms(gap) for gap in np.subtract(predictions, others)])

    # Both are greedy and they try different knots, so they agree only as closely as either fits.
    assert typical_gap(ours, theirs) < 0.1 * truth.std()
    assert typical_gap(ours, truth) < 1.2 * typical_gap(theirs, truth)


def test_splines_round_a_corner_exactly_as_py_earth_does():
    pyearth = pytest.importorskip("pyearth")
    x = np.linspace(0, 1, 101)[:, None]
    oracle = pyearth.Earth(max_terms=2, smooth=True).fit(x, np.abs(x[:, 0] - 0.3))
    knot = oracle.basis_[1].get_knot()
    terms = mars._round_corners([(), (mars.Hinge(0, 1, knot),), (mars.Hinge(0, -1, knot),)])
    np.testing.assert_allclose(mars._design(terms, x), oracle.transform(x), atol=1e-12)


def test_the_knot_search_finds_what_least_squares_finds_knot_by_knot():
    x, y = friedman(120, seed=1, noise=0.5)
    parent = (mars.Hinge(0, 1, 0.3),)
    terms = [(), parent, (mars.Hinge(3, -1, 0.6),)]

    def error(extra):
        return np.linalg.lstsq(mars._design(terms + extra, x), y, rcond=None)[1][0]

    basis = np.linalg.qr(mars._design(terms, x))[0].T
    search = mars._KnotSearch(parent, 1, x)
    search.best(basis[:2], y - basis[:2] @ y @ basis[:2], 0.0)
    gain, pair = search.best(basis, y - basis @ y @ basis, 0.0)
    least = min(error([(*parent, mars.Hinge(1, sign, knot)) for sign in (1, -1)]) for knot in search.knots)
    assert error(pair) == pytest.approx(least)
    assert error([]) - gain == pytest.approx(least)


def test_splines_keep_to_their_limits_and_prune_noise():
    terms = AdaptiveSplines().fit(*friedman(300, seed=1)).terms_
    assert len(terms) <= 21
    assert all(len({hinge.variable for hinge in term}) == len(term) <= 2 for term in terms)
    x, _ = friedman(300, seed=1)
    assert len(AdaptiveSplines().fit(x, np.random.default_rng(2).standard_normal(300)).terms_) <= 5


def test_only_cubic_splines_have_a_continuous_slope():
    x, grid = np.linspace(0, 1, 200)[:, None], np.linspace(0, 1, 10_001)[:, None]

    def largest_change_of_slope(cubic):
        curve = AdaptiveSplines(cubic=cubic).fit(x, np.abs(x[:, 0] - 0.4)).predict(grid)
        return np.abs(np.diff(curve, 2)).max() / 1e-4

    assert largest_change_of_slope(cubic=True) < 0.05
    assert largest_change_of_slope(cubic=False) > 0.5


def test_the_radial_network_matches_scipy():
    (x, y), (unseen, _) = friedman(150, seed=1, noise=0.1), friedman(100, seed=2)
    width = 2 * pdist(x).sum() / len(x) ** 2
    oracle = RBFInterpolator(x, y, kernel="gaussian", epsilon=1 / (np.sqrt(2) * width), degree=0)
    np.testing.assert_allclose(RadialBasisNetwork().fit(x, y).predict(unseen), oracle(unseen), atol=1e-6)


def test_the_sigmoid_network_reaches_the_minimum_that_scipy_reaches():
    def network(weights, x):
        return weights[-1] + weights[6:8] @ (1 / (1 + np.exp(-weights[0:4].reshape(2, 2) @ x.T - weights[4:6, None])))

    rng = np.random.default_rng(1)
    teacher, x = np.array([6.0, -3.0, 2.0, 7.0, -1.0, -4.0, 2.0, -3.0, 1.0]), rng.random((150, 2))
    y = network(teacher, x) + 0.05 * rng.standard_normal(150)
    oracle = least_squares(lambda weights: network(weights, x) - y, teacher, method="lm", ftol=1e-14)
    model = SigmoidNetwork(nodes=2, validation_fraction=0, random_state=1).fit(x, y)
    np.testing.assert_allclose(model.predict(x), network(oracle.x, x), atol=1e-4)


def test_validation_stops_the_sigmoid_network_before_it_overfits():
    (x, y), (unseen, truth) = friedman(100, seed=1, noise=2.0), friedman(300, seed=2)
    stopped = SigmoidNetwork(random_state=1).fit(x, y)
    unchecked = SigmoidNetwork(validation_fraction=0, random_state=1).fit(x, y)
    assert stopped.steps_ < 50
    assert rms(stopped.predict(unseen) - truth) < rms(unchecked.predict(unseen) - truth)
