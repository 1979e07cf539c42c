"""Every run of a search, and what can be read from them."""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

from autonsga.algorithms.configuration import Configuration
from autonsga.files.csv_text import csv_text
from autonsga.native.kernel import Vector

MOST_SURVIVORS = 7


class Entry(NamedTuple):
    """The `cost` of a run that was `stopped` is an estimate."""

    configuration: int
    problem: int
    seed: int
    cost: float
    violation: float
    failures: int
    evaluations: int
    stopped: bool


class Record:
    """Fill `configurations`, `entries` and `elites` first: the summaries are computed once."""

    def __init__(self) -> None:
        self.configurations: dict[int, Configuration] = {}
        self.entries: list[Entry] = []
        self.elites: list[list[int]] = []  # for each iteration, the best first
        self.was_cut_short = False  # by the clock

    @cached_property
    def rows_of(self) -> dict[int, list[int]]:
        rows = defaultdict(list)
        for row, entry in enumerate(self.entries):
            rows[entry.configuration].append(row)
        return dict(rows)

    @cached_property
    def percentiles(self) -> Vector:
        """Each run's place among all the runs on its problem, from 0 for the best to 100."""
        costs, problems = np.array([(entry.cost, entry.problem) for entry in self.entries]).T
        places = np.empty(len(costs))
        for problem in np.unique(problems):
            own = problems == problem
            places[own] = 100 * (rankdata(costs[own]) - 0.5) / own.sum()
        return places

    def standing(self, number: int) -> float:
        return float(self.percentiles[self.rows_of[number]].mean())

    def all_tied(self) -> bool:
        """Whether no problem and seed ever told two configurations apart."""
        first: dict[tuple[int, int], float] = {}
        return all(first.setdefault((entry.problem, entry.seed), entry.cost) == entry.cost for entry in self.entries)

    def survivors(self) -> list[int]:
        """For a search that was cut short: the configurations that lasted long, the best first."""
        most = max(map(len, self.rows_of.values()))
        lasting = (number for number, rows in self.rows_of.items() if 2 * len(rows) > most)
        return sorted(lasting, key=self.standing)[:MOST_SURVIVORS]

    def elite_rows(self) -> list[tuple[int, int, int, float, str]]:
        """Rank, ID, runs, mean cost and flags of each of the last elites."""
        rows = []
        for rank, number in enumerate(self.elites[-1], 1):
            costs = [self.entries[row].cost for row in self.rows_of[number]]
            rows.append((rank, number, len(costs), float(np.mean(costs)), str(self.configurations[number])))
        return rows

    def files(self, problem_names: list[str]) -> dict[str, str]:
        runs = ((one[0], problem_names[one.problem], *one[2:-1], int(one.stopped)) for one in self.entries)
        flags = ((number, str(configuration)) for number, configuration in self.configurations.items())
        return {
            "runs.csv": csv_text([Entry._fields, *runs]),
            "configurations.csv": csv_text([("configuration", "flags"), *flags]),
        }
