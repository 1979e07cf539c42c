"""What autonsga has, as tables for the terminal and the docs. All of it follows from the declarations."""

from collections.abc import Callable
from typing import NamedTuple

from autonsga.algorithms.configuration import presets
from autonsga.algorithms.families import ALGORITHM
from autonsga.files.table import Table
from autonsga.parameters.declaration import Choice, Levels, Parameter, walk
from autonsga.problems.names import LISTING_HEADER, LISTING_NOTE, listing


class FlagRow(NamedTuple):
    flag: str
    meaning: str
    values: str
    default: str
    tuned: str


def _parameters() -> list[Parameter]:
    return list(dict.fromkeys(walk(ALGORITHM)))


def flag_rows() -> list[FlagRow]:
    rows = []
    for parameter in _parameters():
        tuned = ""
        if not isinstance(parameter, Choice) and parameter.tune:
            tuned = (", " if isinstance(parameter.tune, Levels) else " to ").join(map(str, parameter.tune))
            if parameter.log:
                tuned += ", log"
        rows.append(FlagRow(f"--{parameter.flag}", parameter.help, parameter.accepts(), str(parameter.default), tuned))
    return rows


def components() -> list[Table]:
    choices = [parameter for parameter in _parameters() if isinstance(parameter, Choice)]
    rows = [
        [role.name, one.name, one.summary, " ".join(f"--{child.flag}" for child in one.parameters.values()), one.space]
        for role in dict.fromkeys(choice.role for choice in choices)
        for one in role.declarations.values()
    ]
    return [
        Table("Components", ["Role", "Name", "What it does", "Its flags", "Smallest space"], rows),
        Table("Flags", ["Flag", "Meaning", "Values", "Default", "Range in the extended space"], flag_rows()),
    ]


def problems() -> list[Table]:
    return [Table("Problems", LISTING_HEADER, listing(), LISTING_NOTE)]


def _described(title: str, texts: dict[str, str]) -> list[Table]:
    return [
        Table(
            title,
            ["Name", "What it is"],
            [[name, text.partition("\n")[0].lstrip("# ")] for name, text in texts.items()],
        )
    ]


def scenarios() -> list[Table]:
    from autonsga.tuning.scenario import shipped

    return _described("Scenarios", {name: path.read_text(encoding="utf-8") for name, path in shipped().items()})


LISTS: dict[str, Callable[[], list[Table]]] = {
    "problems": problems,
    "presets": lambda: _described("Presets", presets()),
    "components": components,
    "scenarios": scenarios,
}


def manual() -> str:
    """docs/parameters.md"""
    introduction = (
        "# Parameters\n\n"
        "`make docs` generates this page from the components' declarations, as `autonsga list` does.\n"
        "A flag counts only while its component is selected. `--offspringRule` and `--mutationRate`\n"
        "need not be given: the flag that holds the value selects them.\n"
    )
    tables = [table for kind in ("presets", "components", "scenarios", "problems") for table in LISTS[kind]()]
    return "\n".join([introduction, *(table.markdown() for table in tables)])


if __name__ == "__main__":
    print(manual(), end="")
