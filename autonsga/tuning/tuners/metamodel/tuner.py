"""Sample, fit, optimise the models, and let real runs choose the winner."""

from collections.abc import Sequence
from importlib.metadata import version

from threadpoolctl import threadpool_limits

from autonsga.batch.runner import Runner
from autonsga.files.table import table_files
from autonsga.surrogates.models import MODELS
from autonsga.tuning.tuners import Account, Steps, Tuner
from autonsga.tuning.tuners.metamodel.fitting import dead_end
from autonsga.tuning.tuners.metamodel.report import search_sections, trial_summary, trial_table
from autonsga.tuning.tuners.metamodel.scoring import Scorer
from autonsga.tuning.tuners.metamodel.search import Proposal, Search
from autonsga.tuning.tuners.metamodel.space import NumericSpace
from autonsga.tuning.tuners.metamodel.trial import Candidate, hold_trial

TRIAL_SHARE, BEST_SAMPLES, FEWEST_RUNS = 0.2, 5, 20  # the last on each problem


class MetamodelTuner(Tuner):
    takes_estimates = False  # a regression would learn their errors

    def __init__(
        self, space: NumericSpace, problems: int, seed: int, indicator: str, models: Sequence[str] = tuple(MODELS)
    ) -> None:
        super().__init__()
        self.scorer, self.seed, self.models = Scorer(space, problems, indicator), seed, list(models)
        self.title, self.fewest_runs = f"Metamodels by scikit-learn {version('scikit-learn')}", FEWEST_RUNS * problems
        self.candidates: list[Candidate] = []  # of the trial, the winner first

    def search(self, runs: int, runner: Runner) -> Steps:
        scorer, trial_runs = self.scorer, int(TRIAL_SHARE * runs) // self.scorer.problems
        self._rounds = rounds = Search(scorer, runner, self.models, self.seed)
        # As in worker processes: a sum must not depend on how many threads took it.
        with threadpool_limits(1):
            yield from rounds.run(runs // scorer.problems - trial_runs)
        runner.folder.write({"samples.csv": rounds.samples_csv()})
        if not rounds.surfaces:
            raise dead_end(runner.folder, rounds.remarks, "Raise --budget, or change the parameters or --evaluations.")
        runner.progress.stage("Running the optima")
        best, *good = rounds.best_samples(BEST_SAMPLES)
        proposals = [Proposal("default", None), best, *reversed(rounds.optima), *good]
        self.candidates = yield from hold_trial(scorer, proposals, trial_runs, self.seed)
        self.elites = [[scorer.numbers[one.point] for one in self.candidates if one.runs == self.candidates[0].runs]]

    def account(self) -> Account:
        scorer = self.scorer
        table = trial_table(self.candidates, scorer.indicator, scorer.problems, scorer.space.names)
        return Account(
            [trial_summary(self.candidates, scorer.indicator), *self._rounds.remarks],
            lambda: search_sections(self._rounds, self.candidates[0], table),
            table_files({"trial": table}),
        )
