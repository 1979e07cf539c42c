"""The part of a run's front that the page holds for its views."""

import csv
from pathlib import Path
from typing import Any

import numpy as np

from autonsga.common.choosing import knee_places, scaled
from autonsga.files.csv_text import as_typed
from autonsga.native.kernel import Matrix, Vector
from autonsga.solving.report.calls import Calls, floats

MOST_DESIGNS, FEWEST_DESIGNS, MOST_CELLS, MOST_OTHERS = 2000, 50, 100_000, 1500


class Front:
    """front.csv has the objectives, the variables, the constraints and the side outputs, in that order."""

    def __init__(self, path: Path, signs: Vector, variables: int, constraints: int) -> None:
        self.path, self.signs = path, signs
        first = len(signs) + variables
        with path.open(encoding="utf-8", newline="") as file:
            rows = csv.reader(file)
            self.header = next(rows)
            numbers = [floats(row[: len(signs)] + row[first : first + constraints]) for row in rows]
        table = np.array(numbers).reshape(len(numbers), len(signs) + constraints)
        self.objectives: Matrix = table[:, : len(signs)]
        self.constraints: Matrix = table[:, len(signs) :]
        self.roles = np.repeat(
            ["objective", "variable", "constraint", "output"],
            [len(signs), variables, constraints, len(self.header) - first - constraints],
        ).tolist()

    def __len__(self) -> int:
        return len(self.objectives)

    def for_page(self, calls: Calls) -> dict[str, Any]:
        """A large front is thinned. It keeps its knee and its ends, and drops variables only if it must."""
        places = list(range(len(self.header)))
        if len(places) * min(len(self), FEWEST_DESIGNS) > MOST_CELLS:
            places = [place for place in places if self.roles[place] != "variable"]
        points = self.objectives * self.signs
        merits = knee_places(scaled(points))
        room = min(len(points), MOST_DESIGNS, max(FEWEST_DESIGNS, MOST_CELLS // len(places)))
        spread = np.argsort(points[:, 0], kind="stable")[np.linspace(0, len(points) - 1, room).round().astype(int)]
        kept = {
            int(merits.argmin()),
            *spread.tolist(),
            *points.argmin(axis=0).tolist(),
            *points.argmax(axis=0).tolist(),
        }
        with self.path.open(encoding="utf-8", newline="") as file:
            rows = [row for number, row in enumerate(csv.reader(file), -1) if number in kept]
        return {
            "numbers": [row + 1 for row in sorted(kept)],
            "places": merits[sorted(kept)].tolist(),
            "columns": [self._column(place, [row[place] for row in rows]) for place in places],
            "others": _others(calls),
        }

    def _column(self, place: int, cells: list[str]) -> dict[str, Any]:
        """The cells are as in the file, so that the page's CSV is as exact and as safe in a spreadsheet."""
        heading = self.header[place]
        column: dict[str, Any] = {"name": as_typed(heading), "heading": heading, "role": self.roles[place]}
        column |= {"cells": cells, "maximize": bool(place < len(self.signs) and self.signs[place] < 0)}
        try:
            floats(cells)
        except ValueError:
            column["labels"] = [[cell, as_typed(cell)] for cell in sorted(set(cells))]
        return column


def _others(calls: Calls) -> list[list[float]]:
    """The objectives of some feasible calls, for the background. Their digits need only place a dot."""
    rows = np.flatnonzero(calls.is_feasible)
    points = calls.objectives[rows[:: len(rows) // MOST_OTHERS + 1]]
    return [[float(f"{value:.7g}") for value in column] for column in points.T]
