"""Replacements list in `discarded` as many rows of parents and children as there are children."""

from collections.abc import Callable
from typing import Any

import numpy as np

from autonsga.common.errors import UserError
from autonsga.components import truncation
from autonsga.components.density import density
from autonsga.components.hypervolume import by_contribution
from autonsga.components.niching import by_niche
from autonsga.components.ranking import ranking
from autonsga.components.workspace import Workspace
from autonsga.native.kernel import Counts, IndexMatrix, Indices, helper, kernel
from autonsga.native.step import Rows, Step
from autonsga.parameters.declaration import Choice, Component, Role


def _check(discarded: Indices, population_size: int) -> None:
    candidates = population_size + len(discarded)
    if discarded.max() >= candidates or len(np.unique(discarded)) < len(discarded):
        raise UserError(f"the replacement must discard {len(discarded)} different rows from 0 to {candidates - 1}.")


replacement = Role("replacement", output="discarded", check=_check)
REPLACEMENT = Choice("replacement", replacement, default="rankingAndCrowding", help="Who survives")
FRONTS = {
    "ranking": Choice("ranking", ranking, default="dominance", help="How solutions are sorted into fronts"),
    "density": Choice("densityEstimator", density, default="crowdingDistance", help="What breaks ties in a front"),
}


@replacement("rankingAndCrowding", space="paper", **FRONTS)
def ranking_and_crowding(run: Workspace, **parts: Component) -> Step:
    """Keep whole fronts, and cut the last one once by crowding: NSGA-II (Deb et al., 2002)."""
    return _by_fronts(run, truncation.at_once, **parts)


@replacement("sequentialCrowding", **FRONTS)
def sequential_crowding(run: Workspace, **parts: Component) -> Step:
    """Cut the last front one solution at a time, with crowding kept up to date (Kukkonen and Deb, 2006)."""
    return _by_fronts(run, truncation.one_by_one, **parts)


@replacement("hypervolumeContribution", **FRONTS)
def hypervolume_contribution(run: Workspace, **parts: Component) -> Step:
    """Cut the last front by least hypervolume contribution: SMS-EMOA (Beume et al., 2007)."""
    # A distant reference point keeps the extremes, which the search could otherwise lose for good.
    return _by_fronts(run, lambda run, rows, **store: by_contribution(run, rows, 2.0, **store), **parts)


@replacement("referenceDirections", **FRONTS)
def reference_directions(run: Workspace, **parts: Component) -> Step:
    """Cut the last front by niches around evenly spread directions: NSGA-III (Deb and Jain, 2014)."""
    return _by_fronts(run, by_niche, **parts)


def _by_fronts(run: Workspace, make_cut: Callable[..., Step], ranking: Component, density: Component) -> Step:
    fronts = np.zeros_like(run["orders"])
    store: dict[str, Any] = {"fronts": fronts, "capacity": run.population_size, "places": run["spare"][0]}
    return run.kernel(
        keep_best_fronts,
        ranking=run.build(ranking, ranks=Rows(run["rank"])),
        estimate=run.build(density, fronts=fronts, front=Rows(fronts[0])),
        cut=make_cut(run, run.rows, **store),
        fronts=fronts,
        ends=np.empty(run.rows + 1, np.uint32),
        settled=np.zeros(1, np.int64),
    )


@helper
def group_by_rank(order: Indices, rank: Indices, fronts: int, grouped: Indices, ends: Indices) -> None:
    """Sort `order` by rank, stably, and leave in `ends` where each front ends."""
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
    rank: Indices,
    orders: IndexMatrix,
    fronts: IndexMatrix,
    ends: Indices,
    discarded: Indices,
    settled: Counts,
) -> None:
    ranking.run(0, stop)
    worst_parent, best_child, worst_child = np.uint32(0), rank[population_size], np.uint32(0)
    for row in range(population_size):
        worst_parent = max(worst_parent, rank[row])
    for row in range(population_size, stop):
        best_child, worst_child = min(best_child, rank[row]), max(worst_child, rank[row])
    # When every child is behind every parent twice in a row, the parents' densities stand.
    all_behind = best_child > worst_parent
    if all_behind and settled[0]:
        for child in range(stop - population_size):
            discarded[child] = population_size + child
        return
    settled[0] = all_behind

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
