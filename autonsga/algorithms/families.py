"""The whole tree of parameters. Importing this declares every family, so take `ALGORITHM` from here."""

from typing import Any

from autonsga.algorithms import evolutionary, swarms  # noqa: F401
from autonsga.algorithms.root import ALGORITHM as ALGORITHM
from autonsga.algorithms.root import algorithm
from autonsga.common.errors import UserError


@algorithm("auto", space="none")
def automatic() -> dict[str, Any]:
    """Whatever irace chose in advance for runs of this size and budget. Other flags change that choice."""
    raise UserError("`auto` depends on the run. Use autonsga.run, or Configuration.for_run(problem.situation(budget)).")
