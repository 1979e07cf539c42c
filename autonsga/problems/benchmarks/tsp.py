"""The multi-objective travelling salesman problem: one tour, and its length under each table of distances."""

from functools import cache
from itertools import combinations
from pathlib import Path

import numpy as np

from autonsga.common import limits
from autonsga.common.errors import UserError
from autonsga.common.naming import numbered
from autonsga.native.kernel import Matrix, kernel
from autonsga.problems.benchmarks.instance import Instance, generator
from autonsga.problems.benchmarks.patterns import matching
from autonsga.problems.benchmarks.tsplib import MOST_CITIES, distances, read_distances
from autonsga.variables import Permutation

SIDE = 4000  # of the square that holds generated cities


def generate(sizes: dict[str, int], seed: int) -> Instance:
    cities = limits.whole("the TSP's n", sizes.get("n", 100), 3, MOST_CITIES)
    objectives = limits.whole("the TSP's m", sizes.get("m", 2), 2, _most_objectives(cities))
    places = generator(seed).randint(SIDE, size=(objectives, cities, 2)).astype(float)
    name = f"TSP:n={cities},m={objectives},seed={seed}"
    return _instance(name, name, [distances(one, "EUC_2D") for one in places])


def read(parts: list[str]) -> list[Instance]:
    """Each part is a file or a pattern, and stands for one objective. A lone pattern gives each pair of its files."""
    found = [matching(part) for part in parts]
    count = max(map(len, found))
    if len(found) == 1 and count == 1:
        raise UserError(f"a TSP needs a file for each objective, but has only {found[0][0]}. Write TSP:a.tsp,b.tsp.")
    if any(len(paths) not in (1, count) for paths in found):
        counts = " and ".join(str(len(paths)) for paths in found)
        raise UserError(f"the patterns {','.join(parts)} match {counts} files. They must match equally many.")
    if len(found) == 1:
        groups: list[tuple[Path, ...]] = list(combinations(found[0], 2))
    else:
        groups = [tuple(paths[place % len(paths)] for paths in found) for place in range(count)]
    read_once = cache(read_distances)
    limits.whole("the TSP's number of files", len(groups[0]), 2, _most_objectives(len(read_once(groups[0][0]))))
    if len(groups) * len(groups[0]) * read_once(groups[0][0]).size > limits.STORED_VALUES:
        raise UserError(f"the {len(groups):,} instances of TSP:{','.join(parts)} take over 4 GB. Name fewer files.")
    return [_from_files(paths, [read_once(path) for path in paths]) for paths in groups]


def _most_objectives(cities: int) -> int:
    return min(limits.OBJECTIVES, limits.STORED_VALUES // (2 * cities**2))


def _from_files(paths: tuple[Path, ...], tables: list[Matrix]) -> Instance:
    for path, table in zip(paths, tables, strict=True):
        if len(table) != len(tables[0]):
            raise UserError(
                f"{paths[0]} has {len(tables[0])} cities, but {path} has {len(table)}. "
                "Give files with the same number of cities."
            )
    name = "TSP:" + ",".join(path.stem for path in paths)
    return _instance(name, "TSP:" + ",".join(str(path.absolute()) for path in paths), tables)


def _instance(name: str, address: str, tables: list[Matrix]) -> Instance:
    edges = np.stack(tables, axis=-1).reshape(-1, len(tables))
    return Instance(name, address, Permutation(len(tables[0])), numbered("length", len(tables)), evaluate, edges=edges)


@kernel
def evaluate(children: Matrix, child_objectives: Matrix, edges: Matrix) -> None:
    """`edges` has a row for each ordered pair of cities, so an edge's lengths share a cache line."""
    cities, last = children.shape[1], edges.shape[1] - 1
    for row in range(len(children)):
        # Two objectives to a pass keep both sums in registers.
        for first in range(0, last + 1, 2):
            second, first_length, second_length = min(first + 1, last), 0.0, 0.0
            previous = np.int64(children[row, cities - 1])
            for place in range(cities):
                city = np.int64(children[row, place])
                edge = np.uint64(previous * cities + city)
                first_length += edges[edge, first]
                second_length += edges[edge, second]
                previous = city
            child_objectives[row, first], child_objectives[row, second] = first_length, second_length
