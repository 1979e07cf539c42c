"""The end of a tuning: its winner against its rivals, on seeds that the tuner never saw."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from autonsga.algorithms.configuration import Configuration
from autonsga.batch.runs import VALIDATION_SEEDS, Runs, fresh_seeds, mean_over_run, score
from autonsga.files.table import Cell, Table
from autonsga.native.kernel import Vector
from autonsga.study.comparison import Comparison, comparison_tasks, run_comparison
from autonsga.study.statistics import LEVEL, quartiles
from autonsga.study.summaries import (
    basis,
    caveat,
    in_words,
    lead_of,
    marks,
    medians,
    outcomes_between,
    remarks,
    run_span,
)
from autonsga.tuning.budgeting import roughly
from autonsga.tuning.explaining import cost_name
from autonsga.tuning.ledger import Ledger
from autonsga.tuning.setup import AUTO, DEFAULT, Setup

TUNED, TO_BEAT = 0, 1  # places among the configurations
MOST_NAMED = 4
SPOKEN = {DEFAULT: "the default", AUTO: "auto"}


class Curve(NamedTuple):
    """The cost of a run after so many evaluations."""

    costs: dict[int, float]
    first_feasible: float  # the evaluations before which the costs are only bounds

    def at(self, moments: Vector) -> Vector:
        costs = np.interp(moments, list(self.costs), list(self.costs.values()))
        return np.where(moments < self.first_feasible, np.inf, costs)


def briefly(found: dict[int, list[str]]) -> str:
    """Long lists of problems are counted, and the table names them."""
    total = sum(map(len, found.values()))
    counted = {
        outcome: [f"all {total}" if len(names) == total else f"{len(names)} of {total}"]
        if len(names) > MOST_NAMED
        else names
        for outcome, names in found.items()
    }
    return in_words(counted)


def validate(setup: Setup, ledger: Ledger, winner: Configuration, runs: int) -> "Validation":
    ledger.runner.progress.stage("Validating")
    job = Runs(setup.problems, setup.budgets, setup.size, traced=setup.anytime)
    seeds, configurations = fresh_seeds(VALIDATION_SEEDS, setup.seed, runs), {"tuned": winner, **setup.rivals}
    references = dict(enumerate(setup.references))
    counts = {"tuned": runs, **setup.validation_counts(runs)}
    comparison = run_comparison(
        ledger.runner, job, references, configurations, seeds, setup.indicator, "validation/", fewer=counts
    )
    owners = [owner for owner, count in enumerate(counts.values()) for _ in range(count)]
    curves: list[list[list[Curve]]] = [[[] for _ in references] for _ in configurations]
    for place, reference in enumerate(comparison.references):
        records = job.records(ledger.recall, comparison_tasks([place], configurations, seeds, counts))
        for owner, run in zip(owners, records, strict=True):
            if run.snapshots and (setup.anytime or owner == TUNED):
                fronts = run.snapshots.items()
                costs = {made: score(front, run.violation, reference, setup.indicator) for made, front in fronts}
                first_feasible = min((made for made, front in fronts if len(front)), default=np.inf)
                curves[owner][place].append(Curve(costs, first_feasible))
    return Validation(setup, comparison, curves)


class Validation:
    """`tested` is the comparison with the costs that the tuner minimised, on which the verdict rests."""

    def __init__(self, setup: Setup, comparison: Comparison, curves: list[list[list[Curve]]]) -> None:
        """`curves` are by configuration, then problem."""
        self.setup, self.comparison, self.tested, self._curves = setup, comparison, comparison, curves[TUNED]
        if setup.anytime:
            self.tested = replace(comparison)
            self.tested.costs = np.full(comparison.costs.shape, np.nan)
            for owner, place in np.ndindex(comparison.run_counts.shape):
                means = [mean_over_run(curve.costs, setup.budgets[place]) for curve in curves[owner][place]]
                self.tested.costs[owner, place, : len(means)] = means
        self._rival = comparison.algorithms[TO_BEAT]
        self._lead = lead_of(outcomes_between(self.tested, TUNED, TO_BEAT))

    @cached_property
    def is_improvement(self) -> bool:
        """Whether the winner beat its rival on more problems than it lost. Against auto, its mean counts too."""
        mean = np.nanmedian(self.tested.costs, axis=2).mean(axis=1)
        return self._lead > 0 and (self._rival != AUTO or bool(mean[TUNED] <= mean[TO_BEAT]))

    @property
    def best(self) -> Configuration:
        """auto keeps its place in a tie, since it also suits other budgets and problems."""
        is_tuned = self.is_improvement if self._rival == AUTO else self._lead >= 0
        return self.comparison.configurations["tuned" if is_tuned else self._rival]

    def table(self) -> Table:
        """The measure that was tested."""
        tested = self.tested
        if not self.setup.anytime:
            return medians(tested, tested.shown_indicator)
        rows, records = [], [["problem", "algorithm", "median", "iqr"]]
        for problem, middle, width in zip(
            tested.problem_names, *(part.T for part in quartiles(tested.costs)), strict=True
        ):
            cells = zip(middle, width, marks(middle), strict=True)
            rows.append([Cell(problem), *(Cell(f"{median:#.4g} ({iqr:.1e})", mark) for median, iqr, mark in cells)])
            records += [[problem, *own] for own in zip(tested.algorithms, middle.tolist(), width.tolist(), strict=True)]
        note = f"Median (interquartile range) of {run_span(tested)} runs. The cost is {self._measure()}."
        return Table("Anytime cost (lower is better)", ["Problem", *tested.labels], rows, note, records)

    def verdict(self, calls: int, others: Sequence[str]) -> list[str]:
        """The headline first. `calls` are what the tuning cost, and `others` are sentences to include."""
        tested, names, training = self.tested, self.tested.problem_names, self.setup.training
        found, details = outcomes_between(tested, TUNED, TO_BEAT), []
        for group, members in (
            ("the training problems", names[:training]),
            ("the test problems, which the tuner never saw", names[training:]),
        ):
            if members:
                own = {outcome: [name for name in problems if name in members] for outcome, problems in found.items()}
                subject = "it" if self.best is tested.configurations["tuned"] else "the tuned one"
                details.append(f"On {group if len(names) > 1 else 'fresh seeds'}, {subject} is {briefly(own)}.")
        if AUTO in tested.algorithms:
            details += self._against_auto(calls)
        headline = self._headline()
        if warning := caveat(tested):
            kept = "the tuned configuration" if self.best is tested.configurations["tuned"] else SPOKEN[self._rival]
            headline = f"{warning} The one to use is {kept}."
        return [headline, *details, *remarks(tested), *others, self._basis()]

    def _headline(self) -> str:
        rival = SPOKEN[self._rival]
        if self.is_improvement:
            return f"The tuned configuration is better than {rival}."
        if self._lead < 0:
            opening = "The default" if self._rival == DEFAULT else rival
            return f"{opening} is better than the tuned configuration, so {rival} is the best to use."
        if self._lead > 0:
            return "The tuned one wins on more problems than auto, but loses by more, so auto is the best to use."
        ending = ", so auto stays the one to use" if self._rival == AUTO else ""
        return f"The tuned configuration is neither better nor worse than {rival} overall{ending}."

    def _against_auto(self, calls: int) -> list[str]:
        auto, said = self.tested.algorithms.index(AUTO), []
        found = outcomes_between(self.tested, TUNED, auto)
        if auto != TO_BEAT:
            advice = " Use auto, unless you need a configuration of this space." if lead_of(found) < 0 else ""
            said.append(f"Against auto, which needs no tuning, the tuned one is {briefly(found)}.{advice}")
        # What is saved on problems that the tuner never saw is what later solves can expect.
        places = range(self.setup.training, len(self._curves)) or range(self.setup.training)
        names = [self.tested.problem_names[place] for place in places]
        lead = lead_of({outcome: [name for name in own if name in names] for outcome, own in found.items()})
        share = 1.0
        if lead > 0 and (self.is_improvement or auto != TO_BEAT):
            share = float(np.median([self._share_to_match(place, auto) for place in places]))
        budget = float(np.median([self.setup.budgets[place] for place in places]))
        where = " on the test problems" if places[0] else ""
        if not (saved := roughly((1 - share) * budget)):
            return [
                *said,
                f"No saving of evaluations over auto was shown{where}, so the tuning may never pay for itself.",
            ]
        solves = max(roughly(calls / saved), 2)
        saving = (
            f"The tuned one reaches auto's final quality{where} after about {share:.0%} of the evaluations. That saves "
            f"{saved:,} in a solve, so the tuning has paid for itself after about {solves:,} solves."
        )
        return [*said, saving]

    def _share_to_match(self, place: int, rival: int) -> float:
        """The share of the budget after which the winner's median run is as good as the rival's is at the end."""
        shares, target = np.arange(1, 101) / 100, np.nanmedian(self.comparison.costs[rival, place])
        moments = shares * self.setup.budgets[place]
        costs = [curve.at(moments) for curve in self._curves[place]]
        return float(shares[np.median(costs, axis=0) <= target].min(initial=1.0))

    def _measure(self) -> str:
        return cost_name(self.setup.indicator, self.setup.anytime)

    def _basis(self) -> str:
        budgets = set(self.setup.budgets)
        if not self.setup.anytime and len(budgets) == 1:
            return basis(self.tested)
        span = " to ".join(f"{budget:,}" for budget in sorted({min(budgets), max(budgets)}))
        runs = f"{run_span(self.tested)} runs of {span} evaluations"
        return f"Measure: {self.table().title}, over {runs}, with rank-sum tests at {LEVEL:.0%} and Holm's correction."
