"""How many runs each stage of a tuning gets, from a budget of runs or of time."""

from math import ceil
from typing import Any, NamedTuple

import numpy as np

from autonsga.batch.progress import duration
from autonsga.batch.runner import Runner
from autonsga.batch.runs import PILOT_SEEDS, Runs, Task, flags_of
from autonsga.common.errors import UserError
from autonsga.irace.files import minimum_budget
from autonsga.study.statistics import fewest_runs
from autonsga.tuning.ablation import USUAL_CONFIGURATIONS
from autonsga.tuning.scenario import Scenario

RACE_SHARE, VALIDATION_SHARE = 0.7, 0.15  # of a time budget; the ablation gets the rest
ABLATION_SHARE = 0.2  # of the race's runs
FEWEST_ABLATION_RUNS, MOST_ABLATION_RUNS = 5, 25  # the first over all problems, the second on each
TIMED_RUNS = 8


class Plan(NamedTuple):
    race: int
    validation_runs: int
    ablation_runs: int
    irace: dict[str, Any]

    def total(self, scenario: Scenario) -> int:
        ablation = USUAL_CONFIGURATIONS * self.ablation_runs * len(scenario.training)
        return self.race + 2 * self.validation_runs * len(scenario.problems) + ablation


def plan_by_runs(scenario: Scenario, race: int) -> Plan:
    affordable = int(ABLATION_SHARE * race / USUAL_CONFIGURATIONS / len(scenario.training))
    ablation = scenario.ablation_runs
    if ablation is None:
        ablation = min(
            max(affordable, 0 if scenario.seconds else ceil(FEWEST_ABLATION_RUNS / len(scenario.training))),
            MOST_ABLATION_RUNS,
        )
    return Plan(race, scenario.validation_runs, ablation, scenario.irace)


def plan_by_time(scenario: Scenario, runner: Runner, job: Runs, seconds: float) -> Plan:
    """Time a few configurations from all over the space, and fit the race to the `seconds` that are left."""
    generator, count = np.random.default_rng(scenario.seed), max(TIMED_RUNS, len(scenario.training))
    tasks = [
        Task(turn % len(scenario.training), flags_of(scenario.space.sample(generator)), PILOT_SEEDS)
        for turn in range(count)
    ]
    # Workers idle at the end of each step of a race, and irace itself takes a little for each run.
    each = 1.2 * np.mean([outcome["seconds"] for outcome in runner.map(job, tasks)]) / runner.workers + 3e-4
    affordable = max(seconds / each - count, 0)
    plan = plan_by_runs(scenario, min(scenario.budget, int(RACE_SHARE * affordable)))
    validation = max(
        int(VALIDATION_SHARE * affordable / 2 / len(scenario.problems)), 1 + fewest_runs(len(scenario.problems))
    )
    # With little time, a race of fewer iterations and survivors is better than none.
    for shorter in ({}, *({"nbIterations": number, "minNbSurvival": number} for number in (5, 4, 3, 2))):
        if plan.race >= (least := minimum_budget(scenario.space, shorter | scenario.irace)):
            return plan._replace(validation_runs=min(validation, plan.validation_runs), irace=shorter | scenario.irace)
    runner.folder.set_note("disposable", True)
    needed = (scenario.seconds or 0) - seconds + (least / RACE_SHARE + count) * each
    raise UserError(
        f"that is too little time: the shortest tuning needs about {duration(1.1 * needed + 1)}. "
        "Raise --time, or lower --evaluations."
    )
