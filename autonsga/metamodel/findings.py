"""What a study of metamodels found."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from autonsga.common.naming import listed
from autonsga.metamodel.expectation import RESPONSES
from autonsga.metamodel.ranking import Standing, agreement_with_paper, mean_ranks, standing
from autonsga.native.kernel import Matrix, Vector
from autonsga.tuning.tuners.metamodel.scoring import shown_sign
from autonsga.tuning.tuners.metamodel.space import Point

MEASURES = ("error", "seconds")
FEWEST_TELLING_DESIGNS = 5


class Layout(NamedTuple):
    """The sizes of Algorithm 1."""

    sizes: tuple[int, ...]  # of the training sets
    test_size: int
    designs: int
    runs: int  # of each point
    holdouts: int
    scaled: bool


class TestedOptimum(NamedTuple):
    """A model's optimum, with what it promised and what it and the default gave on fresh seeds."""

    problem: str
    response: str
    model: str
    point: Point
    predicted: float
    measured: float
    default: float


@dataclass(repr=False)
class Study:
    """`values[measure][response, problem, size, model, design]` is a mean over the hold-outs, or NaN without a fit.

    The measures are "error" (NRMS) and "seconds" (of training), and the responses are IGD and the hypervolume.
    """

    layout: Layout
    problems: list[str]
    parameters: list[str]
    models: list[str]
    responses: list[Matrix]  # for each problem, a row of IGD and hypervolume for each sample
    values: dict[str, NDArray[np.float64]]
    optima: list[TestedOptimum] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    @property
    def instances(self) -> list[tuple[str, int]]:
        return [(problem, size) for problem in self.problems for size in self.layout.sizes]

    @cached_property
    def standings(self) -> dict[tuple[str, str], list[Standing]]:
        """For each measure and response, those of the instances."""
        return {
            (measure, response): list(map(standing, own.reshape(-1, *own.shape[2:])))
            for measure in MEASURES
            for response, own in zip(RESPONSES, self.values[measure], strict=True)
        }

    @cached_property
    def ranks(self) -> Vector:
        """Each model's mean rank by median error, over the instances and both responses."""
        return mean_ranks(np.array([one.medians for name in RESPONSES for one in self.standings["error", name]]))

    @property
    def ranking(self) -> list[str]:
        """The models, the most accurate first."""
        return [self.models[place] for place in np.argsort(self.ranks, kind="stable")]

    @property
    def correlation(self) -> float | None:
        """Spearman's, between this ranking and the paper's."""
        return agreement_with_paper(self.models, self.ranks)

    @property
    def verdict(self) -> list[str]:
        """The headline first."""
        layout, (first, *others) = self.layout, self.ranking
        said = [f"{first} predicts best, followed by {listed(others[:2])}." if others else f"Only {first} was fitted."]
        if self.correlation is not None:
            said.append(f"The ranking has a rank correlation of {self.correlation:.2f} with the paper's.")
        if self.optima:
            wins = sum(shown_sign(one.response) * (one.measured - one.default) < 0 for one in self.optima)
            said.append(f"Run on fresh seeds, {wins} of the {len(self.optima)} predicted optima beat the default.")
        said.append(
            f"Designs for each problem and sample size: {layout.designs}. Seeds a point: {layout.runs}. "
            f"Hold-outs of {layout.test_size} points: {layout.holdouts}. "
            f"The inputs are {'scaled' if layout.scaled else 'raw'}."
        )
        if layout.designs < FEWEST_TELLING_DESIGNS:
            said.append("With so few designs the tests tell few models apart, so trust the ranking over the scores.")
        return said

    def __repr__(self) -> str:
        return "\n".join([*self.verdict, *self.remarks])
