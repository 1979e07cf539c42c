"""Errors that are the user's to fix, and so are shown without our traceback."""

from collections.abc import Collection, Iterable


class UserError(ValueError):
    """Bad input. The message names the cause and the remedy."""


class ObjectiveError(Exception):
    """The user's code raised. The message holds their traceback and the input that caused it."""

    @classmethod
    def caused_by(cls, error: BaseException, headline: str) -> "ObjectiveError":
        import traceback

        # The first frame is our call into their code.
        theirs = error.__traceback__.tb_next if error.__traceback__ else None
        return cls(f"{headline}\n{''.join(traceback.format_exception(type(error), error, theirs)).rstrip()}")


def unknown(kind: str, name: str, known: Iterable[str], otherwise: str = "") -> UserError:
    """The error for a name that is not among `known`, with the nearest one or else the remedy."""
    from difflib import get_close_matches

    spelling = {option.lower(): option for option in known}
    if close := get_close_matches(name.lower(), spelling, n=1, cutoff=0.7):
        return UserError(f"unknown {kind} '{name}'. Did you mean '{spelling[close[0]]}'?")
    return UserError(f"unknown {kind} '{name}'. {otherwise or 'Choose from ' + ', '.join(spelling.values())}.")


def refuse_unknown(kind: str, names: Iterable[str], known: Collection[str], otherwise: str = "") -> None:
    for name in names:
        if name not in known:
            raise unknown(kind, name, known, otherwise)


def find(kind: str, name: str, known: Iterable[str], otherwise: str = "") -> str:
    """The member of `known` that is `name`, or else that is `name` in another letter case."""
    options = list(known)
    if name in options:
        return name
    for option in options:
        if option.lower() == name.lower():
            return option
    raise unknown(kind, name, options, otherwise)
