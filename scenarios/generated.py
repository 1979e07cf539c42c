"""Generated problems with discrete variables, on which `auto` is tuned beside the built-in TSP, knapsack and flow shop.

In the built-in ones, what each gene adds does not depend much on the others. In these it does.
"""

from typing import Any

import numpy as np

from autonsga.problems.custom import Problem
from autonsga.variables import Bits, Category, Integer, Ordered, Permutation, Real, Variable


def landscape(size: int, links: int, seed: int) -> Problem:
    """Kauffman's NK landscape for each objective: every bit's share depends on `links` other bits."""
    generator = np.random.default_rng(seed)
    partners = generator.integers(size, size=(2, size, links + 1))
    partners[:, :, 0] = np.arange(size)
    shares = generator.random(2 * size << links + 1)
    starts, powers = np.arange(2 * size).reshape(2, size) << links + 1, 1 << np.arange(links + 1)

    def fitness(bits: Any) -> Any:
        return shares[starts + bits[:, partners] @ powers].mean(axis=2)

    return _vectorised(fitness, Bits(size), f"landscape-{size}-{links}")


def depots(size: int, seed: int) -> Problem:
    """Which depots to open: their cost against the distance from each customer to the nearest."""
    generator = np.random.default_rng(seed)
    sites, customers, costs = generator.random((size, 2)), generator.random((40, 2)), generator.uniform(1, 3, size)
    nearness = (1.5 - np.linalg.norm(sites[:, None] - customers, axis=2)).astype(np.float32)

    def cost_and_distance(is_open: Any) -> Any:
        distances = 1.5 - (is_open[:, :, None] * nearness).max(axis=1)
        return is_open @ costs, np.log(distances.mean(axis=1, dtype=float))

    return _vectorised(cost_and_distance, Bits(size), f"depots-{size}")


def voters(size: int, seed: int) -> Problem:
    """Which of some correlated, noisy measurements to add up: their number against the error of the sum's sign."""
    generator = np.random.default_rng(seed)
    labels = generator.choice([-1.0, 1.0], 300)
    signal = generator.exponential(0.25, size) * (generator.random(size) < 0.6)
    common = generator.normal(size=(size, 4)) @ generator.normal(size=(4, 300))
    margins = signal[:, None] + labels * (generator.normal(size=(size, 300)) + 0.4 * common)

    def size_and_error(is_used: Any) -> Any:
        return is_used.sum(axis=1), (is_used @ margins <= 0).mean(axis=1)

    return _vectorised(size_and_error, Bits(size), f"voters-{size}")


def assignment(size: int, seed: int) -> Problem:
    """The quadratic assignment problem, with one sparse table of flows for each objective."""
    generator = np.random.default_rng(seed)
    places = generator.random((size, 2))
    distances = np.linalg.norm(places[:, None] - places, axis=2)
    sources, targets = generator.integers(size, size=(2, 2, 3 * size))
    flows = generator.exponential(size=(2, 3 * size))

    def costs(place: Any) -> Any:
        return (distances[place[:, sources], place[:, targets]] * flows).sum(axis=2)

    return _vectorised(costs, Permutation(size), f"assignment-{size}")


def machine(parts: int, objectives: int, seed: int) -> Problem:
    """Each part has a kind, a size from a catalogue, a count and a setting. The best of each depend on the kind."""
    generator = np.random.default_rng(seed)
    sizes = np.sort(generator.random(7))
    centres, prices = generator.random((parts, 5, objectives, 3)), generator.exponential(0.15, (parts, 5, objectives))
    weights, loads = generator.uniform(0.3, 3, (parts, 3)), generator.random((parts, 5))
    variables: dict[str, Variable] = {}
    for part in range(parts):
        variables[f"kind{part}"], variables[f"size{part}"] = Category(range(5)), Ordered(sizes)
        variables[f"count{part}"], variables[f"setting{part}"] = Integer(0, 10), Real(0.01, 1, log=part % 2 == 1)

    def costs_and_load(design: Any) -> Any:
        values = np.column_stack(list(design.values())).reshape(-1, parts, 4)
        kinds, numbers = (np.arange(parts), values[:, :, 0].astype(int)), values[:, :, 1:] / [1, 10, 1]
        misfits = ((numbers[:, :, None] - centres[kinds]) ** 2 * weights[:, None]).sum(axis=3)
        load = (loads[kinds] + numbers[:, :, 1] * numbers[:, :, 2]).mean(axis=1)
        return np.sqrt((misfits + prices[kinds]).sum(axis=1)), load - 0.7

    name = f"machine-{parts}-{objectives}"
    return Problem(costs_and_load, variables, objectives=objectives, constraints=1, vectorized=True, name=name)


def _vectorised(function: Any, variables: Variable, name: str) -> Problem:
    return Problem(function, variables, objectives=2, vectorized=True, name=name)


few_bits = [landscape(30, 1, 1), landscape(40, 3, 2), depots(40, 3), voters(30, 4), voters(70, 5)]
many_bits = [landscape(100, 2, 6), depots(80, 7), voters(150, 8)]
few_places = [assignment(12, 9), assignment(25, 10)]
many_places = [assignment(30, 11), assignment(50, 12)]
machines = [machine(1, 2, 13), machine(2, 2, 14), machine(2, 3, 15), machine(3, 2, 16), machine(5, 2, 17)]
