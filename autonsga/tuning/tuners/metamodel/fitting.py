"""The job that fits metamodels: to measure their error, or to find their optimum."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize

from autonsga.batch.folder import Folder, Outcome
from autonsga.common.digest import value_digest
from autonsga.common.errors import UserError
from autonsga.common.naming import listed
from autonsga.native.kernel import Matrix, Vector
from autonsga.surrogates.models import MODELS
from autonsga.tuning.tuners.metamodel.space import latin_hypercube

Predictor = Callable[[Matrix], Vector]
SCREENED_POINTS, STARTS, STEP = 2000, 5, 1e-6
CURVE_SHARES, CURVE_BACKGROUND = np.linspace(0, 1, 31), 50


class HoldOut(NamedTuple):
    """Shuffle the samples by `seed`, test on the `tested` places, and train on the others."""

    model: str
    seed: int
    tested: range


class Optimum(NamedTuple):
    """Train on all the samples, and find the least prediction in the unit cube, at least `inset` from its faces."""

    model: str
    seed: int
    inset: float = 0.0


class Fits:
    """An outcome has a `failure` in words, or else the results.

    A hold-out gives the `error` (NRMS) and the training's CPU `seconds`. An optimum gives its place `at`, the value
    `predicted` there, the values `fitted` to the samples, and the `curves` of the mean prediction along each input.
    """

    holds_gil = True

    def __init__(self, inputs: Matrix, responses: Vector) -> None:
        self.inputs, self.responses = inputs, responses
        self.name = f"fit {value_digest((inputs, responses))}"

    def __call__(self, task: HoldOut | Optimum, heartbeat: Callable[[], None] | None) -> Outcome:
        order = np.random.default_rng(task.seed).permutation(len(self.responses))
        tested = list(task.tested) if isinstance(task, HoldOut) else []
        test, training, model = order[tested], np.delete(order, tested), MODELS[task.model]
        if np.ptp(self.responses) == 0:
            return {"failure": "the response is the same at every sample"}
        if len(np.unique(self.inputs[training], axis=0)) < (fewest := model.fewest_samples(self.inputs.shape[1])):
            return {"failure": f"too few samples, as it takes {fewest} distinct ones to train on"}
        try:
            started = time.thread_time()
            estimator = model.make(task.seed % 2**32).fit(self.inputs[training], self.responses[training])
            seconds = time.thread_time() - started
            if isinstance(task, Optimum):
                outcome = self._explore(estimator.predict, task, order)
            else:
                outcome = {"error": nrms(estimator.predict(self.inputs[test]), self.responses[test], self.responses)}
        except (ValueError, ArithmeticError, RuntimeError) as error:
            return {"failure": f"the fit failed ({str(error).partition(chr(10))[0].rstrip('.')})"}
        if not all(np.isfinite(value).all() for value in outcome.values()):
            return {"failure": "the fit failed (its predictions are not finite)"}
        return outcome | {"seconds": seconds}

    def _explore(self, predict: Predictor, task: Optimum, order: Any) -> Outcome:
        box = np.outer([task.inset, 1 - task.inset], np.ones(self.inputs.shape[1]))
        at = least(predict, box, np.random.default_rng(task.seed))
        background, curves = self.inputs[order[:CURVE_BACKGROUND]], []
        for column in range(len(at)):
            swept = np.tile(background, (len(CURVE_SHARES), 1))
            swept[:, column] = np.repeat(CURVE_SHARES, len(background))
            curves.append(predict(swept).reshape(len(CURVE_SHARES), -1).mean(axis=1))
        predicted = float(predict(at[None])[0])
        return {"at": at, "predicted": predicted, "fitted": predict(self.inputs), "curves": np.array(curves)}


def nrms(predicted: Vector, measured: Vector, every_response: Vector) -> float:
    """The root mean squared error as a share of the responses' range: the paper's equation 9."""
    return float(np.sqrt(np.mean(((predicted - measured) / np.ptp(every_response)) ** 2)))


def least(predict: Predictor, box: Matrix, generator: np.random.Generator) -> Vector:
    """Bounded descents from the best of many points. On a tree, which has no slope, the best of those points."""
    screened = latin_hypercube(SCREENED_POINTS, box, generator)
    values = predict(screened)
    lowest, spread = values.min(), np.ptp(values) or 1.0

    def value_and_slope(point: Vector) -> tuple[float, Vector]:
        near = (predict(np.vstack([point, point + STEP * np.eye(len(point))])) - lowest) / spread
        return near[0], (near[1:] - near[0]) / STEP

    descents = [
        minimize(value_and_slope, start, jac=True, method="L-BFGS-B", bounds=box.T, options={"maxfun": 100})
        for start in screened[np.argsort(values, kind="stable")[:STARTS]]
    ]
    return min(descents, key=lambda descent: descent.fun).x


def dead_end(folder: Folder, reasons: Sequence[str], remedy: str) -> UserError:
    """The error for samples from which no model came."""
    kept = f" The samples are in {folder.path / 'samples.csv'}." if folder.keeps_results else ""
    return UserError(f"no metamodel could be fitted. {' '.join(reasons[:3])} {remedy}{kept}")


def failure_remarks(where: str, failures: Iterable[tuple[str, str]]) -> list[str]:
    """One sentence for each reason, from pairs of a model and its failure."""
    models: dict[str, dict[str, None]] = {}
    for model, failure in failures:
        models.setdefault(failure, {})[model] = None
    named = {reason: "every model" if len(own) == len(MODELS) else listed(list(own)) for reason, own in models.items()}
    return [f"{where}, {names} had to be left out: {reason}." for reason, names in named.items()]
