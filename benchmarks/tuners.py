"""The figures of docs/metamodels.md.

python benchmarks/tuners.py quality [REPEATS]   the tuner, the default and the paper's optima on ZDT1-4
python benchmarks/tuners.py speed               sampling against the bare engine, and each model's fit
"""

import os
import sys
import time

import numpy as np

import autonsga
from autonsga.batch.folder import Outcome
from autonsga.common.system import cores
from autonsga.indicators.references import true_reference
from autonsga.metamodel.bilevel import PAPER_EVALUATIONS, PAPER_PROBLEMS, Bilevel
from autonsga.metamodel.choosing import choose_space
from autonsga.metamodel.expectation import Expectations, Replications, Yardstick
from autonsga.problems.names import resolve_one
from autonsga.surrogates.models import MODELS
from autonsga.tuning.tuners.metamodel.space import Point

BUDGET, FRESH_SEEDS = 3000, range(7 * 10**15, 7 * 10**15 + 50)
# The metamodel paper's Table V: pop, pm, eta_m, pc, eta_c and Cpop.
TABLE_V = {
    "PR": {
        "ZDT1": (2, 0.52, 44.77, 0.60, 0, 1),
        "ZDT2": (100, 0.39, 37.34, 1, 0, 1),
        "ZDT3": (2, 0.33, 13.77, 0.54, 0, 1),
        "ZDT4": (100, 0, 34.34, 1, 61.98, 1),
    },
    "EN": {
        "ZDT1": (2, 0.55, 48.86, 0.62, 0, 1),
        "ZDT2": (100, 0.37, 31.02, 1, 0, 1),
        "ZDT3": (2, 0.35, 18.55, 0.56, 0, 1),
        "ZDT4": (100, 0, 33.71, 1, 79.87, 1),
    },
}


def by_metamodels(problem: str, seed: int) -> autonsga.Configuration:
    return autonsga.metamodel.tune(problem, budget=BUDGET, seed=seed, validation_runs=5, workers=1, quiet=True).winner


def mean_igd(name: str, configuration: autonsga.Configuration) -> float:
    problem = resolve_one(name)
    yardstick = Yardstick.of(problem, true_reference(problem))
    results = (autonsga.run(problem, configuration, seed=seed, evaluations=PAPER_EVALUATIONS) for seed in FRESH_SEEDS)
    return float(np.mean([yardstick.measure(result.objectives)["igd"] for result in results]))


def cpu_seconds() -> float:
    """Of this process and its finished children, such as R."""
    return sum(os.times()[:4])


def quality(repeats: str = "3") -> None:
    def row(*cells: str) -> None:
        print(f"| {' | '.join(cells)} |", flush=True)

    row("Mean IGD", *PAPER_PROBLEMS)
    row("---", *("---" for _ in PAPER_PROBLEMS))
    space = choose_space(None, None, None)
    row("Default", *(f"{mean_igd(name, space.default):.3g}" for name in PAPER_PROBLEMS))
    for model, optima in TABLE_V.items():
        row(f"Table V, {model}", *(f"{mean_igd(name, space.configuration(one)):.3g}" for name, one in optima.items()))
    winners = {name: [by_metamodels(name, seed + 1) for seed in range(int(repeats))] for name in PAPER_PROBLEMS}
    values = [[mean_igd(name, winner) for winner in own] for name, own in winners.items()]
    row("`metamodel tune`", *(f"{np.mean(own):.3g} ({max(own):.3g})" for own in values))


def speed() -> None:
    bilevel, seeds = Bilevel("study", "ZDT1", {}, {}), range(10)
    generator, space = np.random.default_rng(1), bilevel.space
    warm_up, points = space.design(20, generator), space.design(500, generator)
    algorithms = [space.configuration(point).algorithm() for point in points]
    autonsga.run("ZDT1", evaluations=PAPER_EVALUATIONS)
    started = time.process_time()
    for algorithm in algorithms:
        for seed in seeds[:4]:
            algorithm.run(bilevel.problems[0], seed=seed, evaluations=PAPER_EVALUATIONS)
    bare = 4 * len(points) / (time.process_time() - started)
    print(f"The bare engine: {bare:.0f} runs a CPU second, so at most {cores() * bare:.0f} a second on {cores()} cores")

    def sample(backend: str, batch: list[Point]) -> tuple[list[Outcome], float, float]:
        """The outcomes, the seconds that they took, and the CPU seconds of the whole session with its workers."""
        before = cpu_seconds()
        with Bilevel("study", "ZDT1", {"backend": backend, "quiet": True}, {}).session(0) as (runner, references):
            job = Expectations(bilevel.runs, space, references)
            for part in (warm_up, batch):
                started = time.perf_counter()
                outcomes = list(runner.map(job, [Replications(0, point, seeds) for point in part]))
            seconds = time.perf_counter() - started
        return outcomes, seconds, cpu_seconds() - before

    runs = len(points) * len(seeds)
    for backend in ("threads", "processes"):
        start_up = sample(backend, [])[2]
        outcomes, seconds, cpu = sample(backend, points)
        print(f"Sampling on {backend}: {runs / (cpu - start_up):.0f} runs a CPU second, {runs / seconds:.0f} a second")

    with bilevel.session(0):  # for its limit of one thread
        for name, model in MODELS.items():
            started = time.process_time()
            model.make(1).fit(space.shares(points), [outcome["igd"] for outcome in outcomes])
            print(f"{name} on {len(points)} points: {time.process_time() - started:.3f} CPU seconds")


if __name__ == "__main__":
    command = {"quality": quality, "speed": speed}.get("".join(sys.argv[1:2]))
    sys.exit(command(*sys.argv[2:]) if command else __doc__)
