"""Archives see every evaluated child and keep the result of the run. They are never used for mating."""

from typing import Any, Protocol

import numpy as np

from autonsga.common import limits
from autonsga.components import truncation
from autonsga.components.bounded import BoundedArchive
from autonsga.components.hypervolume import by_contribution
from autonsga.components.population import LARGEST_OBJECTIVE
from autonsga.components.subset import REFERENCE, subset
from autonsga.components.unbounded import UnboundedArchive
from autonsga.components.workspace import Workspace
from autonsga.native.kernel import Matrix
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Component, Integer, Role

archive = Role("archive")
ARCHIVE = Choice("externalArchive", archive, default="crowdingDistanceArchive", help="What the archive keeps")
RESULT_SIZE = Integer(
    "populationSize",
    default=100,
    valid=(1, limits.POPULATION),
    help="The most points returned: the size of the population, or of the archive if there is one",
)


class Archive(Protocol):
    step: Step

    def contents(self) -> tuple[Matrix, Matrix]:
        """The fitness and the variables of the members, one in each row."""


class NoArchive:
    """The population is the result."""

    def __init__(self, run: Workspace) -> None:
        self.step = run.idle()
        self.population = run["objectives"], run["variables"]

    def contents(self) -> tuple[Matrix, Matrix]:
        return self.population


class PythonArchive:
    """Adapts an object that has `add(objectives, variables)` and `contents()`. It is given the feasible children."""

    def __init__(self, run: Workspace, given: Any) -> None:
        fitness, offspring = run["fitness"].T[run.population_size :], run["offspring"]

        def add(start: int, stop: int) -> None:
            feasible = fitness[:stop, 0] < LARGEST_OBJECTIVE
            given.add(fitness[:stop][feasible], offspring[:stop][feasible])

        self.step = run.callback(add)
        self.given, self.widths = given, (run.objective_count, run.variable_count)

    def contents(self) -> tuple[Matrix, Matrix]:
        objectives, variables = (np.asarray(part, float) for part in self.given.contents())
        return objectives.reshape(-1, self.widths[0]), variables.reshape(-1, self.widths[1])


@archive("crowdingDistanceArchive", space="paper", size=RESULT_SIZE)
def crowding_archive(run: Workspace, size: int) -> BoundedArchive:
    """When full, drop the most crowded point."""
    return BoundedArchive(run, size, truncation.at_once)


@archive("hypervolumeArchive", size=RESULT_SIZE)
def hypervolume_archive(run: Workspace, size: int) -> BoundedArchive:
    """When full, drop the point that contributes the least hypervolume (Knowles et al., 2003)."""
    return BoundedArchive(run, size, lambda run, rows, **store: by_contribution(run, rows, REFERENCE, **store))


@archive(
    "unboundedArchive",
    size=RESULT_SIZE,
    selection=Choice("subsetSelection", subset, default="hypervolume", help="Which of the points are returned"),
)
def unbounded_archive(run: Workspace, size: int, selection: Component) -> UnboundedArchive:
    """Keep every non-dominated point, and choose among them at the end."""
    return UnboundedArchive(run, size, selection)
