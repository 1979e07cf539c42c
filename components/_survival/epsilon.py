"""IBEA's replacement, with the additive epsilon indicator on scaled objectives (Zitzler and Künzli, 2004).

A solution x loses exp(-max(y - x) / kappa) to each other y. That is the least product of exp(x / kappa) and
exp(-y / kappa) on any objective, so the powers are taken once for each solution, and not for each pair.
"""

import numpy as np

from autonsga.components._geometry.frames import LOW, SCALE, fit_frame, framed
from autonsga.components._survival.standing import carried, is_due, provide_standing
from autonsga.engine.population import GENERATIONS, LARGEST_OBJECTIVE, REVISED, moves_of_discarded
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, helper, kernel
from autonsga.native.maths import LN2, bits_of, clamp, exp2, larger, total
from autonsga.native.ordering import LARGEST, POSITION_BITS, ordered
from autonsga.native.step import Step

LARGEST_POWER = 230.0  # keeps the loss of a feasible solution below the fitness of an infeasible one, which is its loss


def by_epsilon(run: Run, kappa: float) -> Step:
    objectives = run.objective_count
    columns = carried(run, 2 * objectives + 1)
    provide_standing(run)
    run.after_moves.append(run.kernel(stand_by_loss, loss=columns[-1]))
    return run.kernel(
        drop_greatest_losses,
        rate=1 / (kappa * LN2),
        rising=columns[:objectives],
        falling=columns[objectives:-1],
        loss=columns[-1],
        frame=np.empty((2, objectives)),
        renewed=np.zeros(1, np.int64),
        terms=np.empty(run.rows),
        discarded=np.empty(run.brood, np.uint32),
    )


@kernel
def stand_by_loss(loss: Vector, population_size: int, rank: Indices, density: Vector) -> None:
    for row in range(population_size):
        rank[row], density[row] = loss[row] >= LARGEST_OBJECTIVE, 1.0 / larger(loss[row], 1e-300)


@helper
def least_products(lines: Matrix, factors: Matrix, row: int, terms: Vector) -> None:
    """For each of the first rows of `lines`, its least product with the `factors` of one row, and 0 for that row."""
    line, factor = lines[0], factors[0, row]
    for other in range(len(terms)):
        terms[other] = line[other] * factor
    for objective in range(1, len(lines)):
        line, factor = lines[objective], factors[objective, row]
        for other in range(len(terms)):
            product = line[other] * factor
            terms[other] = product if product < terms[other] else terms[other]
    terms[row] = 0.0


@kernel
def drop_greatest_losses(
    stop: int,
    rate: float,
    rising: Matrix,
    falling: Matrix,
    loss: Vector,
    frame: Matrix,
    renewed: Counts,
    terms: Vector,
    discarded: Indices,
    fitness: Matrix,
    population_size: int,
    changes: Counts,
    counters: Counts,
    moves: IndexMatrix,
    spare: IndexMatrix,
) -> int:
    """With few children, the scales and the parents' losses last for some generations."""
    terms, first = terms[:stop], population_size
    if is_due(renewed, counters, population_size) or changes[REVISED] or counters[GENERATIONS] == 0:
        fit_frame(fitness, stop, frame)
        first = 0
    for objective in range(len(fitness)):
        values, up, down = fitness[objective][first:stop], rising[objective][first:], falling[objective][first:]
        low, scale = frame[LOW, objective], frame[SCALE, objective]
        for row in range(len(values)):
            value = exp2(clamp((framed(values[row], low, scale) - 0.5) * rate, -LARGEST_POWER, LARGEST_POWER))
            up[row], down[row] = (value, 1.0 / value) if values[row] < LARGEST_OBJECTIVE else (0.0, 0.0)
    for row in range(first, stop):
        loss[row] = 0.0 if fitness[0, row] < LARGEST_OBJECTIVE else fitness[0, row]
        if first:
            least_products(falling, rising, row, terms)
            loss[row] += total(terms[:first])
    for row in range(first, stop):
        least_products(rising, falling, row, terms)
        for other in range(stop):
            loss[other] += terms[other]

    for turn in range(stop - population_size):
        greatest = -LARGEST
        for row in range(stop):
            greatest = max(greatest, (ordered(bits_of(loss[row])) & ~POSITION_BITS) | row)
        worst = greatest & POSITION_BITS
        discarded[turn], loss[worst] = worst, -np.inf
        least_products(rising, falling, worst, terms)
        for other in range(stop):
            loss[other] -= terms[other]
    return moves_of_discarded(discarded[: stop - population_size], population_size, moves, spare[0])
