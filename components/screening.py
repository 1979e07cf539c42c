"""Screenings may replace the `children` by better candidates, before any of them is evaluated."""

from autonsga.engine.state import Run
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Role

screening = Role("screening", writes=("children", "pool", "lineage"))
SCREENING = Choice("screening", screening, default="none", help="Whether a model chooses among many children")


@screening("none", space="paper")
def unscreened(run: Run, selection: Step, variation: Step) -> Step:
    """Evaluate every child."""
    return run.idle
