"""Novelties may replace `children` that repeat a design. They return how many are left: fewer ends the run."""

from autonsga.engine.state import Run, pass_through
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Role

novelty = Role("novelty", writes=("children",))
NOVELTY = Choice("repeatedDesigns", novelty, default="allowed", help="Whether a design may be evaluated twice")


@novelty("allowed", space="paper")
def allowed(run: Run, selection: Step, variation: Step) -> Step:
    """Evaluate every child."""
    repair = run.problem.repair_step(run.worktable())
    return run.idle if repair is None else run.sequence([repair, run.kernel(pass_through)])
