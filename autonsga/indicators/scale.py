"""What a front is measured against: a reference front, or only the hypervolume that one has."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from autonsga.common.dominance import non_dominated
from autonsga.common.errors import UserError
from autonsga.indicators.definitions import INDICATORS, Measured
from autonsga.indicators.volume import volume
from autonsga.native.kernel import Matrix, Vector

# The reference point for an estimated front lies beyond its worst values, so that its ends count too.
ESTIMATED_CORNER = 1.1
ROUNDING_STEPS = 4  # a range of so few steps between floats is rounding, and no scale


class Reference:
    """A front of minimised objectives to measure against. `width` and `corner` are for one that is only estimated."""

    def __init__(self, front: Matrix, width: Vector | None = None, corner: float = 1.0) -> None:
        if front.size == 0 or not (np.abs(front) < 1e300).all():
            fault = "has a value that is NaN or infinite" if front.size else "has no points"
            raise UserError(f"the reference front {fault}. Give one of finite points, or none.")
        self.front, self.low, self.corner = front, front.min(axis=0), corner
        self.width = np.ptp(front, axis=0) if width is None else width
        if (self.width <= 0).any():
            flat = np.argmax(self.width <= 0) + 1
            raise UserError(f"the reference front has only one value of objective {flat}. Give a front with a range.")
        self.unit = self.normalise(front)
        self.is_estimated = corner == ESTIMATED_CORNER

    @classmethod
    def estimated(cls, front: Matrix, others: Matrix) -> "Reference":
        """From the best front found. Where that has no range, the `others` that were found give the scale."""
        width, rounding = np.ptp(front, axis=0), ROUNDING_STEPS * np.spacing(np.abs(front).max(axis=0))
        for fallback in (np.ptp(others, axis=0), np.abs(front[0]), 1.0):
            width = np.where(width > rounding, width, fallback)
        return cls(front, width, ESTIMATED_CORNER)

    @classmethod
    def of_volume(cls, ideal: Vector, nadir: Vector, hypervolume: float, corner: float) -> "Reference":
        """For a front of which only the ends and the hypervolume, once scaled by them, are known."""
        reference = cls(np.array([ideal, nadir], float), corner=corner)
        reference.front = reference.unit = reference.front[:0]
        reference.volume, reference.is_estimated = hypervolume, False
        return reference

    def lacks(self, points: Matrix) -> NDArray[np.bool_]:
        """Which points this front neither holds nor dominates."""
        return non_dominated(np.vstack([self.front, points]))[len(self.front) :]

    def normalise(self, points: Matrix) -> Matrix:
        return (points - self.low) / self.width

    @cached_property
    def volume(self) -> float:
        dominated = volume(self.unit, self.corner)
        if dominated == 0:
            raise UserError("the reference front has a hypervolume of 0. Give one with points between its ends.")
        return dominated

    @property
    def indicators(self) -> list[str]:
        """Those that it can give."""
        return [name for name, indicator in INDICATORS.items() if len(self.front) or not indicator.needs_points]

    def check(self, name: str) -> None:
        if INDICATORS[name].needs_points and not len(self.front):
            raise UserError(
                f"{name} needs the points of a reference front, and only its hypervolume is known. "
                "Give a reference front, or choose an indicator of the hypervolume."
            )

    def measure(self, points: Matrix, names: Iterable[str]) -> dict[str, float]:
        """The named indicators of a front of minimised objectives."""
        measured, values = Measured(self.normalise(points), self), {}
        for name in names:
            self.check(name)
            values[name] = float(INDICATORS[name].compute(measured) if len(points) else INDICATORS[name].empty)
        return values
