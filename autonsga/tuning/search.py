"""The loop in which a tuner asks for runs, and is told their costs."""

import time
from collections.abc import Sequence
from contextlib import closing

from autonsga.batch.runs import Runs, Task, flags_of
from autonsga.tuning.ledger import Ledger
from autonsga.tuning.record import Entry, Record
from autonsga.tuning.stopping import Referee
from autonsga.tuning.tuners import Trial, Tuner


class Search:
    """Runs are stopped early if the job keeps their curves."""

    def __init__(self, ledger: Ledger, job: Runs) -> None:
        self.ledger, self.job, self.record = ledger, job, Record()
        self._referee = Referee() if job.checked else None
        self._flags: dict[int, str] = {}

    def run(self, tuner: Tuner, runs: int, deadline: float | None) -> Record:
        runner, record = self.ledger.runner, self.record
        runner.progress.stage("Racing")
        tuner.start(runs, runner)
        with closing(tuner):
            while trials := tuner.ask():
                entries = self._entries(trials)
                record.entries += entries
                # The journal notes where the clock ended the search, so that a replay ends there too.
                if deadline and time.monotonic() > deadline:
                    runner.folder.decide("raced", lambda: len(record.entries))
                if deadline and len(record.entries) == runner.folder.note("raced"):
                    runner.progress.say(f"Time is up for the race after {len(record.entries):,} runs.")
                    record.was_cut_short = True
                    break
                tuner.tell([entry.cost for entry in entries])
        runner.folder.decide("raced", lambda: 0)  # a finished search is never cut short when it is replayed
        record.elites = [record.survivors()] if record.was_cut_short else tuner.elites
        return record

    def _entries(self, trials: Sequence[Trial]) -> list[Entry]:
        for trial in trials:
            if trial.number not in self._flags:
                self.record.configurations[trial.number] = trial.configuration
                self._flags[trial.number] = flags_of(trial.configuration)
        if (referee := self._referee) is None:
            return self._make(trials, [()] * len(trials))
        referee.choose_elites(trials)
        elites = [trial for trial in trials if referee.is_elite(trial)]
        others = [trial for trial in trials if not referee.is_elite(trial)]
        first = iter(self._make(elites, [()] * len(elites)))
        referee.set_pace()
        second = iter(self._make(others, list(map(referee.bars, others))))
        return [next(first if referee.is_elite(trial) else second) for trial in trials]

    def _make(self, trials: Sequence[Trial], bars: Sequence[tuple[float, ...]]) -> list[Entry]:
        tasks = [
            Task(trial.problem, self._flags[trial.number], trial.seed, bars=own)
            for trial, own in zip(trials, bars, strict=True)
        ]
        entries = []
        for trial, run in zip(trials, self.job.records(self.ledger.map, tasks), strict=True):
            cost = self._referee.note(trial, run) if self._referee else run.cost
            facts = run.violation, run.failures, run.evaluations, run.is_stopped
            entries.append(Entry(trial.number, trial.problem, trial.seed, cost, *facts))
        return entries
