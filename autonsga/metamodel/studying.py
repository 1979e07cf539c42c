"""`autonsga.metamodel.study`: the metamodel paper's Algorithm 1, and real runs of the optima that it predicts."""

from collections.abc import Sequence
from itertools import islice, product
from typing import Any, NamedTuple, Unpack

import numpy as np

from autonsga.batch.runner import Runner
from autonsga.batch.runs import fresh_seeds
from autonsga.common import limits
from autonsga.common.errors import UserError
from autonsga.files.csv_text import csv_text
from autonsga.indicators import INDICATORS
from autonsga.metamodel.bilevel import Bilevel, Options
from autonsga.metamodel.expectation import RESPONSES, Expectations
from autonsga.metamodel.findings import MEASURES, Layout, Study, TestedOptimum
from autonsga.metamodel.study_report import study_files
from autonsga.native.kernel import Matrix, Vector
from autonsga.surrogates.models import MODELS
from autonsga.tuning.tuners.metamodel.fitting import Fits, HoldOut, Optimum, dead_end, failure_remarks
from autonsga.tuning.tuners.metamodel.scoring import MOST_SEEDS, SAMPLE_SEEDS, TRIAL_SEEDS, shown_sign
from autonsga.tuning.tuners.metamodel.space import Point

PAPER = Layout(sizes=(100, 200, 300, 400, 500), test_size=100, designs=10, runs=50, holdouts=10, scaled=False)
QUICK = PAPER._replace(designs=3, runs=10, holdouts=3, scaled=True)
OPTIMISED_MODELS, TRIAL_RUNS = ("PR", "EN"), 50
MOST_SAMPLES = 5000  # kriging's matrices grow with the square of this


class Design(NamedTuple):
    """One Latin hypercube on one problem, with a column of `measured` values for each response."""

    problem: int
    size: int
    number: int
    points: list[Point]
    measured: Matrix

    def response(self, column: int) -> Vector:
        """A run without a feasible point has an infinite IGD. Its sample counts as the worst of the others."""
        values = self.measured[:, column]
        return np.where(np.isfinite(values), values, values[np.isfinite(values)].max(initial=0))


def study(
    problems: Any = None,
    *,
    paper: bool = False,
    sizes: Sequence[int] | None = None,
    test_size: int | None = None,
    designs: int | None = None,
    runs: int | None = None,
    holdouts: int | None = None,
    scaled: bool | None = None,
    **options: Unpack[Options],
) -> Study:
    """Compare how well metamodels predict IGD and the hypervolume from the parameters, by default on ZDT1-4.

    `paper` selects the paper's sizes and raw inputs, and each other argument overrides that.
    With `out`, the folder gets the samples, the tables, the figures and report.html, and the call can be resumed.
    """
    own = dict(zip(Layout._fields, (sizes, test_size, designs, runs, holdouts, scaled), strict=True))
    bilevel = Bilevel("study", problems, options, {"paper": paper or None, **own})
    changes: dict[str, Any] = {name: value for name, value in own.items() if value is not None}
    layout = _checked((PAPER if paper else QUICK)._replace(**changes))
    count = len(bilevel.problems) * layout.designs
    points = count * sum(size + layout.test_size for size in layout.sizes)
    if points * layout.runs > limits.RUNS:
        raise UserError(f"that is {points * layout.runs:,} runs, and the limit is {limits.RUNS:,}. Lower the sizes.")
    fits = count * len(layout.sizes) * len(RESPONSES) * len(bilevel.models) * layout.holdouts
    # The layout is no part of the folder's subject: a task says all about itself, so another layout reuses what it can.
    with bilevel.session(points * layout.runs + fits) as (runner, references):
        settings = repr((layout, bilevel.models))
        if is_changed := runner.folder.note("layout") != settings:
            runner.folder.set_note("layout", None)  # until all the files are of one layout again
        job = Expectations(bilevel.runs, bilevel.space, references)
        sampled = _sample(runner, bilevel, layout, job)
        runner.folder.write({"samples.csv": _samples_csv(bilevel, sampled)}, replace=is_changed)
        found = _fit(runner, bilevel, layout, sampled)
        if np.isnan(found.values["error"]).any(axis=-1).all():
            raise dead_end(runner.folder, found.remarks, "Raise --size, or change the parameters or --evaluations.")
        for design in sampled:
            if (design.size, design.number) == (layout.sizes[-1], 0):
                found.optima += _test_optima(runner, bilevel, job, design)
        if runner.folder.keeps_results:
            runner.progress.stage("Writing the report")
            runner.folder.write(study_files(found, bilevel.facts), replace=is_changed)
            runner.folder.set_note("layout", settings)
    return found


def _checked(layout: Layout) -> Layout:
    given = layout.sizes if isinstance(layout.sizes, Sequence) and layout.sizes else [layout.sizes]
    return Layout(
        tuple(sorted({limits.whole("a sample size", size, 1, MOST_SAMPLES) for size in given})),
        limits.whole("the test size", layout.test_size, 1, MOST_SAMPLES),
        limits.whole("designs", layout.designs, 1, 1000),
        limits.whole("runs", layout.runs, 1, MOST_SEEDS),
        limits.whole("holdouts", layout.holdouts, 1, 1000),
        bool(layout.scaled),
    )


def _seeds(first: int, seed: int, count: int) -> range:
    [start] = fresh_seeds(first, seed, 1)
    return range(start, start + count)


def _sample(runner: Runner, bilevel: Bilevel, layout: Layout, job: Expectations) -> list[Design]:
    runner.progress.stage("Sampling")
    seeds = _seeds(SAMPLE_SEEDS, bilevel.seed, layout.runs)
    drawn = {
        (size, number): bilevel.space.design(
            size + layout.test_size, np.random.default_rng([bilevel.seed, size, number])
        )
        for size, number in product(layout.sizes, range(layout.designs))
    }
    places, sampled = range(len(bilevel.problems)), []
    # The problems take turns, so that the first estimate of the duration holds for all of them.
    cases = [(place, point) for points in drawn.values() for point in points for place in places]
    measured = iter(job.means(runner, cases, seeds))
    for (size, number), points in drawn.items():
        rows = np.array(list(islice(measured, len(points) * len(places))))
        sampled += [Design(place, size, number, points, rows[place :: len(places)]) for place in places]
    return sorted(sampled, key=lambda design: design.problem)


def _samples_csv(bilevel: Bilevel, sampled: list[Design]) -> str:
    rows = (
        [bilevel.problem_names[design.problem], design.size, design.number + 1, *point, *measured]
        for design in sampled
        for point, measured in zip(design.points, design.measured.tolist(), strict=True)
    )
    return csv_text([["problem", "size", "design", *bilevel.space.names, *RESPONSES], *rows])


def _fit(runner: Runner, bilevel: Bilevel, layout: Layout, sampled: list[Design]) -> Study:
    runner.progress.stage("Fitting")
    names, models, space = bilevel.problem_names, bilevel.models, bilevel.space
    shape = (len(RESPONSES), len(names), len(layout.sizes), len(models), layout.designs)
    responses = [np.vstack([one.measured for one in sampled if one.problem == place]) for place in range(len(names))]
    found = Study(layout, names, space.names, models, responses, {name: np.empty(shape) for name in MEASURES})
    failures: dict[str, list[tuple[str, str]]] = {}
    for design, (column, response) in product(sampled, enumerate(RESPONSES)):
        generator = np.random.default_rng([bilevel.seed, design.size, design.number, 1])
        shuffles = generator.integers(2**32, size=layout.holdouts).tolist()
        # Models that are indifferent to the scale always get scaled inputs, so both kinds of study share their fits.
        raw = [name for name in models if MODELS[name].measures_distances and not layout.scaled]
        scaled = [name for name in models if name not in raw]
        for inputs, group in ((space.shares(design.points), scaled), (np.array(design.points, float), raw)):
            tasks = [HoldOut(name, shuffle, range(layout.test_size)) for name in group for shuffle in shuffles]
            outcomes = runner.map(Fits(inputs, design.response(column)), tasks)
            for name in group:
                own = list(islice(outcomes, layout.holdouts))
                cell = (column, design.problem, layout.sizes.index(design.size), models.index(name), design.number)
                for measure in MEASURES:
                    found.values[measure][cell] = np.mean([one.get(measure, np.nan) for one in own])
                where = f"For {INDICATORS[response].title} on {names[design.problem]} with {design.size} samples"
                failures.setdefault(where, []).extend((name, one["failure"]) for one in own if "failure" in one)
    alike: dict[tuple[tuple[str, str], ...], list[str]] = {}
    for where, pairs in failures.items():
        alike.setdefault(tuple(dict.fromkeys(pairs)), []).append(where)
    for reasons, (first, *others) in alike.items():
        found.remarks += failure_remarks(f"{first} (and {len(others)} more like it)" if others else first, reasons)
    for name, measured in zip(names, responses, strict=True):
        if count := np.count_nonzero(np.isinf(measured[:, 0])):
            found.remarks.append(
                f"On {name}, {count:,} samples had a run without a feasible point. They count as the worst IGD."
            )
    return found


def _test_optima(runner: Runner, bilevel: Bilevel, job: Expectations, design: Design) -> list[TestedOptimum]:
    runner.progress.stage("Running the optima")
    space, seeds, tested = bilevel.space, _seeds(TRIAL_SEEDS, bilevel.seed, TRIAL_RUNS), []
    models = [name for name in OPTIMISED_MODELS if name in bilevel.models]
    for column, response in enumerate(RESPONSES):
        sign = shown_sign(response)
        fits = Fits(space.shares(design.points)[: design.size], sign * design.response(column)[: design.size])
        for name, optimum in zip(
            models, runner.map(fits, [Optimum(name, bilevel.seed) for name in models]), strict=True
        ):
            if "failure" not in optimum:
                point, problem = space.point(optimum["at"]), bilevel.problem_names[design.problem]
                cases = [(design.problem, point), (design.problem, None)]
                measured = job.means(runner, cases, seeds)[:, column].tolist()
                tested.append(TestedOptimum(problem, response, name, point, sign * optimum["predicted"], *measured))
    return tested
