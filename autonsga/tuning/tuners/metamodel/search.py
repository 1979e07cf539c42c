"""Rounds of sampling and fitting, each in a smaller box around the best samples."""

from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import NamedTuple

import numpy as np

from autonsga.batch.runner import Runner
from autonsga.batch.runs import fresh_seeds
from autonsga.files.csv_text import csv_text
from autonsga.native.kernel import Matrix, Vector
from autonsga.tuning.tuners.metamodel.fitting import Fits, HoldOut, Optimum, failure_remarks
from autonsga.tuning.tuners.metamodel.scoring import SAMPLE_SEEDS, Asking, LogScale, Scorer, shown_sign
from autonsga.tuning.tuners.metamodel.space import Point

MOST_ROUNDS, FEWEST_POINTS_PER_INPUT = 4, 8  # in a round
USUAL_RUNS, ENOUGH_POINTS, MOST_FITTED_POINTS = 3, 200, 500
FOLDS, PROPOSING_MODELS = 5, 2
ELITE_SHARE, FEWEST_ELITES, MARGIN = 0.04, 5, 0.07
# No sample lies on a bound, where models extrapolate and where cliffs such as a mutation probability of 0 lie.
INSET = 0.04


class Proposal(NamedTuple):
    """A point that deserves real runs. None is the default."""

    source: str
    point: Point | None
    predicted: float | None = None


class Surface(NamedTuple):
    """A round's most accurate model, with the samples that it was fitted to. All values are costs."""

    model: str
    scale: LogScale
    box: Matrix
    shares: Matrix
    measured: Vector
    curves: Matrix
    errors: dict[str, float]  # of each model that could be fitted, in cross-validation


@dataclass
class Search:
    """`points`, `costs` and `rounds` have an entry for each sample, and `predicted` the latest model's view of it."""

    scorer: Scorer
    runner: Runner  # for the fits
    models: list[str]
    seed: int
    points: list[Point] = field(default_factory=list)
    costs: Vector = field(default_factory=lambda: np.empty(0))
    rounds: list[int] = field(default_factory=list)
    predicted: dict[int, float] = field(default_factory=dict)
    surfaces: list[Surface] = field(default_factory=list)
    optima: list[Proposal] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)

    def run(self, runs: int) -> Asking[None]:
        """Spend at most this many runs on each problem. The search ends early when a round gives no model."""
        space, runner = self.scorer.space, self.runner
        usual = min(round(USUAL_RUNS / self.scorer.problems), runs // ENOUGH_POINTS)
        replications = max(usual, -(-runs // (MOST_ROUNDS * MOST_FITTED_POINTS)))
        seeds, points = fresh_seeds(SAMPLE_SEEDS, self.seed, replications), runs // replications
        rounds = min(max(points // (FEWEST_POINTS_PER_INPUT * len(space.names)), 1), MOST_ROUNDS)
        generator, box = np.random.default_rng(self.seed), space.cube()
        for number in range(1, rounds + 1):
            runner.progress.stage(f"Round {number} of {rounds}")
            design = space.design(points // rounds, generator, box)
            measured = yield from self.scorer.costs(design, seeds)
            self.costs = np.append(self.costs, measured)
            self.points += design
            self.rounds += [number] * len(design)
            if not runner.folder.note("finished"):
                runner.folder.write({"samples.csv": self.samples_csv()})
            if not self._fit(number, box):
                break
            box = self._narrowed(box, len(design))

    def samples_csv(self) -> str:
        rows = zip(self.rounds, self.points, (shown_sign(self.scorer.indicator) * self.costs).tolist(), strict=True)
        header = ["round", *self.scorer.space.names, self.scorer.indicator]
        return csv_text([header, *([number, *point, value] for number, point, value in rows)])

    def best_samples(self, count: int) -> list[Proposal]:
        best = np.argsort(self.costs, kind="stable")[:count].tolist()
        return [Proposal(f"sample {rank}", self.points[at], self.predicted.get(at)) for rank, at in enumerate(best, 1)]

    def _fit(self, number: int, box: Matrix) -> bool:
        """Choose models by cross-validation on the samples in the box, and optimise them there."""
        runner, space, seed = self.runner, self.scorer.space, self.seed
        shares = space.shares(self.points)
        is_inside = ((box[0] <= shares) & (shares <= box[1])).all(axis=1) | (np.array(self.rounds) == number)
        inside = np.flatnonzero(is_inside)[-MOST_FITTED_POINTS:]
        shares, costs, width = shares[inside], self.costs[inside], box[1] - box[0]
        inputs, scale = (shares - box[0]) / width, LogScale.below(costs)
        job = Fits(inputs, scale.forward(costs))

        ends = np.linspace(0, len(inside), min(FOLDS, len(inside)) + 1).astype(int).tolist()
        folds = [range(*pair) for pair in pairwise(ends)]
        outcomes = runner.map(job, [HoldOut(name, seed, fold) for name in self.models for fold in folds], 0)
        errors, failures = {}, []
        for name in self.models:
            own = list(islice(outcomes, len(folds)))
            failures += [(name, one["failure"]) for one in own if "failure" in one]
            if all("error" in one for one in own):
                errors[name] = float(np.sqrt(np.mean([one["error"] ** 2 for one in own])))

        chosen = sorted(errors, key=errors.__getitem__)[:PROPOSING_MODELS]
        for name, found in zip(
            chosen, runner.map(job, [Optimum(name, seed, INSET) for name in chosen], 0), strict=True
        ):
            if "failure" in found:
                failures.append((name, found["failure"]))
                continue
            point = space.point(box[0] + found["at"] * width)
            self.optima.append(Proposal(f"{name}, round {number}", point, float(scale.back(found["predicted"]))))
            if len(self.surfaces) < number:
                self.surfaces.append(Surface(name, scale, box, shares, costs, scale.back(found["curves"]), errors))
                self.predicted |= zip(inside.tolist(), scale.back(found["fitted"]).tolist(), strict=True)
        self.remarks += failure_remarks(f"In round {number}", failures)
        return len(self.surfaces) == number

    def _narrowed(self, box: Matrix, sampled: int) -> Matrix:
        """Around the samples that are best by measurement and prediction together, since each alone misleads."""
        scale = LogScale.below(self.costs)
        expected = np.array([self.predicted.get(at, cost) for at, cost in enumerate(self.costs)])
        merit = scale.forward(self.costs) + scale.forward(np.maximum(expected, self.costs.min()))
        elites = np.argsort(merit, kind="stable")[: max(FEWEST_ELITES, round(ELITE_SHARE * sampled))]
        shares = self.scorer.space.shares([self.points[at] for at in elites])
        margin = MARGIN * (box[1] - box[0])
        return np.clip([shares.min(axis=0) - margin, shares.max(axis=0) + margin], 0, 1)
