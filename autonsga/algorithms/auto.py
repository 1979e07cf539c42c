"""`auto`: the configuration for a run, from what is known before it."""

from autonsga.parameters.situation import Situation


def flags_for(situation: Situation) -> str:
    """A preset or a string of flags."""
    return "robust" if situation.objectives == 2 else "robust-many"


def winners() -> list[str]:
    """The flags of every entry."""
    return ["robust", "robust-many"]
