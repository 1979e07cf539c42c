"""The designs that `autonsga pick` chooses from: a run's folder, or any file with a front."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from autonsga.common.errors import UserError, find
from autonsga.common.naming import numbered
from autonsga.common.system import notify
from autonsga.files.front_reader import read_front


class Designs(NamedTuple):
    columns: dict[str, list[str]]  # the objectives first. Numbers have a decimal point
    objectives: list[str]
    maximize: list[bool]


def read_designs(source: Path, objectives: Sequence[str] = (), maximize: Sequence[str] = ()) -> Designs:
    """`objectives` and `maximize` are for files that do not say these themselves."""
    path = source / "front.csv" if source.is_dir() else source
    if source.is_dir() and not path.exists():
        raise UserError(f"{source} has no front.csv. Give the folder of `autonsga run --out`, or a file with a front.")
    front = read_front(path, "front", objectives, insist=bool(objectives), pool=True)
    for remark in front.remarks:
        notify(remark)
    points, sheet = front.points, front.sheet
    names = front.names or numbered("f", points.shape[1])
    columns: dict[str, list[str]] = {}

    def add(name: str, cells: list[str]) -> str:
        while name in columns:
            name += "'"
        columns[name] = cells
        return name

    names = [add(name, list(map(repr, values))) for name, values in zip(names, points.T.tolist(), strict=True)]
    if sheet and sheet.rows:
        for place in range(len(sheet.rows[0])):
            if place not in front.columns and any(cells := sheet.values(place)):
                name = sheet.header[place] if sheet.header else ""
                add(name or f"column{place + 1}", [cells[row] for row in front.rows])
    places = {name: place for known in (numbered("", len(names)), names) for place, name in enumerate(known)}
    maximised = {places[find("objective", name, places)] for name in maximize}
    return Designs(columns, names, [noted or place in maximised for place, noted in enumerate(front.maximize)])
