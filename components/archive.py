"""Archives see every evaluated child and keep the result of the run."""

from functools import partial
from typing import Any, Protocol

import numpy as np

from autonsga.common import limits
from autonsga.common.errors import UserError
from autonsga.components._archives.bounded import BoundedArchive
from autonsga.components._archives.unbounded import UnboundedArchive
from autonsga.components._geometry import truncation
from autonsga.components._geometry.exclusive import REFERENCE
from autonsga.components._geometry.hypervolume import by_contribution, contributions
from autonsga.components._geometry.spread import spread_deviation
from autonsga.components.subset import subset
from autonsga.engine.solutions import Solutions
from autonsga.engine.state import Run
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Component, Integer, Role

archive = Role("archive", reads=("children",))
ARCHIVE = Choice("externalArchive", archive, default="crowdingDistanceArchive", help="What the archive keeps")
RESULT_SIZE = Integer(
    "populationSize",
    default=100,
    valid=(1, limits.POPULATION),
    help="The most points returned: the size of the population, or of the archive if there is one",
)


class Archive(Protocol):
    step: Step

    def contents(self) -> Solutions:
        """The feasible members."""


class NoArchive:
    """The population is the result."""

    def __init__(self, run: Run) -> None:
        self.step, self.run = run.idle, run

    def contents(self) -> Solutions:
        run = self.run
        return Solutions(run.true_objectives, run.variables, run.constraints).rows(run.violation == 0)


class PythonArchive:
    """Adapts an object that has `add(objectives, variables)` and `contents()`. It is given the feasible children."""

    def __init__(self, run: Run, given: Any) -> None:
        def add(start: int, stop: int) -> None:
            feasible = run.child_violation[:stop] == 0
            given.add(run.child_objectives[:stop][feasible], run.children[:stop][feasible])

        self.step, self.run, self.given = run.callback(add), run, given

    def contents(self) -> Solutions:
        run = self.run
        try:
            objectives, genes = (np.asarray(part, float) for part in self.given.contents())
            objectives = objectives.reshape(-1, run.objective_count)
            genes = genes.reshape(len(objectives), run.variable_count)
        except (TypeError, ValueError):
            raise UserError("an archive's contents() must return its objectives and its variables.") from None
        if not (np.isfinite(objectives).all() and ((genes >= run.lower) & (genes <= run.upper)).all()):
            raise UserError("an archive's contents() must return only points that it was given.")
        return Solutions(objectives, genes, np.full((len(genes), run.constraint_count), np.nan))


def in_python(run: Run, given: Any) -> PythonArchive:
    return PythonArchive(run, given)


def adopt(given: Any) -> Component:
    """The component for a declared archive, for an object with `add` and `contents`, or for none."""
    if given is None:
        return Component(archive, lambda run: NoArchive(run), {})
    if hasattr(given, "add"):
        return Component(archive, in_python, {"given": given})
    return archive.adopt(given)


@archive("crowdingDistanceArchive", space="paper", size=RESULT_SIZE)
def crowding_archive(run: Run, size: int, name: str = "archive") -> BoundedArchive:
    """When full, drop the most crowded point."""
    return BoundedArchive(run, size, truncation.at_once, name)


@archive("hypervolumeArchive", size=RESULT_SIZE)
def hypervolume_archive(run: Run, size: int, name: str = "archive") -> BoundedArchive:
    """When full, drop the point that contributes the least hypervolume (Knowles et al., 2003)."""
    cut = partial(by_contribution, reference=REFERENCE, is_offered=True)
    return BoundedArchive(run, size, cut, name, partial(contributions, reference=REFERENCE))


@archive("spatialSpreadDeviationArchive", space="full", size=RESULT_SIZE)
def spread_archive(run: Run, size: int, name: str = "archive") -> BoundedArchive:
    """When full, drop the point of greatest spatial spread deviation (Santiago et al., 2019)."""
    return BoundedArchive(run, size, truncation.at_once, name, spread_deviation)


@archive(
    "unboundedArchive",
    size=RESULT_SIZE,
    selection=Choice("subsetSelection", subset, default="hypervolume", help="Which of the points are returned"),
)
def unbounded_archive(run: Run, size: int, selection: Component) -> UnboundedArchive:
    """Keep every non-dominated point, and choose among them at the end."""
    return UnboundedArchive(run, size, selection)
