"""One pass over a run's evaluations.csv, which keeps what the report needs of a million calls in little memory."""

import csv
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

import numpy as np

from autonsga.files.csv_text import as_typed
from autonsga.native.kernel import Matrix, Vector

CHUNK_CELLS, SAMPLE_CELLS, MOST_SAMPLED = 200_000, 300_000, 5000
EARLY_CALLS, MOST_REASONS = 100, 1000
LONGEST_CELL = 2**31 - 1


class Sample:
    """Every `stride`-th row that it is offered. The stride doubles whenever there are too many."""

    def __init__(self, most: int) -> None:
        self.rows: list[list[str]] = []
        self.most, self.offered, self.stride = most, 0, 1

    def offer(self, rows: list[str | list[str]]) -> None:
        while len(self.rows) + len(rows) // self.stride > self.most:
            self.rows, self.stride = self.rows[::2], 2 * self.stride
        taken = rows[-self.offered % self.stride :: self.stride]
        self.rows += [row.split(",") if isinstance(row, str) else row for row in taken]
        self.offered += len(rows)


class Calls:
    """The rows in the order in which they were proposed. Known designs, whose number is 0, come first."""

    def __init__(self, path: Path, objectives: int, variables: int, tolerances: Vector, extras: int) -> None:
        """`tolerances` has one for each constraint, and NaN for an inequality."""
        self.tolerances, constraints = tolerances, len(tolerances)
        self._head, self._constraints, self._tail = 1 + objectives, constraints, constraints + extras + 2
        self._width = self._head + variables + self._tail
        self.variable_cells = slice(self._head, self._head + variables)
        self.failed, self.succeeded = (Sample(max(20, min(MOST_SAMPLED, SAMPLE_CELLS // self._width))) for _ in "ab")
        self.reasons: Counter[str] = Counter()
        self.first_call: dict[str, int] = {}  # of each reason
        self.seconds = 0.0
        self.violated, self.measured = np.zeros(constraints, int), np.zeros(constraints, int)
        self.least = np.full(constraints, np.nan)
        self.early: Matrix = np.empty((0, constraints))  # the constraints of the first calls
        self.nearest: list[str] = []  # the cells of the call with the least violation
        self._least_violation = np.inf
        parts = [np.empty((0, self._head + 1))]
        csv.field_size_limit(LONGEST_CELL)
        with path.open(encoding="utf-8", newline="") as file:
            next(csv.reader(file), None)
            rows = self._rows(file)
            while chunk := list(islice(rows, max(1, CHUNK_CELLS // self._width))):
                parts.append(self._digest(chunk))
        table = np.concatenate(parts)
        table = table[np.argsort(table[:, 0], kind="stable")]
        self.known = int((table[:, 0] == 0).sum())
        self.count = len(table) - self.known
        self.objectives: Matrix = table[:, 1:-1]  # in the user's signs, and NaN for a failed call
        self.violations = table[:, -1]
        self.is_feasible = (self.violations <= 0) & np.isfinite(self.objectives).all(axis=1)

    def excess(self, constraints: Matrix) -> Matrix:
        """Values that hold at 0 or below, for equalities too."""
        return np.where(np.isnan(self.tolerances), constraints, np.abs(constraints) - self.tolerances)

    def _rows(self, file: TextIO) -> Iterator[str | list[str]]:
        """A line without quotes stays whole, since most of its cells are never needed. A torn line is left out."""
        for line in file:
            if '"' in line:
                if len(cells := next(csv.reader(chain([line], file)))) == self._width:
                    yield cells
            elif line.count(",") == self._width - 1:
                yield line.rstrip("\r\n")

    def _digest(self, rows: list[str | list[str]]) -> Matrix:
        """Count these rows, and give the number, the objectives and the violation of each."""
        head, tail = self._head, self._tail
        heads = [row.split(",", head)[:head] if isinstance(row, str) else row[:head] for row in rows]
        tails = [row.rsplit(",", tail)[1:] if isinstance(row, str) else row[-tail:] for row in rows]
        numbers = floats(list(chain.from_iterable(heads))).reshape(len(rows), head)
        constraints = floats([cell for cells in tails for cell in cells[: self._constraints]]).reshape(len(rows), -1)
        constraints = self.excess(constraints)
        self.seconds += float(np.nansum(floats([cells[-2] for cells in tails])))

        failures = [row for row, cells in enumerate(tails) if cells[-1]]
        for row in failures:
            reason, call = as_typed(tails[row][-1]), int(numbers[row, 0])
            if reason not in self.reasons and len(self.reasons) >= MOST_REASONS:
                reason = "other reasons"
            self.reasons[reason] += 1
            self.first_call[reason] = min(call, self.first_call.get(reason, call))
        numbers[failures, 1:] = np.nan
        self.failed.offer([rows[row] for row in failures])
        self.succeeded.offer([row for row, cells in zip(rows, tails, strict=True) if not cells[-1]])

        is_measured = ~np.isnan(constraints)
        self.violated += (constraints > 0).sum(axis=0)
        self.measured += is_measured.sum(axis=0)
        self.least = np.fmin(self.least, np.fmin.reduce(constraints, axis=0))
        self.early = np.vstack([self.early, constraints[is_measured.all(axis=1)][: EARLY_CALLS - len(self.early)]])
        violations = np.maximum(constraints, 0).sum(axis=1)
        nearest = int(np.where(np.isnan(violations), np.inf, violations).argmin())
        if violations[nearest] < self._least_violation:
            cells = rows[nearest]
            self.nearest = cells.split(",") if isinstance(cells, str) else cells
            self._least_violation = violations[nearest]
        return np.column_stack([numbers, violations])


def floats(cells: list[str]) -> Matrix:
    """An empty cell is NaN."""
    return np.array([cell or "nan" for cell in cells], float)
