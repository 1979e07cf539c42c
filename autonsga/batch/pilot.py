"""Pilot runs fix the scale of a problem that has no reference front."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from autonsga.algorithms.configuration import Configuration
from autonsga.batch.folder import Outcome
from autonsga.batch.runs import PILOT_SEEDS, Runs, Task, flags_of, fresh_seeds
from autonsga.common.digest import value_digest
from autonsga.common.system import cache_folder, write_whole
from autonsga.indicators import Reference
from autonsga.indicators.references import estimate, no_reference, read_scale, scale_text
from autonsga.problems.base import BaseProblem

if TYPE_CHECKING:  # the target runner uses this module, and needs no runner
    from autonsga.batch.runner import Runner

# Unlike algorithms, so that their pooled front is near the true one on many kinds of problem.
PILOTS = ("nsga2", "auto-nsga2", "smpso")
SEEDS_EACH = 2
PILOT_RUNS = len(PILOTS) * SEEDS_EACH


def pilot_tasks(places: Iterable[int]) -> list[Task]:
    seeds = fresh_seeds(PILOT_SEEDS, 0, SEEDS_EACH)
    return [Task(place, flags_of(Configuration(name)), seed) for place in places for name in PILOTS for seed in seeds]


def with_scales(
    job: Runs, references: Sequence[Reference | None], run: Callable[[Runs, list[Task]], Iterable[Outcome]]
) -> list[Reference]:
    """The references, with an estimate in place of each that is missing."""
    tasks = pilot_tasks(place for place, reference in enumerate(references) if reference is None)
    fronts = [(task.problem, outcome["front"]) for task, outcome in zip(tasks, run(job, tasks), strict=True)]
    return [
        reference or estimate(problem, [front[:, : problem.objective_count] for at, front in fronts if at == place])
        for place, (problem, reference) in enumerate(zip(job.problems, references, strict=False))
    ]


def run_pilots(runner: "Runner", job: Runs, references: Sequence[Reference | None]) -> list[Reference]:
    """The first stage of a tuning, which tells the user why it is needed."""
    runner.progress.stage("Pilot runs")
    for problem, reference in zip(job.problems, references, strict=False):
        if reference is None:
            runner.progress.say(f"Pilot runs fix the scale, because {no_reference(problem)}.")
    return with_scales(job, references, runner.map)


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
