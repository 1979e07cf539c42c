"""SPEA2's raw fitness (Zitzler et al., 2001): the sum, over a solution's dominators, of how many each dominates."""

import numpy as np

from autonsga.engine.population import BETTER, CHILD, MOVES, PLACE, relate
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, kernel
from autonsga.native.ordering import sort_into
from autonsga.native.step import Rows, Step


def by_strength(run: Run, ranks: Rows, layers: Indices, sort: Step) -> Step:
    """`sort` keeps in `layers` the ranks by dominance, which tell the few rows that need any counting."""
    run.before_moves.append(run.kernel(carry_layers, layers=layers))
    lists, raw = np.empty((4, run.rows), np.uint32), np.empty((1, run.rows))
    return run.kernel(rank_by_strength, ranks=ranks, sort=sort, layers=layers, lists=lists, raw=raw)


@kernel
def carry_layers(layers: Indices, moves: IndexMatrix, changes: Counts, population_size: int) -> None:
    for move in range(changes[MOVES]):
        layers[moves[PLACE, move]] = layers[population_size + moves[CHILD, move]]


@kernel
def rank_by_strength(
    ranks: Indices, sort: Step, layers: Indices, fitness: Matrix, lists: IndexMatrix, raw: Matrix, spare: IndexMatrix
) -> None:
    rows, count = len(ranks), 0
    dominated, relation, strengths, order = lists[0], lists[1][:rows], lists[2], lists[3]
    sort.run(0, rows)
    for row in range(rows):
        ranks[row] = strengths[row] = 0
        dominated[np.uint64(count)] = row
        count += layers[row] > 0
    for turn in range(count):
        relate(fitness, dominated[turn], relation)
        for row in range(rows):
            strengths[row] += relation[row] == BETTER
    for turn in range(count):
        relate(fitness, dominated[turn], relation)
        total = 0
        for row in range(rows):
            total += np.int64(strengths[row]) * (relation[row] == BETTER)
        raw[0, turn] = total
    sort_into(raw, 0, 0, count, order, 0, spare)
    rank, last = 0, 0.0
    for position in range(count):
        rank += raw[0, order[position]] > last
        ranks[dominated[order[position]]], last = rank, raw[0, order[position]]
