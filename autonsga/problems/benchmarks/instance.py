"""One instance of a family of combinatorial problems."""

import hashlib
from collections.abc import Callable
from typing import Any

import numpy as np

from autonsga.native.kernel import Matrix
from autonsga.problems.base import Benchmark
from autonsga.problems.encoding import Encoding
from autonsga.variables import Variable


class Instance(Benchmark):
    """Its `data` are its kernel's arguments, so they say whether two instances are the same."""

    def __init__(
        self,
        name: str,
        address: str,
        variable: Variable,
        objectives: list[str],
        kernel: Callable[..., None],
        constraints: int = 0,
        exact_front: Matrix | None = None,
        **data: Any,
    ) -> None:
        super().__init__(name, Encoding.of(variable), len(objectives), kernel, self.true_front, constraints, **data)
        self.objective_names = objectives
        self._address, self._exact_front = address, exact_front

    @property
    def size(self) -> int:
        """How many numbers it holds."""
        return sum(np.size(value) for value in self.settings.values())

    def true_front(self) -> Matrix | None:
        return self._exact_front

    def address(self) -> str:
        return self._address

    def identity(self) -> str:
        digest = hashlib.sha256()
        for value in (*self.settings.values(), np.empty(0) if self._exact_front is None else self._exact_front):
            digest.update(repr(np.shape(value)).encode())
            digest.update(np.ascontiguousarray(value, float).data)
        return f"{self.kernel.__module__.rpartition('.')[2]} {digest.hexdigest()}"


def generator(seed: int) -> np.random.RandomState:
    """numpy keeps this generator's stream fixed, so a seed names the same instance in every version."""
    return np.random.RandomState(seed)
