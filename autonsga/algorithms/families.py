"""The root of the tree of parameters: how flags assemble the template."""

from typing import Any

from autonsga.common import limits
from autonsga.common.errors import UserError
from autonsga.components import swarm as smpso
from autonsga.components.archive import ARCHIVE, RESULT_SIZE, crowding_archive
from autonsga.components.constraints import CONSTRAINT_HANDLING, CONSTRAINT_SCALING
from autonsga.components.discrete import DISCRETE_VARIATION
from autonsga.components.initialisation import INITIALISATION
from autonsga.components.mating import MATING
from autonsga.components.mutation import MUTATION
from autonsga.components.novelty import NOVELTY
from autonsga.components.replacement import REPLACEMENT
from autonsga.components.schedule import SCHEDULE
from autonsga.components.screening import SCREENING
from autonsga.components.selection import SELECTION
from autonsga.components.variation import VARIATION
from autonsga.parameters.declaration import Choice, Component, Integer, Levels, Parameter, Real, Role

algorithm, result, offspring = Role("algorithm"), Role("result"), Role("offspring size")
ALGORITHM = Choice("algorithm", algorithm, default="NSGAII", help="The kind of algorithm")
SIZES = (1, limits.POPULATION)
# The parameters of every family.
COMMON: dict[str, Parameter] = {
    "discrete_variation": DISCRETE_VARIATION,
    "novelty": NOVELTY,
    "constraint_scaling": CONSTRAINT_SCALING,
    "constraint_handling": CONSTRAINT_HANDLING,
    "pending": Integer(
        "pendingEvaluations",
        default=0,
        valid=(0, limits.POPULATION),
        help="Children out for evaluation at once. With 0 it is one generation",
    ),
}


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
    **COMMON,
)
def nsga2(result: Component, offspring: Component, **components: Component) -> dict[str, Any]:
    """Selection, variation and replacement: NSGA-II and its relatives."""
    kept = result.function(**result.settings)
    return {"offspring_size": offspring.function(kept["population_size"], **offspring.settings), **kept, **components}


@algorithm("auto", space="none")
def automatic() -> dict[str, Any]:
    """Whatever irace chose in advance for runs of this size and budget. Other flags change that choice."""
    raise UserError("`auto` depends on the run. Use autonsga.run, or Configuration.for_run(problem.situation(budget)).")


@algorithm(
    "SMPSO",
    space="none",
    swarm=Integer("swarmSize", default=100, valid=SIZES, help="The number of particles"),
    size=RESULT_SIZE,
    initialisation=INITIALISATION,
    **MUTATION,
)
def particle_swarm(swarm: int, size: int, initialisation: Component, **mutation: Component) -> dict[str, Any]:
    """A speed-constrained particle swarm, whose leaders are a crowding archive (Nebro et al., 2009)."""
    return {
        "population_size": swarm,
        "initialisation": initialisation,
        "selection": smpso.no_selection,
        "variation": Component(VARIATION.role, smpso.flight, mutation),
        "replacement": smpso.personal_best,
        "archive": crowding_archive(size=size),
    }
