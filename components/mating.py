"""Matings may replace selected parents by solutions from outside the population, copied to its spare rows."""

from autonsga.components._archives.front import a_neighbour, an_extreme, best_contributor, front_of
from autonsga.engine.state import DONORS, NO_DONOR, Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, Words, helper, kernel
from autonsga.native.maths import copy
from autonsga.native.random import below, uniform
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Integer, Real, Role

mating = Role("mating", writes=("pool", "donors", "parents"))
MATING = Choice("mating", mating, default="population", help="Where parents come from")
EXTREME_SHARE = 0.05
LEAST_DONORS = 6  # a smaller front has too few differences, so the population gives them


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


@mating(
    "archive",
    space="full",
    share=Real("archiveShare", default=0.5, tune=(0, 1), valid=(0, 1), help="The share of parents that it gives"),
    rivals=Integer(
        "archiveTournamentSize", default=3, tune=(1, 8), valid=(1, 1000), help="Rivals, compared by their hypervolume"
    ),
    reach=Real(
        "archiveReach", default=0.2, tune=(0.01, 1), log=True, valid=(0, 1), help="The share of it in which mates lie"
    ),
)
def from_archive(run: Run, selection: Step, **settings: float) -> Step:
    """Take some parents from all the non-dominated points so far, with mates and donors from their neighbours."""
    run.has_guests = True
    invite_some = run.kernel(invite_from_front, **front_of(run).arrays, **settings)
    return run.sequence([run.kernel(forget_donors), selection, invite_some])


@kernel
def forget_donors(stop: int, donors: IndexMatrix) -> None:
    for seat in range(stop):
        donors[seat, 0] = NO_DONOR


@helper
def invite_pair(
    seat: int,
    place: int,
    reach: float,
    size: int,
    unit: Matrix,
    ranked: Indices,
    designs: Matrix,
    mates: Indices,
    donors: IndexMatrix,
    parents: Matrix,
    population_size: int,
    rng: Words,
) -> None:
    """Seat a point of the front and a neighbour, and give both of them donors from around it."""
    for own in range(seat, seat + 2):
        for turn in range(DONORS + 1):
            guest = place if own == seat and turn == 0 else a_neighbour(place, reach, size, unit, rng)
            row = invite(designs, ranked[guest], parents, population_size, own, turn)
            if turn == 0:
                mates[own] = row
            else:
                donors[own, turn - 1] = row
        if size < LEAST_DONORS:
            donors[own, 0] = NO_DONOR


@kernel
def invite_from_front(
    stop: int,
    share: float,
    rivals: int,
    reach: float,
    count: Counts,
    unit: Matrix,
    ranked: Indices,
    designs: Matrix,
    point: Vector,
    volume: Vector,
    measure: Step,
    mates: Indices,
    donors: IndexMatrix,
    parents: Matrix,
    population_size: int,
    rng: Words,
) -> None:
    size = count[0]
    for seat in range(stop - seats_for(share, stop, rng), stop if size else 0, 2):
        if uniform(rng) < EXTREME_SHARE:
            place = an_extreme(size, unit, rng)
        else:
            place = best_contributor(rivals, size, unit, point, volume, measure, rng)
        invite_pair(seat, place, reach, size, unit, ranked, designs, mates, donors, parents, population_size, rng)
        if size < LEAST_DONORS:
            mates[seat + 1] = below(rng, population_size)
