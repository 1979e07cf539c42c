"""A neural network with one hidden layer, trained by Levenberg-Marquardt."""

from collections.abc import Iterator
from itertools import islice
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg.lapack import dposv
from scipy.special import expit
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

Array = NDArray[np.float64]

FIRST_DAMPING, LEAST_DAMPING, MOST_DAMPING = 1e-3, 1e-20, 1e10
FLAT_GRADIENT = 1e-7


class SigmoidNetwork(RegressorMixin, BaseEstimator):
    """One layer of logistic nodes and a linear output, fitted by least squares (Hagan and Menhaj, 1994).

        f(x) = c + sum_j v_j / (1 + exp(-(w_j . x + b_j)))

    As in Matlab's `fitnet`, each input and the response are first mapped onto [-1, 1]. A random `validation_fraction`
    of the samples is held out. Training stops when their error has not fallen for `patience` steps, or after
    `max_steps`, and keeps the weights with which that error was least. With nothing held out, it watches the
    training error instead.
    """

    def __init__(
        self,
        *,
        nodes: int = 10,
        validation_fraction: float = 0.2,
        patience: int = 6,
        max_steps: int = 1000,
        random_state: int | None = None,
    ) -> None:
        self.nodes = nodes
        self.validation_fraction = validation_fraction
        self.patience = patience
        self.max_steps = max_steps
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Train from random weights."""
        inputs, responses = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        self.varying_ = np.ptp(inputs, axis=0) > 0
        self.input_middle_, self.input_radius_ = _middle_and_radius(inputs[:, self.varying_])
        self.response_middle_, self.response_radius_ = _middle_and_radius(responses.astype(np.float64))
        inputs = self._normalise(inputs)
        responses = (responses - self.response_middle_) / (self.response_radius_ or 1.0)

        rng = np.random.default_rng(self.random_state)
        held_out, training = np.split(rng.permutation(len(inputs)), [int(self.validation_fraction * len(inputs))])
        watched = held_out if len(held_out) else training
        watched_inputs, watched_responses = inputs[watched], responses[watched]

        start = _initial_weights(inputs.shape[1] - 1, self.nodes, rng)
        steps = _levenberg_marquardt(start, inputs[training], responses[training])
        least_error, best_step = np.inf, 0
        for step, weights in enumerate(islice(steps, self.max_steps + 1)):
            error = np.sum((_forward(weights, watched_inputs)[1] - watched_responses) ** 2)
            if error < least_error:
                self.weights_, least_error, best_step = weights, error, step
            elif step - best_step >= self.patience:
                break
        self.steps_ = step
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Evaluate the network at each row of `X`."""
        check_is_fitted(self)
        inputs = self._normalise(validate_data(self, X, dtype=np.float64, reset=False))
        return self.response_middle_ + self.response_radius_ * _forward(self.weights_, inputs)[1]

    def _normalise(self, inputs: Array) -> Array:
        """Map the varying inputs onto [-1, 1], and append a column of ones for the biases."""
        scaled = (inputs[:, self.varying_] - self.input_middle_) / self.input_radius_
        return np.column_stack([scaled, np.ones(len(inputs))])


def _middle_and_radius(values: Array) -> tuple[Array, Array]:
    low, high = values.min(axis=0), values.max(axis=0)
    return (low + high) / 2, (high - low) / 2


def _initial_weights(dimensions: int, nodes: int, rng: np.random.Generator) -> Array:
    """Spread the nodes' steep regions over the cube, in random directions (Nguyen and Widrow, 1990).

    The weights are one vector: (w_j, b_j) for each node, then every v_j, then c.
    """
    steepness = 1.4 * nodes ** (1 / max(dimensions, 1))  # Twice their figure, since tanh is twice as steep.
    directions = rng.standard_normal((nodes, dimensions))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    hidden = steepness * np.column_stack([directions, np.linspace(-1, 1, nodes)])
    return np.concatenate([hidden.ravel(), rng.uniform(-0.5, 0.5, nodes + 1)])


def _forward(weights: Array, inputs: Array) -> tuple[Array, Array]:
    """Return the activations of the hidden nodes, and the output."""
    nodes = (len(weights) - 1) // (inputs.shape[1] + 1)
    activations = expit(inputs @ weights[: -nodes - 1].reshape(nodes, -1).T)
    return activations, activations @ weights[-nodes - 1 : -1] + weights[-1]


def _jacobian(weights: Array, inputs: Array, activations: Array) -> Array:
    """Differentiate the output at each sample (a row) by each weight (a column)."""
    count, nodes = activations.shape
    slopes = activations * (1 - activations) * weights[-nodes - 1 : -1]
    by_hidden_weight = np.einsum("sn,si->sni", slopes, inputs).reshape(count, -1)
    return np.column_stack([by_hidden_weight, activations, np.ones(count)])


def _levenberg_marquardt(weights: Array, inputs: Array, responses: Array) -> Iterator[Array]:
    """Yield the first weights and those after each step, until no step lowers the squared error.

    A step solves (J'J + damping I) step = J' residuals. The damping falls tenfold after a success, and rises tenfold
    after a failure.
    """
    damping, identity = FIRST_DAMPING, np.eye(len(weights))
    activations, outputs = _forward(weights, inputs)
    while True:
        yield weights
        residuals = responses - outputs
        jacobian = _jacobian(weights, inputs, activations)
        curvature, descent = jacobian.T @ jacobian, jacobian.T @ residuals
        if 2 * np.linalg.norm(descent) / len(inputs) < FLAT_GRADIENT:
            return
        while True:
            _, step, singular = dposv(curvature + damping * identity, descent, lower=True)
            if not singular:
                activations, outputs = _forward(weights + step, inputs)
                if np.sum((responses - outputs) ** 2) < residuals @ residuals:
                    break
            damping *= 10
            if damping > MOST_DAMPING:
                return
        weights, damping = weights + step, max(damping / 10, LEAST_DAMPING)
