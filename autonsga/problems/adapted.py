"""What the adapters of other libraries' problems share."""

import re
from collections.abc import Callable
from functools import cached_property
from importlib import import_module
from typing import Any

import numpy as np

from autonsga.native.kernel import Matrix
from autonsga.problems.custom import Problem


class Adapted(Problem):
    """Another library's object, which its function holds. `library_front` asks the library for the true front."""

    is_named = False
    """Whether it came from `pymoo:NAME` or `jmetalpy:NAME`, which is then its name."""

    def __init__(self, function: Any, bounds: Any, library_front: Callable[[], Any], **options: Any) -> None:
        super().__init__(function, bounds, **options)
        self.library_front = library_front

    @cached_property
    def _front(self) -> Matrix | None:
        front = self.library_front()
        points: Matrix = np.array([] if front is None else front, float, ndmin=2)
        return points if points.shape[1] == self.objective_count and np.isfinite(points).all() else None

    def true_front(self) -> Matrix | None:
        return self._front if self.is_named else None

    def address(self) -> str | None:
        return self.name if self.is_named else super().address()

    def identity(self) -> str:
        return self.name if self.is_named else super().identity()

    def _options(self) -> list[Any]:
        return []  # they all follow from the object


def is_a(given: Any, class_name: str) -> bool:
    return any(base.__name__ == class_name for base in type(given).__mro__)


def own_front(name: str, objectives: int) -> Matrix | None:
    """Our true front for one of the library's own classes, where it follows the same published definition."""
    match = re.fullmatch(r"(ZDT|DTLZ|WFG|UF)(\d+)", name)
    if not match or name == "ZDT5":
        return None
    sizes = {"DTLZ": {"m": objectives}, "WFG": {"m": objectives, "k": 2 * objectives - 2}}.get(match[1], {})
    family = import_module(f"autonsga.problems.benchmarks.{match[1].lower()}")
    front: Matrix | None = family.make(int(match[2]), sizes).true_front()
    return front
