"""The `autonsga` command. A subcommand imports what it needs only when it runs, so that each starts quickly."""

import os
import sys

from autonsga.errors import ObjectiveError, UserError


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # runs fill the cores, and its idle threads would spin
    import typer

    from autonsga.cli.app import app

    try:
        sys.exit(app(standalone_mode=False))
    except (UserError, ObjectiveError) as error:
        sys.exit(f"Error: {error}")
    except typer.TyperException as error:
        message = error.format_message()
        # A command without arguments answers with its help.
        sys.exit(message if message.startswith("Usage:") else f"Error: {' '.join(message.split())} See --help.")
    except BrokenPipeError:
        os._exit(1)
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{where}. Fix that, then repeat the command.")
    except MemoryError:
        sys.exit("Error: out of memory. Use a smaller population, or fewer workers.")
