"""Optuna's tree-structured Parzen estimator (Bergstra et al., 2011), over the whole conditional space."""

import logging
import warnings
from typing import Any

from autonsga.batch.runner import Runner
from autonsga.parameters.declaration import Levels, Value
from autonsga.parameters.space import Dimension
from autonsga.tuning.extras import require_extra
from autonsga.tuning.tuners import Steps
from autonsga.tuning.tuners.sampling import ROUND, Point, RandomTuner

ATTEMPTS = 10  # at a point that is not forbidden, before one is drawn at random


class OptunaTuner(RandomTuner):
    title = "Optuna"

    def prepare(self) -> None:
        require_extra("optuna", "optuna", "this tuner needs Optuna")

    def search(self, runs: int, runner: Runner) -> Steps:
        import optuna

        self.title = f"Optuna {optuna.__version__}"
        self._trials: dict[int, optuna.Trial] = {}
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(logging.ERROR)
        try:
            with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
                # Each parameter is modelled alone: few trials share all their active parameters.
                sampler = optuna.samplers.TPESampler(seed=self.seed, n_startup_trials=ROUND, multivariate=False)
            self._study = optuna.create_study(sampler=sampler)
            yield from super().search(runs, runner)
        finally:
            optuna.logging.set_verbosity(verbosity)

    def propose(self, number: int, start: Point | None) -> Point:
        from optuna.trial import TrialState

        for attempt in range(ATTEMPTS + 1):
            if given := start or (attempt == ATTEMPTS and self.space.random_point(self.generator)):
                self._study.enqueue_trial(self._as_suggested(given))
            trial = self._trials[number] = self._study.ask()
            point = self.space.draw(lambda dimension: _suggest(trial, dimension))  # noqa: B023
            if not self.space.forbids(point):
                break
            self._study.tell(trial, state=TrialState.PRUNED)
        return point

    def learn(self, number: int, mean: float, instances: int, is_pruned: bool) -> None:
        from optuna.trial import TrialState

        trial = self._trials.pop(number)
        if is_pruned:
            trial.report(mean, instances)
            self._study.tell(trial, state=TrialState.PRUNED)
        else:
            self._study.tell(trial, mean)

    def _as_suggested(self, point: Point) -> dict[str, Any]:
        suggested: dict[str, Any] = {}

        def note(dimension: Dimension) -> Value:
            value = point[dimension.name]
            suggested[dimension.name] = dimension.share_of(float(value)) if dimension.ends else value
            return value

        self.space.draw(note)
        return suggested


def _suggest(trial: Any, dimension: Dimension) -> Value:
    name, domain = dimension.name, dimension.domain
    if dimension.ends:  # Optuna's model needs a range that stays the same
        return dimension.at(trial.suggest_float(name, 0, 1))
    if dimension.is_fixed:
        return dimension.at(0)
    if isinstance(domain, Levels):
        return trial.suggest_categorical(name, domain)
    if dimension.kind == "i":
        return trial.suggest_int(name, int(domain[0]), int(domain[1]), log=dimension.log)
    return dimension.nearest(trial.suggest_float(name, *domain, log=dimension.log))
