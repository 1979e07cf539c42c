"""The bilevel problem: above, the parameters of an algorithm; below, its runs on some problems."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from autonsga.algorithms.configuration import Configuration
from autonsga.batch.pilot import PILOT_RUNS, run_pilots
from autonsga.batch.runner import Runner
from autonsga.batch.runs import Runs, flags_of
from autonsga.batch.session import Execution, describe, session
from autonsga.common import limits
from autonsga.common.errors import UserError, find, refuse_unknown
from autonsga.common.naming import distinct
from autonsga.components.archive import RESULT_SIZE
from autonsga.indicators import Reference
from autonsga.indicators.references import known_references
from autonsga.irace.parameter_file import parameter_text
from autonsga.metamodel.choosing import choose_space
from autonsga.problems.names import resolve
from autonsga.study.comparing import common_size
from autonsga.surrogates.models import MODELS
from autonsga.tuning.scenario import LARGEST_SEED

PAPER_PROBLEMS, PAPER_EVALUATIONS = ("ZDT1", "ZDT2", "ZDT3", "ZDT4"), 5000


class Options(Execution, total=False):
    """What `study` and `tune` both take. docs/metamodels.md explains them."""

    config: Any
    parameters: Sequence[str] | Mapping[str, tuple[float, float] | None]
    space: str | Path
    models: Sequence[str]
    evaluations: int
    seed: int
    reference_fronts: str | Path


class Bilevel:
    """Checked options. `call` and `own` are the function's name and its other arguments, for the report."""

    def __init__(self, call: str, problems: Any, options: Options, own: Mapping[str, Any]) -> None:
        refuse_unknown("argument", options, [*Options.__annotations__, *own])
        self.problems = resolve(PAPER_PROBLEMS if problems is None else problems)
        if not self.problems:
            raise UserError("there is no problem to run on. Give one, such as ZDT1.")
        self.problem_names = distinct(problem.name for problem in self.problems)
        self.references = known_references(self.problems, options.get("reference_fronts"))
        self.seed = limits.whole("the seed", options.get("seed", 1), 0, LARGEST_SEED)
        models = options.get("models") or list(MODELS)
        chosen = {find("model", str(name), MODELS) for name in ([models] if isinstance(models, str) else models)}
        self.models = [name for name in MODELS if name in chosen]
        evaluations = limits.whole("evaluations", options.get("evaluations", PAPER_EVALUATIONS), 1, limits.EVALUATIONS)
        if (config := options.get("config")) is not None:
            config = Configuration(config).for_run(self.problems[0].situation(evaluations))
        self.space = choose_space(config, options.get("parameters"), options.get("space"))
        smallest = self.space.configuration(self.space.point(self.space.cube()[0]))
        sizes = (one.active().get(RESULT_SIZE.flag, RESULT_SIZE.default) for one in (smallest, self.space.default))
        self.runs = Runs(self.problems, evaluations, common_size(sizes))

        given = {name: value for name, value in {**own, **options}.items() if name not in Execution.__annotations__}
        arguments = "".join(f", {name}={value!r}" for name, value in given.items() if value is not None)
        self._kind = f"metamodel {call}"
        self.execution: Any = {name: value for name, value in options.items() if name in Execution.__annotations__}
        self.facts = {
            "Command": options.get("command") or f"autonsga.metamodel.{call}({self.problem_names}{arguments})",
            "Parameters": self.space.summary(),
            "Default": str(self.space.default),
        }

    def subject(self) -> dict[str, Any]:
        return describe(self._kind, self.runs, self.references) | {
            "space": parameter_text(self.space.declared),
            "config": flags_of(self.space.default),
            "seed": self.seed,
        }

    @contextmanager
    def session(self, total: int) -> Iterator[tuple[Runner, list[Reference]]]:
        """A runner for about `total` runs, and a reference for every problem."""
        total += PILOT_RUNS * self.references.count(None)
        # As in worker processes: a sum must not depend on how many threads took it.
        with threadpool_limits(1), session(self.subject(), total, self.execution) as runner:
            yield runner, run_pilots(runner, self.runs, self.references, runner.map)
