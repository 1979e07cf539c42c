"""`auto`: the configuration for a run, from what is known before it. Each entry of its table is a race's winner."""

from functools import cache
from pathlib import Path
from typing import Any

from autonsga.files.flags import pairs
from autonsga.parameters.situation import BIT, CATEGORY, PERMUTATION, Situation

FOLDER = Path(__file__).parent.parent / "scenarios" / "auto"
POINTS = 100
# A run that ends by time may be of any length. The entries for this budget start fairly fast and do not get stuck.
UNKNOWN_BUDGET = 10_000
FIRST_POPULATION_SHARE = 1 / 3  # at most, of the budget


@cache
def table() -> list[dict[str, Any]]:
    import tomllib

    return tomllib.loads((FOLDER / "table.toml").read_text(encoding="utf-8"))["entry"]


@cache
def _flags_of(entry: str) -> dict[str, str]:
    words = (FOLDER / f"{entry}.txt").read_text(encoding="utf-8").split()
    return {flag.removeprefix("--"): value for flag, value in pairs(words)}


def _text(flags: dict[str, Any]) -> str:
    return " ".join(f"--{flag} {value}" for flag, value in flags.items())


def winners() -> list[str]:
    """The flags of every entry."""
    return [_text(_flags_of(entry)) for entry in dict.fromkeys(row["name"] for row in table())]


def _kind(situation: Situation) -> str:
    if PERMUTATION in situation.kinds:
        return "permutations"
    if situation.kinds == {BIT}:
        return "bits"
    return "mixed" if situation.kinds & {BIT, CATEGORY} else "numbers"


def entry_for(situation: Situation) -> str:
    """The first row whose every limit holds."""
    known = situation._asdict() | {"evaluations": situation.evaluations or UNKNOWN_BUDGET}
    return next(
        row["name"]
        for row in table()
        if row["kind"] == _kind(situation)
        and all(known[name] >= least for name, least in row.get("from", {}).items())
        and all(known[name] <= most for name, most in row.get("up_to", {}).items())
    )


def flags_for(situation: Situation) -> str:
    """The entry's flags, fitted to the budget and to the evaluations that can be made at once."""
    flags: dict[str, Any] = _flags_of(entry_for(situation)) | {"populationSize": POINTS}
    flags["repeatedDesigns"] = "allowed" if situation.noisy else "never"
    if situation.equalities:
        # Almost nothing is feasible by chance, so children are moved onto the equalities and near misses may breed.
        flags |= {"equalityRepair": "model", "constraintHandling": "secondPopulation"}
    if situation.evaluations:
        affordable = max(int(FIRST_POPULATION_SHARE * situation.evaluations), 2)
        for size in ("populationSizeWithArchive", "offspringPopulationSize"):
            flags[size] = min(int(flags[size]), affordable)
    if situation.at_once > 1:
        # Twice as many as there are workers, so that one slow call leaves none of them idle.
        flags["pendingEvaluations"] = 2 * situation.at_once
        flags["offspringPopulationSize"] = max(int(flags["offspringPopulationSize"]), situation.at_once)
    return _text(flags)
