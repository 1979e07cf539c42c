"""`autonsga.metamodel.tune`: the metamodel tuner, with the options and the defaults of the metamodel paper."""

from dataclasses import dataclass
from typing import Unpack

from autonsga.common import limits
from autonsga.files.table import Table
from autonsga.indicators import DEFAULT_COST, indicator_named
from autonsga.metamodel.bilevel import Bilevel, Options
from autonsga.problems.benchmarks import zdt
from autonsga.tuning.first_format import first_subject, is_replaced
from autonsga.tuning.pipeline import run_tuning
from autonsga.tuning.result import Tuning
from autonsga.tuning.scenario import DEFAULT_BUDGET, VALIDATION_RUNS
from autonsga.tuning.setup import AUTO, DEFAULT, Setup, auto_returning
from autonsga.tuning.tuners.metamodel.report import trial_table
from autonsga.tuning.tuners.metamodel.scoring import MOST_SEEDS
from autonsga.tuning.tuners.metamodel.trial import Candidate
from autonsga.tuning.tuners.metamodel.tuner import MetamodelTuner


@dataclass(repr=False)
class MetamodelTuning(Tuning):
    """`candidates` are what ran in the trial, the winner first. Their points have a value for each parameter."""

    parameters: list[str]
    candidates: list[Candidate]

    def table(self) -> Table:
        """The predicted and the measured values, side by side."""
        assert self.validation
        return trial_table(self.candidates, self.validation.indicator, len(self.validation.problems))


def tune(
    problems: object = None,
    *,
    budget: int = DEFAULT_BUDGET,
    indicator: str | None = None,
    validation_runs: int = VALIDATION_RUNS,
    **options: Unpack[Options],
) -> MetamodelTuning:
    """Find one configuration for the problems, by default ZDT1-4, in at most `budget` runs. Needs no R.

    The indicator is IGD if all the problems are ZDT problems, and otherwise the usual cost.
    With `out`, the folder gets best.txt, the samples and report.html, and the call can be resumed.
    """
    own = {"budget": budget, "indicator": indicator, "validation_runs": validation_runs}
    bilevel = Bilevel("tune", problems, options, own)
    space, count = bilevel.space, len(bilevel.problems)
    all_zdt = all(getattr(problem, "kernel", None) is zdt.evaluate for problem in bilevel.problems)
    indicator = indicator_named(str(indicator or ("igd" if all_zdt else DEFAULT_COST)))
    tuner = MetamodelTuner(space, count, bilevel.seed, indicator, bilevel.models)
    budget = limits.whole("the budget", budget, tuner.fewest_runs, limits.RUNS)
    validation_runs = limits.whole("validation_runs", validation_runs, 5, MOST_SEEDS)
    subject = bilevel.subject() | {"budget": budget, "indicator": indicator, "validation_runs": validation_runs}
    subject["models"] = bilevel.models
    rivals, samples = {DEFAULT: space.default}, []
    stored = first_subject(bilevel.execution)
    if not stored or is_replaced(stored, subject, bilevel.execution):
        subject["tuner"], rivals[AUTO] = "metamodel", auto_returning(bilevel.runs.size)
        samples = [space.configuration(space.point([share] * len(space.names))) for share in (0.25, 0.5, 0.75)]
    setup = Setup(
        tuner=tuner,
        problems=bilevel.problems,
        training=count,
        references=bilevel.references,
        budgets=bilevel.runs.budgets,
        size=bilevel.runs.size,
        indicator=indicator,
        seed=bilevel.seed,
        budget=budget,
        rivals=rivals,
        validation_runs=validation_runs,
        ablation_runs=0,
        subject=subject,
        samples=samples,
        facts=bilevel.facts,
    )
    tuning = run_tuning(setup, bilevel.execution)
    return MetamodelTuning(**vars(tuning), parameters=space.names, candidates=tuner.candidates)
