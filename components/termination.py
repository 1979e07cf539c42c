"""Terminations return how many more evaluations the run may make, and keep its progress up to date."""

from autonsga.common import limits
from autonsga.components.population import EVALUATIONS, PROGRESS, SECONDS
from autonsga.native.kernel import Counts, Vector, kernel
from autonsga.parameters.declaration import Integer, Real, Role

termination = Role("termination")
DEFAULT_EVALUATIONS = 25_000


@termination(
    "evaluations",
    space="none",
    budget=Integer("evaluations", default=DEFAULT_EVALUATIONS, valid=(1, limits.EVALUATIONS)),
)
@kernel
def by_evaluations(budget: int, tally: Counts, gauges: Vector) -> int:
    """Stop after exactly this many evaluations, the first population included."""
    gauges[PROGRESS] = tally[EVALUATIONS] / budget
    return budget - tally[EVALUATIONS]


@termination("time", space="none", seconds=Real("seconds", default=1.0, valid=(0.001, 1e9)))
@kernel
def by_time(seconds: float, gauges: Vector) -> int:
    """Stop after this time. The template reads the clock about every 20 milliseconds."""
    gauges[PROGRESS] = gauges[SECONDS] / seconds
    return 1 << 62 if gauges[PROGRESS] < 1.0 else 0
