"""`autonsga.metamodel.tune`: sample, fit, optimise the models, and let real runs choose the winner."""

from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any, Unpack

from autonsga.batch.pilot import pilot_tasks
from autonsga.batch.runs import Runs
from autonsga.common import limits
from autonsga.files.table import Table, table_files
from autonsga.indicators import DEFAULT_COST, indicator_named
from autonsga.metamodel.bilevel import MOST_SEEDS, Bilevel, Options, dead_end
from autonsga.metamodel.scoring import Scorer
from autonsga.metamodel.search import Proposal, Search
from autonsga.metamodel.trial import Candidate, hold_trial
from autonsga.metamodel.tuning_report import search_sections, trial_summary, trial_table
from autonsga.problems.benchmarks import zdt
from autonsga.tuning.scenario import DEFAULT_BUDGET, VALIDATION_RUNS
from autonsga.tuning.validation import Tuning, keep_best_fronts, validate, write_report

TRIAL_SHARE, BEST_SAMPLES, LEAST_BUDGET = 0.2, 5, 20  # the least budget is for each problem


@dataclass(repr=False)
class MetamodelTuning(Tuning):
    """`candidates` are what ran in the trial, the winner first. Their points have a value for each parameter."""

    parameters: list[str] = field(default_factory=list)
    candidates: list[Candidate] = field(default_factory=list)

    def table(self) -> Table:
        """The predicted and the measured values, side by side."""
        return trial_table(self.candidates, self.validation.indicator, len(self.validation.problems))


def tune(
    problems: Any = None,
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
    plain, space, count = bilevel.runs, bilevel.space, len(bilevel.problems)
    budget = limits.whole("the budget", budget, LEAST_BUDGET * count, limits.RUNS)
    validation_runs = limits.whole("validation_runs", validation_runs, 5, MOST_SEEDS)
    all_zdt = all(getattr(problem, "kernel", None) is zdt.evaluate for problem in bilevel.problems)
    indicator = indicator_named(str(indicator or ("igd" if all_zdt else DEFAULT_COST)))
    settings = {"budget": budget, "indicator": indicator, "validation_runs": validation_runs, "models": bilevel.models}
    with bilevel.session(settings, budget + 2 * validation_runs * count) as (runner, scales):
        scorer = Scorer(runner, Runs(plain.problems, plain.evaluations, plain.size, indicator, scales), space)
        search, trial_runs = Search(bilevel, scorer, indicator), int(TRIAL_SHARE * budget) // count
        search.run(budget // count - trial_runs)
        runner.folder.write({"samples.csv": search.samples_csv()})
        if not search.surfaces:
            raise dead_end(runner, search.remarks, "Raise --budget, or change the parameters or --evaluations.")

        best, *good = search.best_samples(BEST_SAMPLES)
        proposals = [Proposal("default", None), best, *reversed(search.optima), *good]
        candidates = hold_trial(scorer, proposals, trial_runs, bilevel.seed)
        winner = space.configuration(candidates[0].point)
        rules: dict[str, Any] = {"training": count, "seed": bilevel.seed, "indicator": indicator}
        validated = validate(runner, plain, bilevel.references, winner, space.default, runs=validation_runs, **rules)
        tuning = MetamodelTuning(**vars(validated), parameters=space.names, candidates=candidates)
        tuning.elites = [space.configuration(one.point) for one in candidates if one.runs == candidates[0].runs]
        tuning.verdict[-1:-1] = [trial_summary(candidates, indicator), *search.remarks]
        pilots = pilot_tasks(place for place, known in enumerate(bilevel.references) if known is None)
        keep_best_fronts(runner, plain, tuning, [(plain, pilots), (scorer.job, list(scorer.tasks))])

        if runner.folder.keeps_results:
            runner.progress.stage("Writing the report")
            trial = trial_table(candidates, indicator, count, space.names)
            runner.folder.write(table_files({"trial": trial}))
            facts = {
                "Search": f"seed {bilevel.seed}, {len(scorer.tasks):,} runs, scikit-learn {version('scikit-learn')}"
            }
            write_report(runner, tuning, search_sections(search, candidates[0], trial), bilevel.facts | facts)
    return tuning
