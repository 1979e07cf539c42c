"""The eleven metamodels of the study, as scikit-learn regressors with the metamodel paper's settings.

The choice between raw and scaled inputs is the caller's. It changes the predictions of kNN, SVR and RBN, which
measure distances. The other eight are indifferent to it.

>>> model = MODELS["PR"].make(1).fit([[0.0], [1.0], [2.0]], [0.0, 1.0, 4.0])
>>> model.predict([[3.0]]).round(6)
array([9.])
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from math import comb
from typing import Self

from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNetCV, LinearRegression
from sklearn.model_selection import KFold
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from .dace import Kriging
from .mars import AdaptiveSplines
from .network import SigmoidNetwork
from .radial import RadialBasisNetwork

__all__ = ["MODELS", "AdaptiveSplines", "Kriging", "Metamodel", "RadialBasisNetwork", "SigmoidNetwork"]


@dataclass(frozen=True)
class Metamodel:
    """One kind of regression: how to make it, and how much data it needs."""

    description: str
    make: Callable[[int], BaseEstimator]
    """From a seed, a fresh estimator."""
    fewest_samples: Callable[[int], int]
    """From the number of inputs, the number of distinct samples below which a fit fails or says nothing."""
    measures_distances: bool = False
    """Whether the scale of the inputs changes its predictions."""


class _QuietElasticNet(ElasticNetCV):
    """Does not warn when the descent stops short.

    It does so at the smallest penalties when there are about as many terms as samples. Those fits are overfitted,
    and cross-validation rejects them whether they have converged or not.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            super().fit(X, y)
        return self


def _quadratic_terms(dimensions: int) -> int:
    return comb(dimensions + 2, 2)


def _polynomial(seed: int) -> BaseEstimator:
    # Standardising leaves the fitted polynomial as it is, and keeps the solver from dropping small terms as noise.
    return make_pipeline(StandardScaler(), PolynomialFeatures(2, include_bias=False), LinearRegression())


def _elastic_net(seed: int) -> BaseEstimator:
    # As in glmnet, the terms are standardised and the 100 penalties span four decades. The inputs are first moved to
    # start at 0, as the paper's nearly do: far from 0, x and x^2 are so alike that the descent takes seconds.
    folds = KFold(10, shuffle=True, random_state=seed)
    net = _QuietElasticNet(l1_ratio=1.0, alphas=100, eps=1e-4, cv=folds, precompute=True, max_iter=500)
    return make_pipeline(MinMaxScaler(), PolynomialFeatures(2, include_bias=False), StandardScaler(), net)


MODELS: dict[str, Metamodel] = {
    "MARS": Metamodel(
        "Multivariate adaptive regression splines: cubic, at most 21 terms, interactions of two inputs",
        make=lambda seed: AdaptiveSplines(),
        fewest_samples=lambda dimensions: 5,
    ),
    "DACE": Metamodel(
        "Kriging with a quadratic trend and a Gaussian correlation",
        make=lambda seed: Kriging(),
        fewest_samples=lambda dimensions: _quadratic_terms(dimensions) + 1,
    ),
    "kNN": Metamodel(
        "The 10 nearest neighbours, weighted by inverse distance",
        make=lambda seed: KNeighborsRegressor(n_neighbors=10, weights="distance"),
        fewest_samples=lambda dimensions: 10,
        measures_distances=True,
    ),
    "NN": Metamodel(
        "Neural network with 10 sigmoid nodes, trained by Levenberg-Marquardt",
        make=lambda seed: SigmoidNetwork(random_state=seed),
        fewest_samples=lambda dimensions: 5,
    ),
    "RT": Metamodel(
        "Unpruned regression tree that splits nodes of 10 samples or more",
        make=lambda seed: DecisionTreeRegressor(min_samples_split=10, random_state=seed),
        fewest_samples=lambda dimensions: 10,
    ),
    "SVR": Metamodel(
        "Support vector regression with a Gaussian kernel: C = 1, epsilon = 0.1, gamma = 1 / inputs",
        make=lambda seed: SVR(C=1.0, epsilon=0.1, gamma="auto"),
        fewest_samples=lambda dimensions: 2,
        measures_distances=True,
    ),
    "RBN": Metamodel(
        "Radial basis function network with one Gaussian on each sample",
        make=lambda seed: RadialBasisNetwork(),
        fewest_samples=lambda dimensions: 2,
        measures_distances=True,
    ),
    "PR": Metamodel(
        "Full quadratic polynomial, fitted by least squares",
        make=_polynomial,
        fewest_samples=_quadratic_terms,
    ),
    "EN": Metamodel(
        "Elastic net (as a lasso) on the quadratic terms, its penalty chosen by 10-fold cross-validation",
        make=_elastic_net,
        fewest_samples=lambda dimensions: 10,
    ),
    "RF": Metamodel(
        "Random forest of 100 trees with leaves of 5 samples or more, trying a third of the inputs at each split",
        make=lambda seed: RandomForestRegressor(100, max_features=1 / 3, min_samples_leaf=5, random_state=seed),
        fewest_samples=lambda dimensions: 20,
    ),
    "BOOST": Metamodel(
        "Least-squares boosting of 100 stumps at a learning rate of 1",
        make=lambda seed: GradientBoostingRegressor(n_estimators=100, learning_rate=1, max_depth=1, random_state=seed),
        fewest_samples=lambda dimensions: 2,
    ),
}
