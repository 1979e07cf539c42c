"""The stages of every tuning: pilot runs, the tuner's search, and the proof and the explanation of its winner."""

import time
from collections import Counter
from collections.abc import Sequence

from autonsga.algorithms.configuration import Configuration
from autonsga.batch.pilot import run_pilots
from autonsga.batch.runs import Runs
from autonsga.batch.session import Execution, session
from autonsga.common.errors import UserError
from autonsga.common.naming import distinct, file_name
from autonsga.files.csv_text import csv_text
from autonsga.files.table import table_files
from autonsga.indicators import Reference
from autonsga.indicators.references import scale_text
from autonsga.native import library
from autonsga.tuning import budgeting
from autonsga.tuning.ablation import ablate
from autonsga.tuning.best_fronts import keep_best_fronts
from autonsga.tuning.budgeting import Plan
from autonsga.tuning.explaining import Explanation, remember, remembered
from autonsga.tuning.importance import importances
from autonsga.tuning.ledger import Ledger, Spending
from autonsga.tuning.record import Record
from autonsga.tuning.report import write_report
from autonsga.tuning.result import Tuning
from autonsga.tuning.search import Search
from autonsga.tuning.setup import Setup
from autonsga.tuning.tuners import Account
from autonsga.tuning.validation import Validation, validate


def run_tuning(setup: Setup, execution: Execution) -> Tuning:
    setup.tuner.prepare()
    plan = budgeting.plan_by_runs(setup, 0 if setup.seconds else setup.budget)
    with session(setup.subject, plan.total(setup), execution) as runner:
        folder, ledger = runner.folder, Ledger(runner)
        library.load()  # a race soon needs most kernels, and compiling them is not the tuning's time
        runner.workers  # noqa: B018  (on a cluster this waits for the first workers, which is not the tuning's time)
        started = time.monotonic()
        for note in setup.notes:
            runner.progress.say(note)
        plan, timed_calls = _plan(setup, ledger, plan, started, is_quiet=execution.get("quiet", False))
        scales = _scales(setup, ledger)
        deadline = setup.seconds and started + setup.seconds * (budgeting.RACE_SHARE + budgeting.VALIDATION_SHARE / 2)
        record = Search(ledger, setup.scored(scales, setup.stops_early)).run(setup.tuner, plan.race, deadline)
        elites = _elites(setup, ledger, record)
        account = Account() if record.was_cut_short else setup.tuner.account()
        folder.write(account.files)

        validation = validate(setup, ledger, elites[0], plan.validation_runs) if plan.validation_runs else None
        best = validation.best if validation else elites[0]
        folder.write({"best.txt": f"{best}\n", "winner.txt": f"{elites[0]}\n"})
        fronts = keep_best_fronts(setup, ledger)
        explanation = _explain(setup, ledger, scales, record, validation, plan.ablation_runs)

        verdict = ["The winner was not validated, so it may be no better than auto.", *account.remarks]
        if validation:
            gains = [explanation.summary()] if validation.is_improvement and explanation.shares() else []
            verdict = validation.verdict(ledger.calls, [*gains, *account.remarks])
        spent = Spending(ledger.runs, ledger.calls + timed_calls, ledger.stopped, time.monotonic() - started)
        tuning = Tuning(best, elites[0], elites, verdict, fronts, spent, setup, validation)
        if folder.keeps_results:
            runner.progress.stage("Writing the report")
            folder.write(table_files(explanation.tables(), "explanation/"))
            write_report(runner, tuning, record, explanation, account.sections(), execution.get("command", ""))
    return tuning


def _plan(setup: Setup, ledger: Ledger, plan: Plan, started: float, is_quiet: bool) -> tuple[Plan, int]:
    """The plan, which the user is told, and the calls that were made to time it. A resumed tuning keeps both."""
    runner, folder = ledger.runner, ledger.runner.folder
    is_unplanned = setup.seconds and folder.note("plan") is None
    is_untold = setup.samples and not (setup.seconds or is_quiet) and folder.note("timed calls") is None
    if is_unplanned or is_untold:
        pace = budgeting.measure_pace(setup, runner)
        folder.set_note("timed calls", pace.calls)
        if setup.seconds:
            plan = budgeting.plan_by_time(setup, runner, pace, setup.seconds - (time.monotonic() - started))
            folder.set_note("plan", plan)
        runner.progress.say(budgeting.forecast(setup, plan, pace, runner.workers))
    if setup.seconds:
        plan = Plan(*folder.note("plan")[: len(Plan._fields)])
        runner.progress.total = plan.total(setup)
    return plan, folder.note("timed calls") or 0


def _scales(setup: Setup, ledger: Ledger) -> list[Reference]:
    job = Runs(setup.problems, setup.budgets, setup.size)
    scales = run_pilots(ledger.runner, job, setup.references[: setup.training], ledger.map)
    names = distinct(map(file_name, distinct(problem.name for problem in setup.problems)))
    ledger.runner.folder.write({f"scales/{names[place]}.json": scale_text(scales[place]) for place in setup.unscaled()})
    return scales


def _elites(setup: Setup, ledger: Ledger, record: Record) -> list[Configuration]:
    folder = ledger.runner.folder
    folder.write(record.files(distinct(problem.name for problem in setup.problems)))
    if record.all_tied():
        why = "no run found a feasible point" if record.entries[0].violation else "it may be too easy or too hard"
        raise UserError(
            f"there is no winner: every configuration got the same cost in all {len(record.entries):,} runs "
            f"({why}). Check the function, or change --evaluations or --indicator."
        )
    header = ("rank", "configuration", "runs", "mean_cost", "flags")
    folder.write({"elites.csv": csv_text([header, *record.elite_rows()])})
    return [record.configurations[number] for number in record.elites[-1]]


def _explain(
    setup: Setup,
    ledger: Ledger,
    scales: Sequence[Reference],
    record: Record,
    validation: Validation | None,
    runs: int,
) -> Explanation:
    if explanation := remembered(ledger.runner.folder):
        return explanation
    job, winner = setup.scored(scales), record.configurations[record.elites[-1][0]]
    name, rival = next(iter(setup.rivals.items()))
    choices = Counter(
        rival.for_run(one.situation(budget)) for one, budget in zip(job.problems, job.budgets, strict=True)
    )
    [(origin, _)] = choices.most_common(1)
    label = "the default"
    if rival.is_auto:
        label = name if len(choices) == 1 else f"{name}'s most frequent choice"
    has_no_gain = validation is not None and not validation.is_improvement
    path = []
    # Without a gain there is nothing to explain, unless the user has asked for these runs.
    if runs and (setup.ablation_runs or not has_no_gain):
        ledger.runner.progress.stage("Explaining")
        path = ablate(ledger.map, job, label, origin, winner, setup.seed, runs)
    explanation = Explanation(path, importances(record), runs, setup.indicator, setup.anytime, label, has_no_gain)
    if ledger.runner.folder.keeps_results:
        remember(ledger.runner.folder, job, explanation, [origin, winner], setup.seed, setup.plugins)
    return explanation
