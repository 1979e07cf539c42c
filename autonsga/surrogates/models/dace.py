"""Kriging, as in the design and analysis of computer experiments (DACE)."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import blas, lapack, lstsq
from scipy.optimize import minimize
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

Array = NDArray[np.float64]

EPSILON = float(np.finfo(np.float64).eps)
# Smaller correlations change nothing, but their products become subnormal numbers, which are slow.
LEAST_EXPONENT = -60.0
# The search ends when twice the log-likelihood changes by less than this per unit of log(decay).
FLAT_SLOPE = 0.5
MOST_EVALUATIONS = 30
# When the decays add up to this, near neighbours are correlated in any number of dimensions.
GENTLE_TOTAL_DECAY = 3.0


class Kriging(RegressorMixin, BaseEstimator):
    """Interpolate with a quadratic trend plus a Gaussian process (Sacks, Welch, Mitchell and Wynn, 1989).

        f(x) = quadratic(x) + sum_i w_i r(x, x_i),   r(x, z) = exp(-sum_k decay_k (x_k - z_k)^2)

    Inputs and response are standardised, as in the DACE toolbox (Lophaven, Nielsen and Sondergaard, 2002), where the
    decay is called theta. It is found by maximum likelihood within `decay_bounds`; equal bounds fix it. The search
    follows the exact gradient, where the toolbox uses a pattern search. It starts at 3 / inputs or `initial_decay`,
    whichever is less, and again at `initial_decay` if that is likelier than what it found.

    Constant inputs are left out, also from `decay_`. Repeated samples count once, with their mean response.
    """

    def __init__(self, *, initial_decay: float = 2.0, decay_bounds: tuple[float, float] = (0.1, 20.0)) -> None:
        self.initial_decay = initial_decay
        self.decay_bounds = decay_bounds

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Find the most likely decay, and with it the trend and the weights."""
        inputs, responses = _merge_repeats(*validate_data(self, X, y, dtype=np.float64, y_numeric=True))
        self.varying_ = np.ptp(inputs, axis=0) > 0
        self.input_mean_, self.input_scale_ = _mean_and_scale(inputs[:, self.varying_])
        self.response_mean_, self.response_scale_ = _mean_and_scale(responses)
        self.sites_ = self._standardise(inputs)
        responses = (responses - self.response_mean_) / (self.response_scale_ or 1.0)

        likelihood = _Likelihood(self.sites_, responses)
        # In many dimensions the initial decay leaves the sites uncorrelated, where the likelihood has no slope.
        dimensions = self.sites_.shape[1]
        gentle_decay = min(self.initial_decay, GENTLE_TOTAL_DECAY / max(dimensions, 1))
        gentle, initial = np.log(np.clip([gentle_decay, self.initial_decay], *self.decay_bounds))
        likelihood.search(np.full(dimensions, gentle), self.decay_bounds)
        if likelihood.best().deviance > likelihood.deviance(np.full(dimensions, initial)):
            likelihood.search(np.full(dimensions, initial), self.decay_bounds)
        best = likelihood.best()
        self.decay_, self.trend_, self.weights_ = best.decay, best.trend, best.weights
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Return the best linear unbiased prediction at each row of `X`."""
        check_is_fitted(self)
        points = self._standardise(validate_data(self, X, dtype=np.float64, reset=False))
        local = _correlations(points, self.sites_, self.decay_) @ self.weights_
        return np.asarray(self.response_mean_ + self.response_scale_ * (_quadratic(points) @ self.trend_ + local))

    def _standardise(self, inputs: Array) -> Array:
        return (inputs[:, self.varying_] - self.input_mean_) / self.input_scale_


class _Trial(NamedTuple):
    deviance: float
    decay: Array
    trend: Array
    variance: float
    weights: Array


class _Likelihood:
    """The deviance per sample as a function of log(decay). It records every model that it tries.

    With R the correlations of the n sites, and the trend and the variance at their generalised least-squares values,

        deviance = log(variance) + log(det R) / n
        d deviance / d decay_k = sum_ij (w_i w_j / variance - inv(R)_ij) R_ij (x_ik - x_jk)^2 / n
    """

    def __init__(self, sites: Array, responses: Array) -> None:
        self.sites = sites
        self.terms_and_responses = np.asfortranarray(np.column_stack([_quadratic(sites), responses]))
        self.nugget = (10 + len(sites)) * EPSILON
        self.trials: list[_Trial] = []

    def best(self) -> _Trial:
        """Return the likeliest model so far."""
        return min(self.trials, key=lambda trial: trial.deviance)

    def search(self, start: Array, decay_bounds: tuple[float, float]) -> None:
        """Go downhill from the log(decay) `start`."""
        if not len(start):
            self.deviance(start)
            return
        options = {"gtol": FLAT_SLOPE / len(self.sites), "maxfun": MOST_EVALUATIONS, "maxls": 5}
        bounds = [np.log(decay_bounds)] * len(start)
        minimize(self.with_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options)

    def deviance(self, log_decay: Array) -> float:
        """Return the deviance alone, at half the cost."""
        return self._try(np.exp(log_decay))[0].deviance

    def with_gradient(self, log_decay: Array) -> tuple[float, Array]:
        """Return the deviance and its gradient."""
        trial, correlations, factor = self._try(np.exp(log_decay))
        if trial.variance < EPSILON:  # The trend alone fits, so the decay does not matter.
            return trial.deviance, np.zeros_like(log_decay)

        # Only the lower triangle is filled: half of the sum. Expanding the square turns it into matrix products.
        inverse = lapack.dpotri(factor, lower=True, overwrite_c=True)[0]
        pairs = blas.dsyr(-1 / trial.variance, trial.weights, a=inverse, lower=True, overwrite_a=True)
        pairs *= correlations
        np.fill_diagonal(pairs, 0.0)
        squares = (pairs.sum(axis=0) + pairs.sum(axis=1)) @ self.sites**2
        products = np.sum(self.sites * (pairs @ self.sites), axis=0)
        return trial.deviance, -2 * trial.decay * (squares - 2 * products) / len(self.sites)

    def _try(self, decay: Array) -> tuple[_Trial, Array, Array]:
        """Fit the model that has this decay. Return it with R and the Cholesky factor of R."""
        count = len(self.sites)
        correlations = _correlations(self.sites, self.sites, decay).T  # LAPACK's column order, without a copy.
        factor = self._cholesky(correlations)
        whitened = blas.dtrsm(1.0, factor, self.terms_and_responses, lower=True)
        terms, responses = whitened[:, :-1], whitened[:, -1]
        trend = lstsq(terms, responses, cond=count * EPSILON, lapack_driver="gelsy", check_finite=False)[0]
        residuals = responses - terms @ trend
        variance = residuals @ residuals / count
        weights = blas.dtrsv(factor, residuals, lower=True, trans=1)
        deviance = float(np.log(max(variance, EPSILON)) + 2 * np.log(factor.diagonal()).mean())
        self.trials.append(_Trial(deviance, decay, trend, variance, weights))
        return self.trials[-1], correlations, factor

    def _cholesky(self, correlations: Array) -> Array:
        """Factor the matrix, raising its diagonal no more than rounding errors make necessary."""
        while True:
            np.fill_diagonal(correlations, 1 + self.nugget)
            factor, indefinite = lapack.dpotrf(correlations, lower=True)
            if not indefinite:
                return np.asarray(factor)
            self.nugget *= 10


def _correlations(first: Array, second: Array, decay: Array) -> Array:
    """Return r(x, z) for each row x of `first` and z of `second`, expanding the square into one matrix product."""
    left = np.column_stack([2 * decay * first, first**2 @ -decay, np.ones(len(first))])
    right = np.column_stack([second, np.ones(len(second)), second**2 @ -decay])
    exponents: Array = left @ right.T
    np.clip(exponents, LEAST_EXPONENT, 0.0, out=exponents)
    np.exp(exponents, out=exponents)
    return exponents


def _quadratic(points: Array) -> Array:
    """Return every monomial of degree 0, 1 or 2, one in each column."""
    padded = np.column_stack([np.ones(len(points)), points])
    first, second = np.triu_indices(padded.shape[1])
    return np.asarray(padded[:, first] * padded[:, second])


def _mean_and_scale(values: Array) -> tuple[Array, Array]:
    return values.mean(axis=0), values.std(axis=0, ddof=min(1, len(values) - 1))


def _merge_repeats(inputs: Array, responses: Array) -> tuple[Array, Array]:
    distinct, group, sizes = np.unique(inputs, axis=0, return_inverse=True, return_counts=True)
    return distinct, np.bincount(group.ravel(), weights=responses) / sizes
