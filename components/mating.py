"""Matings may replace selected parents by solutions from outside the population, copied to its spare rows."""

from autonsga.engine.state import DONORS, NO_DONOR, Run
from autonsga.native.kernel import IndexMatrix, Indices, Matrix, Words, helper, kernel
from autonsga.native.maths import copy
from autonsga.native.random import uniform
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Role

mating = Role("mating", writes=("pool", "donors", "parents"))
MATING = Choice("mating", mating, default="population", help="Where parents come from")


@mating("population", space="paper")
def from_population(run: Run, selection: Step) -> Step:
    """Take every parent from the population."""
    return selection


@helper
def invite(genes: Matrix, source: int, parents: Matrix, population_size: int, seat: int, turn: int) -> int:
    """Copy a solution to the spare row of a seat's parent (turn 0) or of one of its donors, and return that row."""
    row = population_size + (DONORS + 1) * seat + turn
    copy(genes[source][: parents.shape[1]], parents[row])
    return row


@helper
def seats_for(share: float, seats: int, rng: Words) -> int:
    """Whole pairs, and the right number on average."""
    return min(2 * int(share * (seats // 2) + uniform(rng)), seats & ~1)


def invite_parents(run: Run, other: Run, selection: Step, share: float) -> Step:
    """A step that gives a share of the pool to the `selection` of another population."""
    run.has_guests = True
    return run.kernel(invite_selected, selection=selection, genes=other.variables, share=share)


@kernel
def invite_selected(
    stop: int,
    selection: Step,
    genes: Matrix,
    share: float,
    mates: Indices,
    donors: IndexMatrix,
    parents: Matrix,
    population_size: int,
    rng: Words,
) -> None:
    seats = seats_for(share, stop, rng)
    if seats:
        selection.run(0, seats)
    for seat in range(seats):
        mates[seat] = invite(genes, mates[seat], parents, population_size, seat, 0)
        if donors[seat, 0] != NO_DONOR:
            for turn in range(DONORS):
                donors[seat, turn] = invite(genes, donors[seat, turn], parents, population_size, seat, turn + 1)
