"""How flags assemble NSGA-II and its relatives."""

from typing import Any

from autonsga.algorithms.root import COMMON, SIZES, algorithm
from autonsga.common import limits
from autonsga.components import adaptive  # noqa: F401  (it declares variations)
from autonsga.components.archive import ARCHIVE, RESULT_SIZE, unbounded_archive
from autonsga.components.exploration import EXPLORATION
from autonsga.components.initialisation import INITIALISATION
from autonsga.components.mating import MATING
from autonsga.components.replacement import REPLACEMENT
from autonsga.components.schedule import SCHEDULE
from autonsga.components.screening import SCREENING
from autonsga.components.selection import SELECTION
from autonsga.components.variation import VARIATION
from autonsga.parameters.declaration import Choice, Component, Integer, Levels, Real, Role

result, offspring = Role("result"), Role("offspring size")


@result(
    "externalArchive",
    space="paper",
    size=Integer(
        "populationSizeWithArchive",
        default=100,
        tune=(10, 400),
        log=True,
        paper=Levels(10, 20, 50, 100, 200, 400),
        valid=SIZES,
        help="The size of the population beside an archive",
    ),
    archive=ARCHIVE,
    schedule=SCHEDULE,
)
def external_archive(size: int, **components: Component) -> dict[str, Any]:
    """Return the contents of an archive."""
    return {"population_size": size, **components}


@result("population", space="paper", size=RESULT_SIZE)
def population(size: int) -> dict[str, Any]:
    """Return the last population."""
    return {"population_size": size}


# A flag takes the same values in every family, and these two are the swarm's.
@result("leaderArchive", space="none", size=RESULT_SIZE)
def leaders(size: int) -> dict[str, Any]:
    """Without a swarm, the same as `population`."""
    return {"population_size": size}


@result("unboundedArchive", space="none", **unbounded_archive.parameters)
def unbounded(**settings: Any) -> dict[str, Any]:
    """Return a choice of all non-dominated points, from a population of as many members as are returned."""
    return {"population_size": settings["size"], "archive": unbounded_archive(**settings)}


@offspring(
    "absolute",
    space="paper",
    size=Integer(
        "offspringPopulationSize",
        default=100,
        tune=(1, 400),
        log=True,
        paper=Levels(1, 5, 10, 20, 50, 100, 200, 400),
        valid=SIZES,
        help="Children in a generation",
    ),
)
def absolute_offspring(population_size: int, size: int) -> int:
    """A number of children."""
    return size


@offspring(
    "relative",
    space="none",
    share=Real("offspringFraction", default=1.0, valid=(0, limits.POPULATION), help="Children for each parent"),
)
def relative_offspring(population_size: int, share: float) -> int:
    """A share of the population's size, and at least one child."""
    return max(1, int(share * population_size + 0.5))


@algorithm(
    "NSGAII",
    space="paper",
    result=Choice("algorithmResult", result, default="population", help="What the run returns"),
    offspring=Choice("offspringRule", offspring, default="relative", implied=True, help="How their number is given"),
    initialisation=INITIALISATION,
    variation=VARIATION,
    selection=SELECTION,
    replacement=REPLACEMENT,
    mating=MATING,
    screening=SCREENING,
    exploration=EXPLORATION,
    **COMMON,
)
def nsga2(result: Component, offspring: Component, **components: Component) -> dict[str, Any]:
    """Selection, variation and replacement: NSGA-II and its relatives."""
    kept = result.function(**result.settings)
    return {"offspring_size": offspring.function(kept["population_size"], **offspring.settings), **kept, **components}
