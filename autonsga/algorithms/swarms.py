"""How flags assemble particle swarms. They are those of jMetal's MOPSO."""

from typing import Any

from autonsga.algorithms.root import COMMON, SIZES, algorithm
from autonsga.components import swarm, velocity
from autonsga.components.archive import ARCHIVE, RESULT_SIZE, archive, crowding_archive, unbounded_archive
from autonsga.components.initialisation import INITIALISATION
from autonsga.components.mutation import MUTATION
from autonsga.components.replacement import replacement
from autonsga.components.variation import variation
from autonsga.parameters.declaration import Choice, Component, Integer, Role
from autonsga.parameters.situation import ORDERED, REAL, Situation

SWARM_SIZE = Integer("swarmSize", default=100, full=(10, 200), valid=SIZES, help="The number of particles")
FLIGHT = {
    "velocity_initialisation": velocity.VELOCITY_INITIALISATION,
    "perturbation": swarm.PERTURBATION,
    "inertia": velocity.INERTIA,
    "velocity_update": velocity.VELOCITY_UPDATE,
    "leader_selection": swarm.LEADER_SELECTION,
    "position_update": swarm.POSITION_UPDATE,
}
LEAST_EVALUATIONS = 1000  # with fewer, a swarm has hardly begun to gather

result = Role("swarm's result")


@result("leaderArchive", space="full")
def leaders() -> None:
    """Return the leaders."""


@result("unboundedArchive", space="full", **unbounded_archive.parameters)
def unbounded(**settings: Any) -> Component:
    """Return a choice of all non-dominated points."""
    return unbounded_archive(**settings)


# A flag takes the same values in every family, and these two are NSGA-II's.
@result("externalArchive", space="none", archive=ARCHIVE)
def external_archive(archive: Component) -> Component:
    """Return the contents of another archive than the leaders'."""
    return archive


@result("population", space="none")
def population() -> None:
    """In a swarm, the same as `leaderArchive`."""


def _only_way(flag: str, step: str, summary: str) -> Choice:
    """A flag of jMetal's for a step that there is only one way to take."""

    def way() -> None:
        pass

    role, way.__doc__ = Role(step), summary
    name = f"default{flag[0].upper()}{flag[1:]}"
    role(name, space="full")(way)
    return Choice(flag, role, default=name, help=f"The {step}")


def _can_pay(situation: Situation) -> bool:
    is_long = situation.evaluations is None or situation.evaluations >= LEAST_EVALUATIONS
    return is_long and situation.kinds <= {REAL, ORDERED}


def _swarm(
    size: int, leaders: Component, returned: Component | None, best_update: Component, **parts: Any
) -> dict[str, Any]:
    """The template's arguments. Unless another archive is `returned`, the leaders are."""
    flight = {name: parts.pop(name) for name in FLIGHT} | {"leaders": leaders if returned else None}
    return {
        "population_size": size,
        "selection": swarm.in_turn,
        "variation": Component(variation, swarm.flight, flight),
        "replacement": Component(replacement, best_update.function, best_update.settings),
        "archive": returned or Component(archive, leaders.function, leaders.settings),
        **parts,
    }


@algorithm(
    "SMPSO", space="none", size=SWARM_SIZE, kept=RESULT_SIZE, initialisation=INITIALISATION, **MUTATION, **COMMON
)
def speed_constrained_swarm(size: int, kept: int, **parts: Any) -> dict[str, Any]:
    """A speed-constrained swarm, whose leaders are a crowding archive: MOPSO's defaults (Nebro et al., 2009)."""
    flight = {name: choice.role.adopt(choice.default) for name, choice in FLIGHT.items()}
    flight["perturbation"] = swarm.mutate_some(**{name: parts.pop(name) for name in MUTATION})
    return _swarm(size, crowding_archive(size=kept), None, swarm.unless_dominated(), **flight, **parts)


@algorithm(
    "MOPSO",
    space="full",
    suits=_can_pay,
    size=SWARM_SIZE,
    leaders=swarm.LEADER_ARCHIVE,
    returned=Choice("algorithmResult", result, default="leaderArchive", help="What a swarm returns"),
    initialisation=Choice("swarmInitialization", INITIALISATION.role, default="random", help="The first positions"),
    **FLIGHT,
    best_update=swarm.BEST_UPDATE,
    first_bests=_only_way("localBestInitialization", "first personal best", "A particle's first position."),
    first_leaders=_only_way("globalBestInitialization", "first leaders", "Offer the first positions to the archive."),
    leader_update=_only_way("globalBestUpdate", "leader update", "Offer each new position to the archive."),
    **COMMON,
)
def particle_swarm(
    returned: Component, first_bests: Component, first_leaders: Component, leader_update: Component, **parts: Any
) -> dict[str, Any]:
    """Particles fly towards their own best and a leader from an archive: SMPSO, OMOPSO and their relatives."""
    return _swarm(returned=returned.function(**returned.settings), **parts)
