"""Which runs stop early, and what they would have cost.

A configuration's deficit is the sum, over its runs, of how much more they cost than the elites' runs on the same
problems. A run stops at a checkpoint if its lag behind the elites' curve takes that deficit past `ROOM`.
Its bars follow from runs that ended before it was handed out, so no result depends on the workers.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from autonsga.batch.runs import CHECKPOINTS, MOMENTS, RunRecord
from autonsga.tuning.tuners import Trial

# These were chosen by replaying whole races on the WFG, DTLZ and UF problems.
ELITES = 3  # on each problem
ROOM = 2.0  # in standard deviations of an elite's cost
WEIGHTS = [min(2 * moment / MOMENTS, 1.0) for moment in CHECKPOINTS]  # a slow start says little about the end
HABIT = 0.6  # how much of a configuration's mean deficit its next run is expected to show


class Referee:
    """A curve holds the cost at each checkpoint, and last the run's own. The pace is the elites' mean curve."""

    def __init__(self) -> None:
        self._costs: dict[int, list[tuple[int, float]]] = defaultdict(list)  # each configuration's problems and costs
        self._curves: dict[int, dict[int, list[list[float]]]] = defaultdict(dict)  # by problem, then configuration
        self._elites: dict[int, list[int]] = {}
        self._pace: dict[int, list[float]] = {}
        self._noise = 0.0

    def choose_elites(self, trials: Sequence[Trial]) -> None:
        """For each problem, the best configurations that have finished a run on it or are about to make one."""
        asked = defaultdict(list)
        for trial in trials:
            asked[trial.problem].append(trial.number)
        pool = sorted({trial.number for trial in trials}.union(*self._elites.values()), key=self._merit)
        for problem in sorted(asked.keys() | self._elites.keys()):
            entrants = self._curves[problem].keys() | asked[problem]
            self._elites[problem] = [number for number in pool if number in entrants][:ELITES]

    def is_elite(self, trial: Trial) -> bool:
        return trial.number in self._elites[trial.problem]

    def set_pace(self) -> None:
        """Call it when the elites have made their runs."""
        squares, freedom = 0.0, 0
        for problem, elites in self._elites.items():
            curves = np.array([curve for number in elites for curve in self._curves[problem][number]])
            self._pace[problem] = curves.mean(axis=0).tolist()
            squares, freedom = squares + len(curves) * curves[:, -1].var(), freedom + len(curves) - 1
        self._noise = math.sqrt(squares / max(freedom, 1))

    def bars(self, trial: Trial) -> tuple[float, ...]:
        pace = self._pace[trial.problem]
        # Where all costs are equal, rounding must not tell them apart.
        room = max(ROOM * self._noise, 1e-9 * abs(pace[-1])) - sum(self._deficits(trial.number))
        return tuple(cost + room / weight for cost, weight in zip(pace, WEIGHTS, strict=False))

    def note(self, trial: Trial, run: RunRecord) -> float:
        """The run's cost, or its estimate, which is never above the cost at which the run stopped."""
        cost = run.cost
        if run.is_stopped:
            pace, last, deficits = self._pace[trial.problem], len(run.curve) - 1, self._deficits(trial.number)
            lag = WEIGHTS[last] * (run.curve[last] - pace[last])
            cost = min(cost, pace[-1] + lag + HABIT * sum(deficits) / max(len(deficits), 1))
        else:
            self._curves[trial.problem].setdefault(trial.number, []).append([*run.curve, cost])
        self._costs[trial.number].append((trial.problem, cost))
        return cost

    def _deficits(self, number: int) -> list[float]:
        return [cost - self._pace[problem][-1] for problem, cost in self._costs[number]]

    def _merit(self, number: int) -> tuple[float, int]:
        """Lower is better. A short record counts against a configuration, since it may be luck."""
        if not (deficits := self._deficits(number)):
            return math.inf, number
        return sum(deficits) / len(deficits) + ROOM * self._noise / math.sqrt(len(deficits)), number
