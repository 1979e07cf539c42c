"""How many runs each stage of a tuning gets, from a budget of runs or of time, and what they will cost."""

import time
from collections.abc import Callable, Sequence
from math import ceil, comb
from typing import NamedTuple

import numpy as np

from autonsga.algorithms.configuration import Configuration
from autonsga.batch.folder import Outcome
from autonsga.batch.pilot import PILOT_RUNS
from autonsga.batch.progress import duration
from autonsga.batch.runner import Runner
from autonsga.batch.runs import PILOT_SEEDS, flags_of
from autonsga.common.errors import UserError
from autonsga.problems.base import BaseProblem
from autonsga.study.statistics import fewest_runs
from autonsga.tuning.ablation import USUAL_CONFIGURATIONS
from autonsga.tuning.setup import AUTO, Setup

RACE_SHARE, VALIDATION_SHARE = 0.7, 0.15  # of a time budget; the ablation gets the rest
ABLATION_SHARE = 0.1  # of the race's runs
FEWEST_ABLATION_RUNS, MOST_ABLATION_RUNS = 5, 25  # the first over all problems, the second on each
USUAL_SHARE_MADE = 0.5  # of the race's evaluations, with early stopping
TIMED_RUNS, ENOUGH_SECONDS, FEW_CALLS = 8, 0.05, 100
REPORT_SECONDS, FIGURE_SECONDS = 3, 0.3  # the second for each problem


class Plan(NamedTuple):
    race: int
    validation_runs: int
    ablation_runs: int

    def total(self, setup: Setup) -> int:
        """All the runs, those of the pilots included."""
        each = self.validation_runs + sum(setup.validation_counts(self.validation_runs).values())
        validation = each * len(setup.problems)
        ablation = USUAL_CONFIGURATIONS * self.ablation_runs * setup.training
        return PILOT_RUNS * len(setup.unscaled()) + self.race + validation + ablation


class Sample(NamedTuple):
    problem: int
    flags: str


class Timing:
    """The job that foresees how long a run takes, from ever longer beginnings of it. A slow function gets few calls."""

    name = "timing"

    def __init__(self, problems: Sequence[BaseProblem], budgets: Sequence[int]) -> None:
        self.problems, self.budgets = problems, budgets
        self.holds_gil = any(problem.holds_gil for problem in problems)

    def __call__(self, task: Sample, heartbeat: Callable[[], None] | None) -> Outcome:
        problem, budget = self.problems[task.problem], self.budgets[task.problem]
        algorithm = Configuration(task.flags).for_run(problem.situation(budget)).algorithm()

        # The user's Python may wait for another program. A compiled run only computes, whatever else the machine does.
        clock, calls = time.perf_counter if problem.holds_gil else time.thread_time, []

        def timed(evaluations: int) -> float:
            started = clock()
            calls.append(
                algorithm.run(problem, seed=PILOT_SEEDS, evaluations=evaluations, heartbeat=heartbeat).evaluations
            )
            return clock() - started

        timed(1)
        evaluations = min(2, budget)
        while True:
            if (seconds := timed(evaluations)) > ENOUGH_SECONDS:
                seconds = min(seconds, timed(evaluations))  # the first time, a part may have been compiled
            if seconds > ENOUGH_SECONDS or evaluations == budget:
                return {"seconds": seconds * budget / evaluations, "calls": sum(calls)}
            evaluations = min(4 * evaluations, budget)


class Pace(NamedTuple):
    seconds: float  # that a run adds to the tuning, with all the workers busy
    auto_seconds: float  # and a run of auto, whose models may cost far more
    calls: int  # that it took to find that out

    def extra_for_auto(self, setup: Setup, validation_runs: int) -> float:
        runs = setup.validation_counts(validation_runs).get(AUTO, 0) * len(setup.problems)
        return runs * max(self.auto_seconds - self.seconds, 0)


def measure_pace(setup: Setup, runner: Runner) -> Pace:
    runner.progress.stage("Timing")
    job = Timing(setup.problems[: setup.training], setup.budgets)
    places = np.linspace(0, setup.training - 1, len(setup.samples)).round().astype(int).tolist()
    samples = [Sample(place, flags_of(one)) for place, one in zip(places, setup.samples, strict=True)]
    outcomes, of_auto = list(runner.map(job, list({sample.problem: sample for sample in samples}.values()), 0)), []
    # Where the function takes nearly all the time, the configuration makes no difference.
    if min(outcome["calls"] for outcome in outcomes) > FEW_CALLS:
        outcomes = list(runner.map(job, samples, 0))
        if AUTO in setup.rivals:
            ends = dict.fromkeys([places[0], places[-1]])
            of_auto = list(runner.map(job, [Sample(place, flags_of(setup.rivals[AUTO])) for place in ends], 0))

    def added(timed: list[Outcome]) -> float:
        # Workers idle at the end of each step of a race, and the tuner itself takes a little for each run.
        return 1.2 * float(np.mean([outcome["seconds"] for outcome in timed])) / runner.workers + 5e-4

    seconds, auto_seconds = added(outcomes), added(of_auto or outcomes)
    if next(iter(setup.rivals)) == AUTO:  # the race begins from auto, and many of its runs will be like that one's
        seconds = max(seconds, (seconds + auto_seconds) / 2)
    return Pace(seconds, auto_seconds, sum(outcome["calls"] for outcome in (*outcomes, *of_auto)))


def plan_by_runs(setup: Setup, race: int) -> Plan:
    ablation = setup.ablation_runs
    if ablation is None:
        affordable = int(ABLATION_SHARE * race / USUAL_CONFIGURATIONS / setup.training)
        fewest = 0 if setup.seconds else ceil(FEWEST_ABLATION_RUNS / setup.training)
        ablation = min(max(affordable, fewest), MOST_ABLATION_RUNS)
    return Plan(race, setup.validation_runs, ablation)


def plan_by_time(setup: Setup, runner: Runner, pace: Pace, left: float) -> Plan:
    """Fit the tuning into the seconds that are `left`."""
    pilots, contestants = PILOT_RUNS * len(setup.unscaled()), 1 + len(setup.rivals)
    affordable, each = max(left / pace.seconds - pilots, 0), contestants * len(setup.problems)
    fewest = min(setup.validation_runs, 1 + fewest_runs(comb(contestants, 2) * len(setup.problems)))
    validation = min(max(int(VALIDATION_SHARE * affordable / each), fewest), setup.validation_runs)
    validating = validation * each + pace.extra_for_auto(setup, validation) / pace.seconds
    whole_runs = min(RACE_SHARE * affordable, affordable - validating)
    race = min(setup.budget, int(whole_runs / _share_made(setup)))
    if race >= setup.tuner.fewest_runs:
        return plan_by_runs(setup, race)._replace(validation_runs=validation)
    runner.folder.set_note("disposable", True)
    shortest = setup.tuner.fewest_runs * _share_made(setup)
    needed = (setup.seconds or 0) - left + (pilots + max(shortest / RACE_SHARE, shortest + validating)) * pace.seconds
    raise UserError(
        f"that is too little time: the shortest tuning needs about {duration(1.1 * needed + 1)}. "
        "Raise --time, or lower --evaluations."
    )


def forecast(setup: Setup, plan: Plan, pace: Pace, workers: int) -> str:
    runs = plan.total(setup)
    whole_runs = runs - plan.race * (1 - _share_made(setup))
    evaluations = float(np.mean(setup.budgets[: setup.training]))
    calls = f"about {roughly(whole_runs * evaluations):,} calls"
    if setup.stops_early:
        calls += f" ({roughly(runs * evaluations):,} if no run stops early)"
    seconds = whole_runs * pace.seconds + pace.extra_for_auto(setup, plan.validation_runs)
    seconds += 0 if setup.seconds else REPORT_SECONDS + FIGURE_SECONDS * len(setup.problems)
    return (
        f"This tuning will make {calls} in about {roughly(runs):,} runs, and take about "
        f"{duration(max(seconds, 2))} on {workers} worker{'s' if workers > 1 else ''}."
    )


def roughly(number: float) -> int:
    """To two digits."""
    return round(float(f"{number:.2g}"))


def _share_made(setup: Setup) -> float:
    return USUAL_SHARE_MADE if setup.stops_early else 1.0
