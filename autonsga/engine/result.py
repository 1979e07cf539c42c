"""What a run returns."""

from typing import NamedTuple

from autonsga.native.kernel import Matrix


class Result(NamedTuple):
    """The feasible, distinct, non-dominated points of a run, in the user's signs and sorted on the first objective."""

    objectives: Matrix
    variables: Matrix
    evaluations: int
    failures: int
    """How many evaluations gave NaN or infinity."""
    least_violation: float
    """0 if any point was feasible, and infinite if every evaluation failed."""

    def remarks(self) -> list[str]:
        """What the user should know about a run that did not go well."""
        remarks = []
        if self.failures:
            remarks.append(
                f"{self.failures:,} of {self.evaluations:,} evaluations gave NaN or infinity and ranked last."
            )
        if self.least_violation > 0 and self.failures < self.evaluations:
            remarks.append(
                f"No feasible point was found. The least constraint violation was {self.least_violation:.6g}."
            )
        return remarks
