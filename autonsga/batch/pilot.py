"""Pilot runs fix the scale of a problem that has no reference front."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from autonsga.algorithms.configuration import Configuration
from autonsga.batch.runs import PILOT_SEEDS, Run, Runs, Task, flags_of, fresh_seeds
from autonsga.common.digest import value_digest
from autonsga.common.system import cache_folder, write_whole
from autonsga.indicators import Reference
from autonsga.indicators.references import estimate, no_reference, read_scale, scale_text
from autonsga.parameters.situation import ORDERED, REAL
from autonsga.problems.base import BaseProblem

if TYPE_CHECKING:  # the target runner uses this module, and needs no runner
    from autonsga.batch.runner import Runner

# Unlike algorithms, so that their pooled front is near the true one on many kinds of problem.
PILOTS = ("nsga2", "auto-nsga2", "smpso")
SEEDS_EACH = 2
PILOT_RUNS = len(PILOTS) * SEEDS_EACH


def pilot_tasks(place: int, problem: BaseProblem) -> list[Task]:
    names = list(PILOTS)
    # A swarm moves only numbers. `auto` cannot stand in, since the races that choose it need these scales.
    if not problem.situation(None).kinds <= {REAL, ORDERED}:
        names[-1] = "robust" if problem.objective_count == 2 else "robust-many"
    seeds = fresh_seeds(PILOT_SEEDS, 0, SEEDS_EACH)
    return [Task(place, flags_of(Configuration(name)), seed) for name in names for seed in seeds]


def with_scales(job: Runs, references: Sequence[Reference | None], run: Run) -> list[Reference]:
    """The references, with an estimate in place of each that is missing."""
    unscaled = [place for place, reference in enumerate(references) if reference is None]
    tasks = [task for place in unscaled for task in pilot_tasks(place, job.problems[place])]
    fronts = defaultdict(list)
    for task, record in zip(tasks, job.records(run, tasks), strict=True):
        fronts[task.problem].append(record.front[:, : job.problems[task.problem].objective_count])
    return [reference or estimate(job.problems[place], fronts[place]) for place, reference in enumerate(references)]


def run_pilots(runner: "Runner", job: Runs, references: Sequence[Reference | None], run: Run) -> list[Reference]:
    """The first stage of a tuning, which tells the user why it is needed."""
    runner.progress.stage("Pilot runs")
    if unscaled := [one for one, reference in zip(job.problems, references, strict=False) if reference is None]:
        others = f" and {len(unscaled) - 1:,} more" if unscaled[1:] else ""
        runner.progress.say(f"Pilot runs fix the scale, because {no_reference(unscaled[0])}{others}.")
    return with_scales(job, references, run)


def cached_scale(problem: BaseProblem, evaluations: int) -> Reference:
    """For a target runner that was given no scale. Of many that start at once, one makes the pilot runs."""
    path = cache_folder() / f"scale-{value_digest((problem.identity(), evaluations))}.json"
    if not path.exists():
        from filelock import FileLock

        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                job = Runs([problem], evaluations, 100)
                [scale] = with_scales(job, [None], lambda job, tasks: (job(task, None) for task in tasks))
                write_whole(path, scale_text(scale))
    return read_scale(path)
