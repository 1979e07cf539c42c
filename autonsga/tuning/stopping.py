"""Which runs stop early, and what they would have cost.

A run's bars follow from runs that ended before it was handed out, so no result depends on the workers.
"""

import math
import os
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from autonsga.batch.runs import RunRecord
from autonsga.native.kernel import Matrix
from autonsga.tuning.tuners import Trial

ELITES = 3  # on each problem
P = eval(os.environ.get("STOPPING", "{}"))


class Referee:
    """A curve holds the cost at each checkpoint, and last the run's own. The pace is the elites' mean curve."""

    def __init__(self) -> None:
        self._costs: dict[int, list[tuple[int, float]]] = defaultdict(list)  # each configuration's problems and costs
        self._curves: dict[int, dict[int, list[list[float]]]] = defaultdict(dict)  # by problem, then configuration
        self._elites: dict[int, list[int]] = {}
        self._elite_curves: dict[int, Matrix] = {}
        self._pace: dict[int, list[float]] = {}
        self._noise = 0.0  # of one run's cost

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
            self._elite_curves[problem], self._pace[problem] = curves, curves.mean(axis=0).tolist()
            squares, freedom = squares + len(curves) * curves[:, -1].var(), freedom + len(curves) - 1
        self._noise = math.sqrt(squares / max(freedom, 1))

    def bars(self, trial: Trial) -> tuple[float, ...]:
        deficits, curves = self._deficits(trial.number), self._elite_curves[trial.problem]
        if len(deficits) >= P.get("n", 1) and sum(deficits) > P.get("z", 0) * self._noise * math.sqrt(len(deficits)):
            if P.get("tight"):
                return tuple(curves.min(axis=0)[:-1].tolist())
            return tuple(self._pace[trial.problem][:-1])
        if deficits and P.get("free", 1):
            return ()
        worst = curves.max(axis=0).tolist()
        return [(), (math.inf, math.inf, worst[0]), (math.inf, worst[0], worst[1]), tuple(worst[:3])][P.get("fresh", 1)]

    def note(self, trial: Trial, run: RunRecord) -> float:
        """The run's cost. One that was stopped is taken to stay as far behind the pace as it was then."""
        cost = run.cost
        if run.is_stopped:
            pace = self._pace[trial.problem]
            behind = run.curve[-1] - pace[len(run.curve) - 1]
            if P.get("carry") and (deficits := self._deficits(trial.number)) and sum(deficits) > 0:
                behind = min(behind, sum(deficits) / len(deficits))
            cost = min(cost, pace[-1] + behind)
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
        return sum(deficits) / len(deficits) + 2 * self._noise / math.sqrt(len(deficits)), number
