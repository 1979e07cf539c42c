"""The exact radial basis function network."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import lstsq
from scipy.spatial.distance import cdist
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

Array = NDArray[np.float64]


class RadialBasisNetwork(RegressorMixin, BaseEstimator):
    """Interpolate with a constant and one Gaussian on each sample (Broomhead and Lowe, 1988).

        f(x) = bias + sum_i w_i exp(-|x - x_i|^2 / (2 width^2)),   f(x_i) = y_i,   sum_i w_i = 0

    The width is the mean distance over all n^2 ordered pairs of samples. Inputs are taken as given.

    Gaussians this wide are often dependent to working precision, and those of repeated samples always are. The system
    is therefore solved by least squares with a rank-revealing QR, which interpolates wherever that is possible.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Solve for the weights and the bias."""
        self.centres_, responses = validate_data(self, X, y, dtype=np.float64, y_numeric=True, copy=True)
        count = len(responses)
        distances = cdist(self.centres_, self.centres_)
        self.width_ = float(distances.mean()) or 1.0

        system = np.ones((count + 1, count + 1))
        system[:count, :count] = self._activations(distances)
        system[count, count] = 0.0
        rounding = len(system) * np.finfo(np.float64).eps
        solution = lstsq(system, np.append(responses, 0.0), cond=rounding, lapack_driver="gelsy")[0]
        self.weights_, self.bias_ = solution[:count], float(solution[count])
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Evaluate the network at each row of `X`."""
        check_is_fitted(self)
        inputs = validate_data(self, X, dtype=np.float64, reset=False)
        return np.asarray(self._activations(cdist(inputs, self.centres_)) @ self.weights_ + self.bias_)

    def _activations(self, distances: Array) -> Array:
        return np.exp(-0.5 * (distances / self.width_) ** 2)
