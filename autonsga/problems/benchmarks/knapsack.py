"""The multi-objective 0/1 knapsack problem: the greatest profits within one capacity."""

from pathlib import Path

import numpy as np

from autonsga.common import limits
from autonsga.common.naming import numbered
from autonsga.native.kernel import Matrix, kernel
from autonsga.problems.benchmarks.instance import Instance, generator
from autonsga.problems.benchmarks.patterns import matching
from autonsga.problems.benchmarks.reading import Line, read_lines
from autonsga.variables import Bits


def generate(sizes: dict[str, int], seed: int) -> Instance:
    """Weights and profits from 10 to 100, and room for half of the weight (Zitzler and Thiele, 1999)."""
    count = limits.whole("the knapsack's n", sizes.get("n", 100), 2, limits.VARIABLES)
    objectives = limits.whole("the knapsack's m", sizes.get("m", 2), 2, limits.OBJECTIVES)
    items = generator(seed).randint(10, 101, size=(count, 1 + objectives)).astype(float)
    name = f"knapsack:n={count},m={objectives},seed={seed}"
    return _instance(name, name, items, items[:, 0].sum() // 2, None)


def read(parts: list[str]) -> list[Instance]:
    return [_from_file(path) for part in parts for path in matching(part)]


def _from_file(path: Path) -> Instance:
    everything = read_lines(path, "knapsack file")
    lines = [line for line in everything if not line.is_label]
    if len(lines) < 2:
        raise everything[-1].error("the file ends before its sizes and capacity. Start it with 'items objectives'.")
    sizes = lines[0].numbers("the numbers of items and objectives", 2)
    count = lines[0].size("items", sizes[0], 2, limits.VARIABLES)
    objectives = lines[0].size("objectives", sizes[1], 2, limits.OBJECTIVES)
    capacity = lines[1].numbers("the capacity", 1, least=0)[0]
    items = _table(lines[1:], count, 1 + objectives, "items", "an item's weight and profits")
    rest, front = lines[2 + count :], None
    if rest:
        size = rest[0].numbers(f"the size of the exact front after {count:,} items", 1)[0]
        points = rest[0].size("points", size, 0, limits.STORED_VALUES)
        if len(rest) > 1 + points:
            raise rest[1 + points].error(f"the front has more than its {points:,} points. Mend its size.")
        front = _table(rest, points, objectives, "points of the front", "a point of the front") if points else None
    return _instance(f"knapsack:{path.stem}", f"knapsack:{path.absolute()}", items, capacity, front)


def _table(lines: list[Line], count: int, width: int, plural: str, what: str) -> Matrix:
    """The `count` lines after the first."""
    rows = [line.numbers(what, width) for line in lines[1 : 1 + count]]
    if len(rows) < count:
        raise lines[-1].error(f"the file ends after {len(rows):,} of {count:,} {plural}. Check that it is whole.")
    return np.array(rows)


def _instance(name: str, address: str, items: Matrix, capacity: float, front: Matrix | None) -> Instance:
    profits = numbered("profit", items.shape[1] - 1)
    instance = Instance(name, address, Bits(len(items)), profits, evaluate, 1, front, items=items, capacity=capacity)
    instance.signs, instance.constraint_names = -instance.signs, ["overweight"]
    return instance


@kernel
def evaluate(
    children: Matrix, child_objectives: Matrix, child_constraints: Matrix, items: Matrix, capacity: float
) -> None:
    last = items.shape[1] - 1
    for row in range(len(children)):
        # The weight and two profits to a pass: three independent sums take no longer than one.
        for first in range(1, last + 1, 2):
            second, weight, first_profit, second_profit = min(first + 1, last), 0.0, 0.0, 0.0
            for item in range(len(items)):
                packed = children[row, item]
                weight += packed * items[item, 0]
                first_profit += packed * items[item, first]
                second_profit += packed * items[item, second]
            child_objectives[row, first - 1], child_objectives[row, second - 1] = -first_profit, -second_profit
            child_constraints[row, 0] = weight - capacity
