"""The `autonsga` command. A subcommand imports what it needs only when it runs, so that each starts quickly."""

import os
import sys
from typing import TextIO

from autonsga.common.errors import ObjectiveError, UserError


def reserve_stdout() -> TextIO:
    """A stream for the result alone. Whatever the user's code prints from now on goes to standard error."""
    output = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    return output


def _dispatch() -> None:
    import typer

    from autonsga.cli.app import app_for

    try:
        sys.exit(app_for(sys.argv[1:])(standalone_mode=False))
    except typer.TyperException as error:
        message = error.format_message()
        # A command without arguments answers with its help.
        sys.exit(message if message.startswith("Usage:") else f"Error: {' '.join(message.split())} See --help.")


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # runs fill the cores, and its idle threads would spin
    try:
        _dispatch()
    except (UserError, ObjectiveError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        os._exit(1)
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{where}. Fix that, then repeat the command.")
    except MemoryError:
        sys.exit("Error: out of memory. Use a smaller population, or fewer workers.")
