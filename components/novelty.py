"""Novelties repair the `children`, and may replace those that repeat a design.

They return how many children are left: fewer than were asked for ends the run.
"""

import numpy as np

from autonsga.components import additive  # noqa: F401 (it declares a screening)
from autonsga.components.bits import neighbour, other_category
from autonsga.components.discrete import blocks_of
from autonsga.components.equalities import EQUALITY_REPAIR
from autonsga.components.initialisation import between
from autonsga.components.permutations import SWAP, move, reverse
from autonsga.components.seen import COUNT, ROOM, seen_designs
from autonsga.engine.population import GENERATIONS, HALTED, LINEAGE_COLUMNS
from autonsga.engine.state import Run, pass_through
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, Words, helper, kernel
from autonsga.native.maths import clamp, copy
from autonsga.native.random import below, uniform
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Component, Role
from autonsga.parameters.situation import ORDERED, PERMUTATION, REAL

novelty = Role("novelty", writes=("children",))
NOVELTY = Choice("repeatedDesigns", novelty, default="neverIfDiscrete", help="Whether a design may be evaluated twice")
# A repeat is bred again from the same parents, then changed step by step, then drawn at random.
BRED, NUDGED, DRAWN = 4, 20, 36
# After that, a finite space is gone through in order. Only a repair can keep a search failing for this much longer.
PATIENCE = 20_000


@novelty("neverIfDiscrete", space="paper", equalities=EQUALITY_REPAIR)
def never_if_discrete(run: Run, equalities: Component, selection: Step, variation: Step) -> Step:
    """As `never` if any variable is discrete and the problem is not noisy, and otherwise as `allowed`."""
    if run.problem.noisy or run.problem.encoding.kind_set == {REAL}:
        return _repeating(run, _repair(run, equalities))
    return _without_repeats(run, _repair(run, equalities), variation)


@novelty("allowed", space="none", equalities=EQUALITY_REPAIR)
def allowed(run: Run, equalities: Component, selection: Step, variation: Step) -> Step:
    """Evaluate every child."""
    return _repeating(run, _repair(run, equalities))


@novelty("never", space="none", equalities=EQUALITY_REPAIR)
def never(run: Run, equalities: Component, selection: Step, variation: Step) -> Step:
    """Replace each child that repeats an earlier design, and end the run when no design is left."""
    return _without_repeats(run, _repair(run, equalities), variation)


def _repair(run: Run, equalities: Component) -> Step:
    """The problem's own repair has the last word."""
    moving = run.build(equalities)
    return run.sequence([moving, _own_repair(run, is_whole=run.has_whole_genes and moving is run.idle)])


def _own_repair(run: Run, is_whole: bool) -> Step:
    rounding = None if is_whole or run.is_packed else run.problem.encoding.rounding_step(run.children)
    return run.sequence([rounding or run.idle, run.problem.repair_step(run.worktable()) or run.idle])


def _repeating(run: Run, repair: Step) -> Step:
    return run.idle if repair is run.idle else run.sequence([repair, run.kernel(pass_through)])


def _without_repeats(run: Run, repair: Step, variation: Step) -> Step:
    encoding, seen = run.problem.encoding, seen_designs(run)
    run.memory["on adoption"] = seen.add
    free = np.flatnonzero(encoding.upper - encoding.lower > np.where(encoding.kinds == REAL, 0, 1)).astype(np.uint32)
    space = {"kinds": encoding.kinds, "blocks": blocks_of(run), "free": free}
    cursor = run.keep("next design", lambda: np.append(_first_design(run), 0.0))
    digest, count_new = seen.steps(run, adds=True)
    drawing = taking = run.on_genes(lambda run: run.kernel(draw))
    if encoding.design_count < np.inf:
        taking = run.on_genes(lambda run: run.kernel(take_next, cursor=cursor, **space))
    return run.kernel(
        replace_repeats,
        digest=digest,
        count_new=count_new,
        make_room=run.callback(seen.make_room),
        repair=repair,
        own_repair=_own_repair(run, is_whole=False),
        breed_again=run.kernel(breed_again, variation=variation, kept=np.empty(run.width + LINEAGE_COLUMNS)),
        nudge=run.on_genes(lambda run: run.kernel(nudge, **space)),
        draw=drawing,
        take_next=taking,
        design_count=float(encoding.design_count),
        tally=seen.tally,
    )


def _first_design(run: Run) -> Vector:
    encoding = run.problem.encoding
    genes = np.where(encoding.kinds == REAL, encoding.lower, encoding.lower + 0.5)
    for block in encoding.permutations:
        genes[block] = np.arange(block.stop - block.start)
    return genes


@kernel
def replace_repeats(
    stop: int,
    digest: Step,
    count_new: Step,
    make_room: Step,
    repair: Step,
    own_repair: Step,
    breed_again: Step,
    nudge: Step,
    draw: Step,
    take_next: Step,
    design_count: float,
    tally: Counts,
    counters: Counts,
) -> int:
    repair.run(0, stop)
    digest.run(0, stop)
    if tally[ROOM] < stop:
        make_room.run(0, stop)
    first_attempt = NUDGED if counters[GENERATIONS] == 0 else 0
    row, attempt = 0, first_attempt
    while not counters[HALTED]:
        new = count_new.run(row, stop)
        row += new
        attempt = first_attempt if new else attempt
        if row == stop:
            return stop
        if tally[COUNT] >= design_count or attempt > PATIENCE + tally[COUNT]:
            return row
        if attempt < BRED:
            breed_again.run(row, stop)
        elif attempt < NUDGED:
            nudge.run(row, row + 1)
        elif attempt < DRAWN:
            draw.run(row, row + 1)
        elif not take_next.run(row, row + 1):
            return row
        # A model of the equalities may send every design to one corner, which must not end the run.
        (repair if attempt < BRED else own_repair).run(row, row + 1)
        digest.run(row, row + 1)
        attempt += 1
    return 0


@kernel
def breed_again(start: int, stop: int, variation: Step, offspring: Matrix, lineage: Matrix, kept: Vector) -> None:
    """Make row `start` anew. A variation makes pairs, so the other child of the pair is put back."""
    sibling, width = start ^ 1, offspring.shape[1]
    if sibling < stop:
        copy(offspring[sibling], kept)
        copy(lineage[sibling], kept[width:])
    variation.run(start & ~1, min((start | 1) + 1, stop))
    if sibling < stop:
        copy(kept[:width], offspring[sibling])
        copy(kept[width : width + lineage.shape[1]], lineage[sibling])


@kernel
def nudge(
    children: Matrix, kinds: Indices, blocks: IndexMatrix, free: Indices, lower: Vector, upper: Vector, rng: Words
) -> None:
    """Change one gene that is `free` to change, as little as its kind allows."""
    if len(free) == 0:
        return
    genes, site = children[0], free[below(rng, len(free))]
    if kinds[site] == REAL:
        step = 0.1 * (uniform(rng) - 0.5) * (upper[site] - lower[site])
        genes[site] = clamp(genes[site] + step, lower[site], upper[site])
    elif kinds[site] == ORDERED:
        genes[site] = neighbour(genes[site], lower[site], upper[site], rng)
    elif kinds[site] != PERMUTATION:
        genes[site] = other_category(genes[site], upper[site], rng)
    for block in range(len(blocks)):
        if blocks[block, 0] <= site < blocks[block, 1]:
            move(genes[blocks[block, 0] : blocks[block, 1]], SWAP, rng)


@kernel
def draw(children: Matrix, lower: Vector, upper: Vector, rng: Words) -> int:
    for gene in range(len(lower)):
        children[0, gene] = between(lower[gene], upper[gene], uniform(rng))
    return 1


@helper
def next_permutation(genes: Vector) -> bool:
    """Go on in lexicographic order. After the last comes the first again, and then the answer is False."""
    pivot = len(genes) - 2
    while pivot >= 0 and genes[pivot] > genes[pivot + 1]:
        pivot -= 1
    if pivot >= 0:
        larger = len(genes) - 1
        while genes[larger] < genes[pivot]:
            larger -= 1
        genes[pivot], genes[larger] = genes[larger], genes[pivot]
    reverse(genes[pivot + 1 :])
    return pivot >= 0


@kernel
def take_next(
    children: Matrix, cursor: Vector, kinds: Indices, blocks: IndexMatrix, free: Indices, lower: Vector, upper: Vector
) -> int:
    """Give the child the design at the `cursor`, and count on like an odometer. Its last entry marks the end."""
    width = len(lower)
    if cursor[width]:
        return 0
    copy(cursor[:width], children[0])
    for turn in range(len(free)):
        site = free[turn]
        if kinds[site] != PERMUTATION:
            cursor[site] += 1.0
            if cursor[site] < upper[site]:
                return 1
            cursor[site] = lower[site] + 0.5
    for block in range(len(blocks)):
        if next_permutation(cursor[blocks[block, 0] : blocks[block, 1]]):
            return 1
    cursor[width] = 1.0
    return 1
