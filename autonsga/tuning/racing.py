"""`autonsga.tune`: from a scenario to the tuner and the rivals that the pipeline gets."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from autonsga.batch.runs import Runs
from autonsga.batch.session import Execution, describe
from autonsga.common.errors import UserError, refuse_unknown
from autonsga.irace.environment import NoIrace
from autonsga.irace.parameter_file import parameter_text
from autonsga.parameters.declaration import Value
from autonsga.tuning.budgeting import TIMED_RUNS
from autonsga.tuning.extras import require_extra
from autonsga.tuning.first_format import as_first_asked, first_subject, is_replaced
from autonsga.tuning.pipeline import run_tuning
from autonsga.tuning.result import Tuning
from autonsga.tuning.scenario import Scenario, Settings, shipped
from autonsga.tuning.setup import AUTO, DEFAULT, Setup, auto_returning
from autonsga.tuning.tuners import Tuner
from autonsga.tuning.tuners.irace import IraceTuner
from autonsga.tuning.tuners.optuna import OptunaTuner
from autonsga.tuning.tuners.sampling import RandomTuner


def tune(problems: Any = None, *, scenario: str | Path | None = None, **options: Any) -> Tuning:
    """Tune on some problems, or as a scenario says: a shipped name such as "wfg", a TOML file or irace's scenario.txt.

    The options are a scenario's settings (`budget`, `evaluations`, `seed`, `time`, `space`, `tuner` and so on), which
    override the scenario's own, and those of `Execution` (`out`, `workers`, `scheduler` and so on).
    """
    if isinstance(problems, str | Path) and _names_a_scenario(problems):
        problems, scenario = None, problems
    refuse_unknown("argument", options, [*Settings.__annotations__, *Execution.__annotations__])
    execution: Any = {name: options.pop(name) for name in Execution.__annotations__ if name in options}
    checked = Scenario(scenario, options | {"problems": problems})
    given = {"scenario": scenario, **options} if scenario else options
    arguments = [repr([problem.name for problem in checked.training])]
    arguments += [f"{name}={value!r}" for name, value in given.items()]
    return tune_scenario(checked, {"command": f"autonsga.tune({', '.join(arguments)})", **execution})  # type: ignore[typeddict-item]


def _names_a_scenario(given: str | Path) -> bool:
    # A problem's name may end as a file's does, as in flowshop:tai20_5.txt.
    is_file = str(given).endswith(".toml") or (str(given).endswith(".txt") and Path(given).is_file())
    return is_file or str(given) in shipped()


def tune_scenario(scenario: Scenario, execution: Execution) -> Tuning:
    stored = first_subject(execution)
    asked = stored and as_first_asked(scenario, stored)
    setup = _setup(asked, stored) if asked else _setup(scenario, None)
    if stored and asked and is_replaced(stored, setup.subject, execution):
        setup = _setup(scenario, None)
    try:
        return run_tuning(setup, execution)
    except NoIrace as error:
        raise UserError(f"{error} To tune without R: {_with_optuna(execution.get('command', ''))}") from None


def _with_optuna(command: str) -> str:
    if not command.startswith("autonsga tune"):
        return 'autonsga.tune(..., tuner="optuna")'
    return re.sub(r" --tuner[ =]\w+", "", command) + " --tuner optuna"


def _setup(scenario: Scenario, stored: Mapping[str, Any] | None) -> Setup:
    """`stored` is the subject of a tuning that autonsga 0.1.0 began."""
    space, starts = scenario.space, stored["start"] if stored else scenario.starts()
    size, generator = space.result_size(), np.random.default_rng(scenario.seed)
    subject = describe("tune", Runs(scenario.problems, scenario.budgets, size), scenario.references) | {
        "training problems": len(scenario.training),
        "space": parameter_text(space),
        **{name: getattr(scenario, name) for name in ("budget", "seconds", "seed", "indicator", "irace")},
        **{name: getattr(scenario, name) for name in ("validation_runs", "ablation_runs")},
        "start": starts,
    }
    rivals = {DEFAULT: scenario.default}
    if not stored:
        subject |= {name: getattr(scenario, name) for name in ("tuner", "anytime", "early_stopping", "budgets")}
        # Whoever tunes in a smaller space wants one of its configurations, even if auto is better.
        rivals = {} if scenario.space_name == "full" else rivals
        rivals[AUTO] = auto_returning(size)
    tuner = _tuner(scenario, starts)
    if scenario.budget < tuner.fewest_runs:
        raise UserError(
            f"a budget of {scenario.budget} runs is too small: this tuner needs {tuner.fewest_runs}. Raise --budget."
        )
    return Setup(
        tuner=tuner,
        problems=scenario.problems,
        training=len(scenario.training),
        references=scenario.references,
        budgets=scenario.budgets,
        size=size,
        indicator=scenario.indicator,
        seed=scenario.seed,
        budget=scenario.budget,
        rivals=rivals,
        validation_runs=scenario.validation_runs,
        ablation_runs=scenario.ablation_runs,
        subject=subject,
        samples=[] if stored and not scenario.seconds else [space.sample(generator) for _ in range(TIMED_RUNS)],
        seconds=scenario.seconds,
        anytime=scenario.anytime,
        early_stopping=scenario.early_stopping and not stored,
        plugins=scenario.plugins,
        notes=scenario.notes,
    )


def _tuner(scenario: Scenario, starts: Sequence[Mapping[str, Value]]) -> Tuner:
    space, names, seed = scenario.space, [problem.name for problem in scenario.training], scenario.seed
    if scenario.tuner == "irace":
        return IraceTuner(space, starts, names, seed, scenario.irace)
    if scenario.tuner != "metamodel":
        return {"optuna": OptunaTuner, "random": RandomTuner}[scenario.tuner](space, starts, len(names), seed)
    require_extra("metamodel", "sklearn", "metamodels need scikit-learn")
    from autonsga.tuning.tuners.metamodel.space import around
    from autonsga.tuning.tuners.metamodel.tuner import MetamodelTuner

    situation = scenario.situations[0]
    centre = starts[0] if starts else space.nearest(scenario.default, situation.variables)
    if scenario.space_name == "full" and "start" not in scenario.settings:
        centre = space.nearest(auto_returning(space.result_size()).for_run(situation), situation.variables)
    return MetamodelTuner(around(space, centre), len(names), seed, scenario.indicator)
