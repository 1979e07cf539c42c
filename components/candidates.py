"""A screened generation: choose a point of the front, model its surroundings, and search that model for children."""

from math import sqrt
from typing import Any

import numpy as np

from autonsga.components._archives.front import Front, a_neighbour, an_extreme, best_contributor, pretend, scaled
from autonsga.components.mating import invite_pair
from autonsga.engine.population import OPERATOR
from autonsga.engine.state import NO_DONOR, Run
from autonsga.native.kernel import Counts, IndexMatrix, Indices, Matrix, Vector, Words, helper, kernel
from autonsga.native.maths import clamp, copy, exp2
from autonsga.native.ordering import build_tree, rescore
from autonsga.native.random import below, fill_uniform, uniform
from autonsga.native.step import Step
from autonsga.parameters.situation import ORDERED, REAL
from autonsga.surrogates.local import SIZE, local_model

# Scores: a predicted gain is positive, and these lie below every dominated candidate's.
INFEASIBLE, DISTRUSTED = -1e7, -1e20
NEAR_REPEAT = 0.01  # of the generation's step
REFINED_RIVALS = 8


def candidate_steps(
    run: Run, front: Front, variation: Step, points: Any, curvature: float, roundness: float, **settings: Any
) -> Step:
    each = settings["candidates"] = max(settings["candidates"], 2 * run.offspring_size)
    total = each * settings["rounds"]
    run.check_size(total)
    run.has_guests = True
    arrays = front.arrays | local_model(run, points, total, curvature, roundness) | settings
    arrays |= {"kinds": run.problem.encoding.kinds, "length": np.zeros(1), "place": np.zeros(1, np.int64)}
    arrays |= {"scores": np.empty(total), "outlook": np.empty((total, run.objective_count))}
    arrays |= {"draws": np.empty(run.variable_count), "order": np.empty(2 * total, np.uint32)}
    stages = {
        "first_round": run.kernel(first_round, variation=variation, **arrays),
        "next_round": run.kernel(next_round, **arrays),
        "judge": run.kernel(judge, **arrays),
        "take_best": run.kernel(take_best, scored_at=np.zeros(total, np.uint32), **arrays),
    }
    return run.kernel(screen, refresh=front.refresh, **stages, **arrays)


@kernel
def screen(
    stop: int,
    fit: Step,
    first_round: Step,
    next_round: Step,
    judge: Step,
    take_best: Step,
    refresh: Step,
    candidates: int,
    rounds: int,
    step: float,
    spread: float,
    extremes: float,
    rivals: int,
    length: Vector,
    place: Counts,
    count: Counts,
    unit: Matrix,
    ranked: Indices,
    designs: Matrix,
    point: Vector,
    volume: Vector,
    measure: Step,
    focus: Vector,
    lower: Vector,
    per_range: Vector,
    rng: Words,
) -> None:
    if uniform(rng) < extremes:
        place[0] = an_extreme(count[0], unit, rng)
    else:
        place[0] = best_contributor(rivals, count[0], unit, point, volume, measure, rng)
    to_shares(designs[ranked[place[0]]], lower, per_range, focus)
    fit.run(0, 0)
    length[0] = step * exp2(-spread * uniform(rng))
    first_round.run(0, candidates)
    judge.run(0, candidates)
    for first in range(candidates, candidates * rounds, candidates):
        next_round.run(first, first + candidates)
        judge.run(first, first + candidates)
    take_best.run(0, stop)
    if stop > 1:
        refresh.run(0, 0)


@helper
def to_shares(genes: Vector, lower: Vector, per_range: Vector, shares: Vector) -> None:
    for variable in range(len(shares)):
        shares[variable] = (genes[variable] - lower[variable]) * per_range[variable]


@helper
def shake(
    candidate: Vector, scale: float, offsets: Matrix, radius: float, kinds: Indices, draws: Vector, rng: Words
) -> None:
    """Add a step to the numbers: shaped like the model's points, or round, or in a few variables only."""
    first, second, form = offsets[below(rng, len(offsets))], offsets[below(rng, len(offsets))], uniform(rng)
    if form < 0.5:
        for variable in range(len(draws)):
            draws[variable] = 0.7 * (first[variable] - second[variable])
    elif form < 0.75:
        fill_uniform(rng, draws)
        width = radius * sqrt(12.0 / len(draws))
        for variable in range(len(draws)):
            draws[variable] = (draws[variable] - 0.5) * width
    else:
        for variable in range(len(draws)):
            draws[variable] = 0.0
        for _ in range(1 + below(rng, 2)):
            draws[below(rng, len(draws))] = (2.0 * uniform(rng) - 1.0) * radius
    for variable in range(len(draws)):
        moved = clamp(candidate[variable] + scale * draws[variable], 0.0, 1.0)
        candidate[variable] = moved if kinds[variable] <= ORDERED else candidate[variable]


@kernel
def first_round(
    stop: int,
    variation: Step,
    varied: float,
    reach: float,
    length: Vector,
    place: Counts,
    count: Counts,
    unit: Matrix,
    ranked: Indices,
    designs: Matrix,
    queried: Matrix,
    offsets: Matrix,
    used: Counts,
    radius: Vector,
    kinds: Indices,
    draws: Vector,
    mates: Indices,
    donors: IndexMatrix,
    parents: Matrix,
    offspring: Matrix,
    population_size: int,
    lower: Vector,
    per_range: Vector,
    rng: Words,
) -> None:
    """Some candidates come from the variation, and the rest lie around the line from a point to its neighbour."""
    size, made, wanted = count[0], 0, int(varied * stop)
    for variable in range(len(kinds)):
        wanted = stop if kinds[variable] > ORDERED else wanted
    while made < wanted:
        batch = min(wanted - made, len(offspring) & ~1)
        for seat in range(0, batch, 2):
            invite_pair(
                seat, place[0], reach, size, unit, ranked, designs, mates, donors, parents, population_size, rng
            )
        variation.run(0, batch)
        for child in range(batch):
            donors[child, 0] = donors[child | 1, 0] = NO_DONOR
            to_shares(offspring[child], lower, per_range, queried[made + child])
        made += batch
    for row in range(made, stop):
        candidate = queried[row]
        here = place[0] if uniform(rng) < 0.5 else a_neighbour(place[0], reach, size, unit, rng)
        start, end = designs[ranked[here]], designs[ranked[a_neighbour(here, 0.0, size, unit, rng)]]
        share = uniform(rng) - 0.25
        for variable in range(len(candidate)):
            gene = start[variable] + share * (end[variable] - start[variable])
            candidate[variable] = (gene - lower[variable]) * per_range[variable]
        scale = length[0] * exp2(-3.0 * uniform(rng))
        shake(candidate, scale, offsets[: used[0]], radius[0], kinds, draws, rng)


@helper
def good_candidate(made: int, scores: Vector, rng: Words) -> int:
    winner = below(rng, made)
    for _ in range(REFINED_RIVALS):
        rival = below(rng, made)
        winner = rival if scores[rival] > scores[winner] else winner
    return winner


@kernel
def next_round(
    start: int,
    stop: int,
    length: Vector,
    scores: Vector,
    queried: Matrix,
    offsets: Matrix,
    used: Counts,
    radius: Vector,
    kinds: Indices,
    draws: Vector,
    rng: Words,
) -> None:
    """Cross two good candidates, or step from one of them."""
    best = 0
    for row in range(start):
        best = row if scores[row] > scores[best] else best
    for row in range(start, stop):
        candidate = queried[row]
        copy(queried[best if uniform(rng) < 0.3 else good_candidate(start, scores, rng)], candidate)
        if uniform(rng) < 0.4:
            towards, away = queried[good_candidate(start, scores, rng)], queried[below(rng, start)]
            weight = uniform(rng)
            for variable in range(len(candidate)):
                if kinds[variable] <= ORDERED:
                    moved = candidate[variable] + weight * (towards[variable] - away[variable])
                    candidate[variable] = clamp(moved, 0.0, 1.0)
                elif towards[variable] != away[variable] and uniform(rng) < weight:
                    candidate[variable] = towards[variable]
        else:
            scale = length[0] * exp2(-3.0 * uniform(rng))
            shake(candidate, scale, offsets[: used[0]], radius[0], kinds, draws, rng)


@helper
def to_gene(share: float, kind: int, low: float, high: float) -> float:
    gene = low + share * (high - low)
    return clamp(gene if kind == REAL else np.rint(gene), low, high)


@kernel
def judge(
    start: int,
    stop: int,
    predict: Step,
    queried: Matrix,
    predicted: Matrix,
    nearest: Vector,
    transforms: Matrix,
    trust: float,
    length: Vector,
    scores: Vector,
    outlook: Matrix,
    count: Counts,
    box: Matrix,
    point: Vector,
    volume: Vector,
    score: Step,
    kinds: Indices,
    lower: Vector,
    upper: Vector,
    per_range: Vector,
) -> None:
    is_discrete = False
    for variable in range(len(kinds)):
        is_discrete |= kinds[variable] > ORDERED
        if kinds[variable] == ORDERED:
            for row in range(start, stop):
                gene = to_gene(queried[row, variable], ORDERED, lower[variable], upper[variable])
                queried[row, variable] = (gene - lower[variable]) * per_range[variable]
    predict.run(start, stop)
    for row in range(start, stop):
        column, violation = row - start, 0.0
        for output in range(len(point), len(predicted)):
            violation += max(predicted[output, column], 0.0) / transforms[output, SIZE]
        apart = sqrt(nearest[column]) / length[0]
        if not apart >= NEAR_REPEAT or (apart > trust and not is_discrete):
            scores[row] = DISTRUSTED * (1.0 + clamp(apart, 0.0, 1e6) if apart > trust else 1e7)
        elif violation > 0.0:
            scores[row] = INFEASIBLE * (2.0 + min(violation, 1e12))
        elif count[0] == 0:
            scores[row] = -apart
        else:
            for objective in range(len(point)):
                point[objective] = outlook[row, objective] = scaled(predicted[objective, column], box, objective)
            score.run(0, count[0])
            scores[row] = volume[0]


@kernel
def take_best(
    children: Matrix,
    pool: Indices,
    lineage: Matrix,
    queried: Matrix,
    scores: Vector,
    outlook: Matrix,
    order: Indices,
    scored_at: Indices,
    count: Counts,
    unit: Matrix,
    point: Vector,
    volume: Vector,
    score: Step,
    kinds: Indices,
    lower: Vector,
    upper: Vector,
    population_size: int,
    rng: Words,
) -> None:
    """Each child is taken to turn out as predicted, which lessens the gains of candidates like it."""
    size = count[0]
    for row in range(len(scores)):
        scores[row], scored_at[row] = -scores[row], size
    build_tree(order, scores)
    for child in range(len(children)):
        while scores[order[1]] < 0.0 and scored_at[order[1]] != size:
            row = order[1]
            copy(outlook[row], point)
            score.run(0, size)
            scored_at[row] = size
            rescore(order, scores, row, -volume[0])
        row = order[1]
        if scores[row] < 0.0 and child + 1 < len(children):
            copy(outlook[row], point)
            pretend(point, unit, size)
            size += 1
        rescore(order, scores, row, np.inf)
        for variable in range(len(kinds)):
            children[child, variable] = to_gene(
                queried[row, variable], kinds[variable], lower[variable], upper[variable]
            )
        pool[child], lineage[child, OPERATOR] = below(rng, population_size), 0
