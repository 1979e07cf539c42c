"""What a run returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from autonsga.common.errors import UserError
from autonsga.native.kernel import Matrix, Vector
from autonsga.problems.encoding import Encoding


@dataclass
class Columns:
    """What the columns of a result stand for. Unlike a problem, it can always be pickled."""

    encoding: Encoding
    objective_names: list[str]
    constraint_names: list[str]
    signs: Vector

    @property
    def variable_names(self) -> list[str]:
        return self.encoding.names


class Picked(dict[str, Any]):
    """One point of a front: its variables, objectives, constraints and side outputs, by name."""

    index: int
    """Its row in the result."""
    design: Any
    """As the function gets it."""
    objectives: Vector


@dataclass(eq=False)
class Result:
    """The feasible, distinct, non-dominated points of a run, in the user's signs and sorted on the first objective."""

    objectives: Matrix
    variables: Matrix
    """As numbers: a category that is none is its position in the list."""
    evaluations: int
    failures: int
    """How many evaluations gave no values."""
    least_violation: float
    """0 if any point was feasible, and infinite if every evaluation failed."""
    constraints: Matrix = field(repr=False)
    """The constraints, then the equalities."""
    columns: Columns = field(repr=False)
    is_exhausted: bool = field(default=False, repr=False)
    """Whether the run ended early, because no design was left."""
    side_outputs: Sequence[dict[str, Any]] = field(default=(), repr=False)
    configuration: object = field(default=None, repr=False)
    """What ran. For `auto`, it is what that chose."""

    @cached_property
    def designs(self) -> list[dict[str, Any]]:
        """Each point as a mapping of the variables' names to the user's own values."""
        return self.columns.encoding.named(self.variables)

    @cached_property
    def extras(self) -> list[dict[str, Any]]:
        """Each point's side outputs."""
        return list(self.side_outputs) or [{} for _ in self.objectives]

    def further_columns(self) -> dict[str, list[Any]]:
        """The constraints and the side outputs by name. A side output that echoes a variable is left out."""
        further = dict(zip(self.columns.constraint_names, self.constraints.T.tolist(), strict=True))
        names = {name: None for extras in self.side_outputs for name in extras}
        taken = {*self.columns.variable_names}
        return further | {name: [one.get(name) for one in self.side_outputs] for name in names if name not in taken}

    def pick(
        self,
        weights: Sequence[float] | Mapping[str, float] | None = None,
        *,
        at_most: Mapping[str, float] | None = None,
        at_least: Mapping[str, float] | None = None,
    ) -> Picked:
        """The knee of the front, or the best point for `weights`, among those within the limits."""
        from autonsga.common.choosing import choose

        if not len(self.objectives):
            raise UserError("the front is empty, so there is nothing to pick. See the result's least_violation.")
        columns, further = self.columns, self.further_columns()
        objectives = dict(zip(columns.objective_names, self.objectives.T.tolist(), strict=True))
        cells = zip(*columns.encoding.cells(self.variables), strict=True)
        table = objectives | dict(zip(columns.variable_names, map(list, cells), strict=True)) | further
        row = choose(table, columns.objective_names, (columns.signs < 0).tolist(), weights, at_most, at_least)
        picked = Picked(self.designs[row] | {name: values[row] for name, values in (objectives | further).items()})
        picked.index, picked.objectives = row, self.objectives[row].copy()
        (picked.design,) = columns.encoding.designs(np.array(self.variables[row : row + 1]))
        return picked

    def remarks(self) -> list[str]:
        """What the user should know about a run that did not go as planned."""
        remarks = []
        if self.failures:
            remarks.append(
                f"{self.failures:,} of {self.evaluations:,} evaluations failed or gave NaN or infinity, "
                "and ranked last."
            )
        if 0 < self.least_violation < np.inf:
            remarks.append(
                f"No feasible point was found. The least constraint violation was {self.least_violation:.6g}."
            )
        if self.is_exhausted:
            remarks.append(f"The run ended early: after {self.evaluations:,} evaluations, no new design was left.")
        return remarks
