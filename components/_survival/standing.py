"""Ranks and densities: how the replacements that keep whole fronts come by them, and keep them as survivors move."""

from collections.abc import Callable
from typing import Any

import numpy as np

from autonsga.components.density import crowding
from autonsga.components.ranking import dominance
from autonsga.engine.population import CHILD, EVALUATIONS, MOVES, PLACE, REVISED, moves_of_discarded
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, helper, kernel
from autonsga.native.ordering import remove, sort_into
from autonsga.native.step import Rows, Step
from autonsga.parameters.declaration import Component

GONE = 0xFFFFFFFF
ALWAYS_SORTED = 128  # a larger population is sorted for a tournament once this share of it, 1/128, has changed


def by_fronts(run: Run, make_cut: Callable[..., Step], ranking: Component, density: Component) -> Step:
    """A replacement that keeps whole fronts, and cuts the last with `make_cut` (see `truncation`)."""
    step = _sorting(run, make_cut, ranking, density, run.changes)
    run.before_moves.append(run.kernel(follow_moves, destination=np.arange(run.rows, dtype=np.uint32)))
    if ranking.function is dominance.function:
        run.child_rank = run.rank
    return step


def rank_population(run: Run) -> None:
    """Provide `rank` and `density` under a replacement that has none, by sorting each new population."""
    always_revised = np.array([0, 1])
    sort = _sorting(run, lambda run, rows, **store: run.idle, dominance(), crowding(), always_revised)
    changed = np.zeros(1, np.int64)
    run.before_moves.append(run.kernel(count_changes, changed=changed))
    run.after_moves.append(run.kernel(sort_population, sort=sort, changed=changed))


def provide_standing(run: Run) -> None:
    run.rank = run.for_members("rank", np.zeros(run.rows, np.uint32))
    run.density = run.for_members("density", np.zeros(run.rows))


def carried(run: Run, lines: int) -> Matrix:
    """A column of numbers for each row, which a surviving child takes to its place."""
    columns = np.zeros((lines, run.rows))
    run.before_moves.append(run.kernel(carry_columns, columns=columns))
    return columns


def _sorting(run: Run, make_cut: Callable[..., Step], ranking: Component, density: Component, changes: Counts) -> Step:
    provide_standing(run)
    # In two objectives, a front's order on the second is the reverse of that on the first.
    axes = 1 if run.objective_count == 2 else run.objective_count
    run.orders = np.arange(run.rows, dtype=np.uint32)[None].repeat(axes, 0)
    fronts, discarded = np.zeros((axes, run.rows), np.uint32), np.zeros(run.brood, np.uint32)
    ranked = np.zeros(1, np.int64)
    store: dict[str, Any] = {"fronts": fronts, "capacity": run.population_size, "places": run.spare[0]}
    return run.kernel(
        keep_best_fronts,
        ranking=run.build(ranking, ranks=Rows(run.rank), changes=changes),
        estimate=run.build(density, fronts=fronts, ranked=ranked),
        cut=make_cut(run, run.rows, discarded=discarded, **store),
        fronts=fronts,
        discarded=discarded,
        changes=changes,
        ends=np.empty(run.rows + 1, np.uint32),
        settled=np.zeros(1, np.int64),
        ranked=ranked,
    )


@kernel
def count_changes(changed: Counts, changes: Counts, population_size: int) -> None:
    changed[0] += population_size if changes[REVISED] else changes[MOVES]


@kernel
def sort_population(sort: Step, changed: Counts, population_size: int) -> None:
    if changed[0] * ALWAYS_SORTED >= population_size:
        sort.run(0, population_size)
        changed[0] = 0


@kernel
def carry_columns(columns: Matrix, moves: IndexMatrix, changes: Counts, population_size: int) -> None:
    for line in range(len(columns)):
        values = columns[line]
        for move in range(changes[MOVES]):
            values[moves[PLACE, move]] = values[np.uint32(population_size + moves[CHILD, move])]


@helper
def is_due(last: Counts, counters: Counts, population_size: int) -> bool:
    """True once in a quarter of a population of evaluations: how often work that is quadratic in it is done anew."""
    if 4 * (counters[EVALUATIONS] - last[0]) < population_size:
        return False
    last[0] = counters[EVALUATIONS]
    return True


@helper
def group_by_rank(order: Indices, rank: Indices, fronts: int, grouped: Indices, ends: Indices) -> None:
    """Sort `order` by rank, stably, and leave in `ends` where each front ends."""
    if fronts <= 2:
        # With one child at a time, all rows or all but one are usually in the first front.
        behind = last = np.uint32(0)
        for row in range(len(order)):
            behind, last = np.uint32(behind + rank[row]), max(last, np.uint32(row * rank[row]))
        if behind <= 1:
            for position in range(len(order)):
                grouped[position] = order[position]
            if behind:
                remove(grouped[: len(order)], last)  # type: ignore[arg-type]
                grouped[len(order) - 1] = last
            ends[0], ends[1] = len(order) - behind, len(order)
            return
    if fronts <= 3:
        # A pass for each front keeps its counter in a register.
        filled = 0
        for front in range(fronts):
            for position in range(len(order)):
                if filled == len(order):
                    break
                grouped[np.uint64(filled)] = order[position]
                filled += rank[order[position]] == front
            ends[front] = filled
        return
    for front in range(fronts + 1):
        ends[front] = 0
    for row in range(len(order)):
        ends[rank[row] + 1] += 1
    for front in range(fronts):
        ends[front + 1] += ends[front]
    for position in range(len(order)):
        front = rank[order[position]]
        grouped[ends[front]] = order[position]
        ends[front] += 1


@kernel
def keep_best_fronts(
    stop: int,
    ranking: Step,
    estimate: Step,
    cut: Step,
    population_size: int,
    fitness: Matrix,
    rank: Indices,
    orders: IndexMatrix,
    fronts: IndexMatrix,
    ends: Indices,
    discarded: Indices,
    moves: IndexMatrix,
    changes: Counts,
    settled: Counts,
    ranked: Counts,
    spare: IndexMatrix,
) -> int:
    """The parents' order on each objective lasts between generations, so a child costs one insertion."""
    in_order = 0 if changes[REVISED] else population_size
    for axis in range(len(orders)):
        sort_into(fitness, axis, in_order, stop - in_order, orders[axis], in_order, spare)
    ranking.run(0, stop)
    worst_parent, best_child, worst_child = np.uint32(0), rank[population_size], np.uint32(0)
    for row in range(population_size):
        worst_parent = max(worst_parent, rank[row])
    for row in range(population_size, stop):
        best_child, worst_child = min(best_child, rank[row]), max(worst_child, rank[row])
    # When every child is behind every parent twice in a row, the parents' densities stand.
    all_behind = best_child > worst_parent
    if all_behind and settled[0] and in_order:
        return 0
    settled[0], ranked[0] = all_behind, stop

    for axis in range(len(orders)):
        group_by_rank(orders[axis][:stop], rank, int(np.int64(max(worst_parent, worst_child))) + 1, fronts[axis], ends)
    front = first = last = 0
    while last < population_size:
        first, last = last, int(np.int64(ends[front]))
        if last > first:
            estimate.run(first, last)
        front += 1
    if last > population_size:
        cut.run(first, last)
    for position in range(last, stop):
        discarded[position - population_size] = fronts[0, position]
    return moves_of_discarded(discarded[: stop - population_size], population_size, moves, spare[0])


@kernel
def follow_moves(
    stop: int,
    population_size: int,
    moves: IndexMatrix,
    changes: Counts,
    rank: Indices,
    density: Vector,
    orders: IndexMatrix,
    destination: Indices,
) -> None:
    """Give each surviving child's rank, density and places in the orders to the row that it moves to."""
    if stop == 1:
        only = np.uint32(population_size)
        place = moves[PLACE, 0] if changes[MOVES] else only
        rank[place], density[place] = rank[only], density[only]
        for axis in range(len(orders)):
            order = orders[axis][: population_size + 1]
            remove(order, place)  # type: ignore[arg-type]
            for position in range(population_size if changes[MOVES] else 0):
                order[position] = place if order[position] == only else order[position]
        return
    arriving = destination[population_size : population_size + stop]
    for child in range(stop):
        arriving[child] = GONE
    for move in range(changes[MOVES]):
        place, source = moves[PLACE, move], np.uint32(population_size + moves[CHILD, move])
        destination[place], destination[source] = GONE, place
        rank[place], density[place] = rank[source], density[source]
    for axis in range(len(orders)):
        order, kept = orders[axis][: population_size + stop], 0
        for position in range(len(order)):
            row = destination[order[position]]
            order[np.uint64(kept)] = row
            kept += row != GONE
    for move in range(changes[MOVES]):
        destination[moves[PLACE, move]] = moves[PLACE, move]
