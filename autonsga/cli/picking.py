"""`autonsga pick`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from autonsga.common.errors import UserError
from autonsga.common.naming import listed
from autonsga.common.system import notify


def pick(
    source: Annotated[Path, Argument(metavar="DIR_OR_FRONT", help="A run's folder, or a file with a front.")],
    weights: Annotated[
        str | None, Option(metavar="A,B,...", help="How much each objective matters, as 1,2 or as cost=1,mass=2.")
    ] = None,
    at_most: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="A limit on any column of numbers. Repeatable.")
    ] = None,
    at_least: Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="Likewise, from below.")] = None,
    objective: Annotated[
        list[str] | None, Option(metavar="NAME", help="An objective's column, in another tool's file. Repeatable.")
    ] = None,
    maximize: Annotated[
        list[str] | None, Option(metavar="NAME", help="A maximised objective, in another tool's file. Repeatable.")
    ] = None,
    as_csv: Annotated[bool, Option("--csv", help="Print a header and a row, which `run --start` takes.")] = False,
) -> None:
    """Choose one design from a front: the knee, or the best for weights and limits."""
    from autonsga.common.choosing import choose
    from autonsga.files.csv_text import csv_text
    from autonsga.solving.picking import read_designs

    most, least = _limits("--at-most", at_most or [], 1), _limits("--at-least", at_least or [], -1)
    importance = None if weights is None else _weights(weights)
    designs = read_designs(source, objective or [], maximize or [])
    row = choose(designs.columns, designs.objectives, designs.maximize, importance, most, least)
    senses = zip(designs.objectives, designs.maximize, strict=True)
    aims = listed([f"{'high' if is_maximised else 'low'} {name}" for name, is_maximised in senses])
    rule = "the knee" if weights is None else f"the best for the weights {weights}"
    count = len(designs.columns[designs.objectives[0]])
    notify(f"Design {row + 1} of {count} is {rule}{' within the limits' if most or least else ''}, for {aims}.")
    cells = {name: column[row] for name, column in designs.columns.items()}
    if as_csv:
        print(csv_text([list(cells), [_as_cell(cell) for cell in cells.values()]]), end="")
        return
    width = min(max(map(len, cells)), 30)
    for name, cell in cells.items():
        print(f"{name:{width}} = {cell}")


def _as_cell(text: str) -> float | str:
    """A negative number is no formula, and so must not be written as text."""
    try:
        return text if not text.startswith("-") else int(text) if text[1:].isdigit() else float(text)
    except ValueError:
        return text


def _number(option: str, text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise UserError(f"'{text}' in {option} is not a number. Write numbers as 1200 or 0.5.") from None


def _pair(option: str, text: str) -> tuple[str, float]:
    name, _, value = text.rpartition("=")
    if not name.strip():
        raise UserError(f"'{text}' in {option} names no column. Write it as {option} cost=10.")
    return name.strip(), _number(option, value)


def _limits(option: str, texts: list[str], sign: int) -> dict[str, float]:
    """Of two limits on one column, the tighter holds."""
    pairs = [_pair(option, text) for text in texts]
    return dict(sorted(pairs, key=lambda pair: -sign * pair[1]))


def _weights(text: str) -> list[float] | dict[str, float]:
    if "=" in text:
        return dict(_pair("--weights", part) for part in text.split(","))
    return [_number("--weights", part) for part in text.split(",")]
