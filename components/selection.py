"""Selections fill `pool` with the rows of the parents. Neighbours in the pool are mated."""

import numpy as np

from autonsga.common import limits
from autonsga.components._geometry.neighborhood import NEIGHBORHOOD_SIZE, among_neighbors, in_turns
from autonsga.engine.population import dominates
from autonsga.engine.python import PythonCall, whole_numbers
from autonsga.engine.state import Run
from autonsga.native.kernel import IndexMatrix, Indices, Matrix, Vector, Words, kernel
from autonsga.native.maths import bits_of
from autonsga.native.random import below
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Component, Integer, Real, Role


def _in_python(run: Run, component: Component) -> Step:
    call, size = PythonCall(run, component, {}), run.population_size

    def select(start: int, stop: int) -> None:
        chosen = call.filled(start, stop, "pool", np.full(stop - start, -1))
        run.pool[start:stop] = whole_numbers(chosen, size, f"the selection must choose rows from 0 to {size - 1}.")

    return run.callback(select)


selection = Role("selection", writes=("pool",), adapter=_in_python)
SELECTION = Choice("selection", selection, default="tournament", help="How parents are chosen")
SIZE = Integer(
    "selectionTournamentSize", default=2, tune=(2, 10), valid=(1, limits.POPULATION), help="Rivals in a tournament"
)


@selection("random", space="paper")
@kernel
def random_selection(pool: Indices, population_size: int, rng: Words) -> None:
    """Choose uniformly, with replacement."""
    for seat in range(len(pool)):
        pool[seat] = below(rng, population_size)


@selection("tournament", space="paper", size=SIZE)
@kernel
def tournament(
    pool: Indices, size: int, population_size: int, rank: Indices, density: Vector, rng: Words, spare: IndexMatrix
) -> None:
    """Choose the best of some distinct members: the lowest rank, then the least crowded."""
    members = spare[0][:population_size]
    for row in range(population_size):
        members[row] = row
    for seat in range(len(pool)):
        winner, best = members[0], 1 << 62
        for turn in range(min(size, population_size)):
            drawn = np.uint64(turn + below(rng, population_size - turn))
            rival = members[drawn]
            members[drawn] = members[turn]
            members[turn] = rival
            # One number for both criteria, since a branch on them cannot be predicted.
            standing = (rank[rival] << 40) - (bits_of(density[rival]) >> 23)
            winner = rival if standing < best else winner
            best = min(standing, best)
        pool[seat] = winner


@selection("dominanceTournament", space="none", size=SIZE)
@kernel
def dominance_tournament(pool: Indices, size: int, population_size: int, fitness: Matrix, rng: Words) -> None:
    """Choose a random member, unless a rival dominates it. Rank and crowding play no part."""
    for seat in range(len(pool)):
        winner = below(rng, population_size)
        for _ in range(min(size, population_size) - 1):
            rival = (winner + 1 + below(rng, population_size - 1)) % population_size
            winner = rival if dominates(fitness, rival, winner) else winner
        pool[seat] = winner


@selection("inTurn", space="full")
def in_turn(run: Run) -> Step:
    """Choose every member once, in a random order, and three others as its donors: as differential evolution does."""
    return in_turns(run, with_donors=True)


@selection(
    "neighborhood",
    space="full",
    size=NEIGHBORHOOD_SIZE,
    probability=Real(
        "neighborhoodSelectionProbability",
        default=0.9,
        tune=(0.3, 1),
        valid=(0, 1),
        help="How often mates are neighbours, and not any members",
    ),
    rivals=Integer(
        "neighborhoodTournamentSize",
        default=1,
        tune=(1, 8),
        log=True,
        valid=(1, limits.POPULATION),
        help="Rivals for being the first parent. With 1, members take turns",
    ),
)
def neighborhood(run: Run, size: int, probability: float, rivals: int) -> Step:
    """Choose a member, then its mate and their donors among its neighbours (Li and Zhang, 2009).

    Those are the places with the nearest weights under a decomposition, and otherwise the nearest in objective space.
    """
    choose = run.build(tournament(size=rivals)) if rivals > 1 else in_turns(run, with_donors=False)
    return among_neighbors(run, size, probability, choose)
