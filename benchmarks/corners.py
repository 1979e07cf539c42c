"""Every preset on every kind of variable, small and large: the engine's own time for each evaluation."""

import time
import warnings

import numpy as np
from measuring import row, table

import autonsga
from autonsga.algorithms.configuration import presets
from autonsga.variables import Bits, Category, Integer, Permutation, Real

EVALUATIONS, SMALL, LARGE = 6000, 15, 600
MIXED = [Real(1e-3, 1, log=True), Integer(0, 9), Category(range(5))]
KINDS = {
    "reals": lambda size: [(0, 1)] * size,
    "bits": Bits,
    "permutation": Permutation,
    "mixed": lambda size: {f"x{number}": MIXED[number % len(MIXED)] for number in range(size)},
}


class Distances:
    """To a random point for each objective. It keeps its own time, which is not the engine's."""

    def __init__(self, variables, objectives):
        self.problem = autonsga.Problem(self, variables, objectives=objectives, vectorized=True)
        encoding, self.seconds = self.problem.encoding, 0.0
        self.centres = np.random.default_rng(1).uniform(encoding.least, encoding.most, (objectives, len(encoding.most)))

    def __call__(self, batch):
        started = time.thread_time()
        numbers = np.column_stack(list(batch.values())) if isinstance(batch, dict) else batch
        values = np.column_stack([np.abs(numbers - centre).sum(axis=1) for centre in self.centres])
        self.seconds += time.thread_time() - started
        return values


def microseconds(variables, objectives, preset):
    function = Distances(variables, objectives)
    autonsga.run(function.problem, preset, evaluations=300)
    function.seconds, started = 0.0, time.thread_time()
    autonsga.run(function.problem, preset, evaluations=EVALUATIONS)
    return (time.thread_time() - started - function.seconds) / EVALUATIONS * 1e6


def corners():
    warnings.simplefilter("ignore")
    cases = [(kind, size, 2) for kind in KINDS for size in (SMALL, LARGE)] + [("reals", SMALL, 3), ("reals", SMALL, 7)]
    table("Preset", *(f"{size} {kind}" + (f", {count} objectives" if count > 2 else "") for kind, size, count in cases))
    for preset in presets():
        row(preset, *(f"{microseconds(KINDS[kind](size), count, preset):.1f}" for kind, size, count in cases))
