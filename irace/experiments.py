"""The runs that stock irace asks a target runner for, one at a time or a step of the race at once."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TextIO
from urllib.parse import unquote

from autonsga.algorithms.configuration import DEFAULT, Configuration
from autonsga.batch.runs import RunRecord, Runs, Task, flags_of
from autonsga.common import limits
from autonsga.common.errors import UserError
from autonsga.components.termination import DEFAULT_EVALUATIONS
from autonsga.indicators import Reference, indicator_named, references
from autonsga.irace.arguments import OPTIONS, Arguments, parse_arguments, split
from autonsga.problems.base import BaseProblem
from autonsga.problems.names import resolve_one

LEADING = ("configuration", "instance", "--seed", "--problem")
SHORTEST_TIME = 1e-6  # irace refuses a time of 0


class Experiment(NamedTuple):
    job: Runs
    task: Task
    arguments: Arguments

    def answer(self, record: RunRecord, with_time: bool) -> str:
        """A run always spends its evaluations, but irace refuses a time above the bound that it gave."""
        seconds = max(min(record.seconds, self.arguments.bound or record.seconds), SHORTEST_TIME)
        return f"{float(record.cost)!r} {seconds:.6f}" if with_time else repr(float(record.cost))


class Experiments:
    """Loads each instance once."""

    def __init__(self) -> None:
        self._folder = Path.cwd()
        self._jobs: dict[str, Runs] = {}

    def parse(self, words: Sequence[str]) -> Experiment:
        arguments = parse_arguments(words, LEADING)
        if not {"--seed", "--problem"} <= arguments.options.keys():
            raise UserError("expected CONFIG_ID INSTANCE_ID SEED INSTANCE [BOUND], then flags. See --help.")
        instance = repr((arguments.options | {"--seed": ""}, arguments.plugins))
        if instance not in self._jobs:
            self._jobs[instance] = self._job(arguments)
        configuration = Configuration(arguments.options.get("--config", DEFAULT)).changed(arguments.flags, OPTIONS)
        task = Task(0, flags_of(configuration), arguments.whole("--seed", 1, 0, limits.SEED))
        return Experiment(self._jobs[instance], task, arguments)

    def _job(self, arguments: Arguments) -> Runs:
        if arguments.plugins:
            from autonsga.files.usercode import load_plugins

            load_plugins([self._folder / plugin for plugin in arguments.plugins])
        os.chdir(self._folder / unquote(arguments.options.get("--directory", "")))
        problem = resolve_one(arguments.problem())
        evaluations = arguments.whole("--evaluations", DEFAULT_EVALUATIONS, 1, limits.EVALUATIONS)
        points = arguments.whole("--points", limits.POPULATION, 1, limits.POPULATION)
        indicator = indicator_named(arguments.options.get("--indicator", "relative_hv"))
        reference = self._reference(problem, arguments, evaluations)
        job = Runs([problem], evaluations, points, indicator, [reference], anytime=arguments.switch("--anytime"))
        job.name += f" of instance {len(self._jobs)}"  # problems of one name must not share their runs
        return job

    def _reference(self, problem: BaseProblem, arguments: Arguments, evaluations: int) -> Reference:
        if "--scale" in arguments.options:
            return references.read_scale(self._folder / arguments.options["--scale"])
        if name := arguments.options.get("--reference-front"):
            return references.from_file(arguments.front([self._folder]) or self._folder / name, problem)
        if reference := references.true_reference(problem):
            return reference
        from autonsga.batch.pilot import cached_scale

        return cached_scale(problem, evaluations)


def run_one(words: Sequence[str]) -> str:
    experiment = Experiments().parse(words)
    return experiment.answer(experiment.job.run(experiment.task), experiment.arguments.switch("--print-time"))


def serve(requests: Iterable[str], answers: TextIO, workers: int | None) -> None:
    """Each request is the arguments of one run. An empty line asks for the cost and time of those before it."""
    from autonsga.batch.session import session

    experiments, step = Experiments(), []
    with session({}, 0, {"workers": workers, "quiet": True}) as runner:
        for line in requests:
            if line.strip():
                step.append(experiments.parse(split(line)))
                continue
            records = {
                job: job.records(runner.map, [one.task for one in step if one.job is job])
                for job in dict.fromkeys(one.job for one in step)
            }
            answers.writelines(f"{one.answer(next(records[one.job]), with_time=True)}\n" for one in step)
            answers.flush()
            step = []
