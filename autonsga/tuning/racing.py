"""`autonsga.tune`: pilot runs, irace's race, and then the proof and the explanation of its winner."""

import time
from pathlib import Path
from typing import Any

from autonsga.batch.pilot import PILOT_RUNS, pilot_tasks, run_pilots
from autonsga.batch.runner import Runner
from autonsga.batch.runs import Runs, Task, flags_of
from autonsga.batch.session import Execution, describe, session
from autonsga.common.errors import UserError, refuse_unknown
from autonsga.common.naming import distinct, file_name
from autonsga.common.system import write_whole
from autonsga.files.fronts import csv_text
from autonsga.files.table import table_files
from autonsga.indicators.references import scale_text
from autonsga.irace.files import irace_files
from autonsga.irace.parameter_file import parameter_text
from autonsga.irace.race import Race
from autonsga.tuning.ablation import ablate
from autonsga.tuning.budgeting import RACE_SHARE, VALIDATION_SHARE, Plan, plan_by_runs, plan_by_time
from autonsga.tuning.explaining import Explanation, remember
from autonsga.tuning.importance import importances
from autonsga.tuning.record import Entry, Record
from autonsga.tuning.scenario import Scenario, Settings, shipped
from autonsga.tuning.sections import race_sections
from autonsga.tuning.validation import Tuning, keep_best_fronts, validate, write_report


def tune(problems: Any = None, *, scenario: str | Path | None = None, **options: Any) -> Tuning:
    """Tune with irace on some problems, or as a scenario says: a shipped name such as "wfg", or a TOML file.

    The options are a scenario's settings (`budget`, `evaluations`, `seed`, `time`, `space` and so on), which
    override the scenario's own, and those of `Execution` (`out`, `workers`, `scheduler` and so on).
    """
    if isinstance(problems, str | Path) and (str(problems) in shipped() or str(problems).endswith(".toml")):
        problems, scenario = None, problems
    refuse_unknown("argument", options, [*Settings.__annotations__, *Execution.__annotations__])
    execution: Any = {name: options.pop(name) for name in Execution.__annotations__ if name in options}
    checked = Scenario(scenario, options | {"problems": problems})
    arguments = [repr([problem.name for problem in checked.training])] + [f"scenario={scenario!r}"] * bool(scenario)
    call = f"autonsga.tune({', '.join(arguments + [f'{name}={value!r}' for name, value in options.items()])})"
    return tune_scenario(checked, {"command": call, **execution})  # type: ignore[typeddict-item]


def tune_scenario(scenario: Scenario, execution: Execution) -> Tuning:
    started, training = time.monotonic(), len(scenario.training)
    plain = Runs(scenario.problems, scenario.evaluations, scenario.space.result_size())
    subject = describe("tune", plain, scenario.references) | {
        "training problems": training,
        "space": parameter_text(scenario.space),
        **{name: getattr(scenario, name) for name in ("budget", "seconds", "seed", "indicator", "irace")},
        **{name: getattr(scenario, name) for name in ("validation_runs", "ablation_runs")},
        "start": scenario.starts(),
    }
    unscaled = [place for place in range(training) if scenario.references[place] is None]
    plan = plan_by_runs(scenario, 0 if scenario.seconds else scenario.budget)
    with session(
        subject, PILOT_RUNS * len(unscaled) + (0 if scenario.seconds else plan.total(scenario)), execution
    ) as runner:
        folder, names = runner.folder, distinct(problem.name for problem in scenario.problems)
        scales = run_pilots(runner, plain, scenario.references[:training])
        folder.write(
            {f"scales/{distinct(map(file_name, names))[place]}.json": scale_text(scales[place]) for place in unscaled}
        )
        deadline = None
        if scenario.seconds:
            left = scenario.seconds - (time.monotonic() - started)
            plan = Plan(*folder.decide("plan", lambda: plan_by_time(scenario, runner, plain, left)))
            deadline = time.monotonic() + left * (RACE_SHARE + VALIDATION_SHARE / 2)
            runner.progress.total = runner.progress.done + plan.total(scenario)
            runner.progress.say(f"The time allows a race of {plan.race:,} runs.")

        scored = Runs(scenario.training, scenario.evaluations, plain.size, scenario.indicator, scales)
        record, tasks = _race(scenario, plan, runner, scored, deadline)
        folder.write(record.files(names))
        if record.all_tied():
            why = (
                "no run found a feasible point"
                if record.entries[0].violation
                else "the problem may be too easy or too hard"
            )
            raise UserError(
                f"there is no winner: every configuration got the same cost in all {len(record.entries):,} runs "
                f"({why}). Check the function, or change --evaluations or --indicator."
            )
        folder.write(
            {"elites.csv": csv_text([("rank", "configuration", "runs", "mean_cost", "flags"), *record.elite_rows()])}
        )

        winner, default = record.configuration(record.elites[-1][0]), scenario.default
        options: dict[str, Any] = {"training": training, "seed": scenario.seed, "indicator": scenario.indicator}
        tuning = validate(runner, plain, scenario.references, winner, default, runs=plan.validation_runs, **options)
        tuning.elites = list(map(record.configuration, record.elites[-1]))
        keep_best_fronts(runner, plain, tuning, [(plain, pilot_tasks(unscaled)), (scored, tasks)])

        path = (
            ablate(runner, scored, training, default, winner, scenario.seed, plan.ablation_runs)
            if plan.ablation_runs
            else []
        )
        explanation = Explanation(path, importances(record), plan.ablation_runs, scenario.indicator)
        if explanation.shares() and tuning.is_improvement:
            tuning.verdict.insert(-1, explanation.summary())
        if folder.keeps_results:
            runner.progress.stage("Writing the report")
            remember(folder, scored, explanation, [default, winner], scenario.seed, scenario.plugins)
            folder.write(table_files(explanation.tables(), "explanation/"))
            facts = {
                "Command": execution.get("command", ""),
                "irace": f"version {record.version}, seed {scenario.seed}, {len(record.entries):,} runs",
            }
            write_report(runner, tuning, race_sections(record, explanation), facts)
    return tuning


def _race(
    scenario: Scenario, plan: Plan, runner: Runner, job: Runs, deadline: float | None
) -> tuple[Record, list[Task]]:
    """irace asks for the same runs whenever it starts from the same seed, so the journal is all that resuming needs."""
    folder, workplace = runner.folder, runner.folder.path / "irace"
    instances = {f"{place}-{file_name(problem.name)}": place for place, problem in enumerate(scenario.training)}
    settings = {"maxExperiments": plan.race, "seed": scenario.seed, **plan.irace}
    workplace.mkdir(exist_ok=True)
    for name, text in irace_files(scenario.space, scenario.starts(), list(instances), settings).items():
        write_whole(workplace / name, text)
    record, tasks, full_flags = Record(), [], {}
    with Race(workplace) as race:
        runner.progress.stage("Racing")
        for requests in race.batches():
            batch = []
            for request in requests:
                if request.configuration not in full_flags:
                    configuration = scenario.space.configuration(dict(pair.split("=", 1) for pair in request.values))
                    record.configurations[request.configuration] = str(configuration)
                    full_flags[request.configuration] = flags_of(configuration)
                batch.append(Task(instances[request.instance], full_flags[request.configuration], request.seed))
            for request, task, outcome in zip(requests, batch, runner.map(job, batch), strict=True):
                numbers = (outcome[name] for name in ("cost", "violation", "failures"))
                record.entries.append(Entry(request.configuration, task.problem, task.seed, *numbers))
            tasks += batch
            if deadline and time.monotonic() > deadline and folder.note("raced") is None:
                folder.set_note("raced", len(tasks))
            if deadline and len(tasks) == folder.note("raced"):
                runner.progress.say(f"Time is up for the race after {len(tasks):,} runs.")
                break
            race.answer([entry.cost for entry in record.entries[len(tasks) - len(batch) :]])
    folder.decide("raced", lambda: 0)  # a finished race is never cut short when it is replayed
    record.elites, record.version = race.elites or [record.survivors()], race.version
    return record, tasks
