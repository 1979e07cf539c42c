"""Evaluated designs, outside the compiled loop."""

from typing import Any, NamedTuple

import numpy as np

from autonsga.engine.population import LARGEST_OBJECTIVE
from autonsga.native.kernel import Matrix, Vector


class Solutions(NamedTuple):
    """One in each row. The objectives are minimised."""

    objectives: Matrix
    genes: Matrix
    constraints: Matrix

    @classmethod
    def joined(cls, parts: "list[Solutions]") -> "Solutions":
        return parts[0] if len(parts) == 1 else cls(*map(np.concatenate, zip(*parts, strict=True)))

    def rows(self, chosen: Any) -> "Solutions":
        return Solutions(self.objectives[chosen], self.genes[chosen], self.constraints[chosen])

    def violations(self) -> Vector:
        """Infinite for an evaluation that failed. As in the loop, an infeasible design needs no objectives."""
        excess = np.maximum(self.constraints, 0).sum(axis=1)
        has_values = (abs(self.objectives) < LARGEST_OBJECTIVE).all(axis=1)
        return np.where((excess > 0) | ((excess == 0) & has_values), excess, np.inf)
