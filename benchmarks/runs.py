"""Warm runs on one thread."""

import statistics
import time

import genoxide
import numpy as np
import peers
from measuring import row, side_by_side, table
from pymoo.core.problem import Problem as PymooProblem

import autonsga
from autonsga.algorithms.spaces import generate
from autonsga.engine.state import Run
from autonsga.problems.names import resolve_one

USUAL = ["ZDT1", "DTLZ2", "DTLZ2:m=3", "WFG4"]
# The problem, the population and the evaluations.
CASES = [
    *((name, 100, 25_000) for name in USUAL),
    ("ZDT4", 20, 10_000),
    ("ZDT3:n=1000", 100, 5_000),
    ("ZDT2:n=100", 1000, 20_000),
    ("ZDT6", 10_000, 30_000),
    ("DTLZ1:m=3,n=10", 20, 10_000),
    ("DTLZ7:m=3,n=100", 1000, 20_000),
    ("DTLZ2:m=3", 10_000, 30_000),
    ("DTLZ3:m=3", 3000, 150_000),
    ("DTLZ3:m=5,n=1000", 20, 2_000),
    ("DTLZ4:m=5", 100, 10_000),
    ("DTLZ2:m=5", 10_000, 30_000),
    ("DTLZ2:m=10", 100, 10_000),
    ("DTLZ1:m=10,n=100", 1000, 10_000),
    ("WFG2:k=4,l=6", 20, 10_000),
    ("WFG1:m=3,k=4,l=996", 100, 2_000),
    ("WFG9:m=3,k=4,l=96", 100, 5_000),
    ("WFG7:m=5,k=8,l=20", 1000, 10_000),
    ("WFG6:m=10,k=18,l=20", 20, 5_000),
]


def ours(problem, configuration="nsga2", evaluations=25_000):
    autonsga.run(problem, configuration, evaluations=200)
    return lambda seed: autonsga.run(problem, configuration, seed=seed, evaluations=evaluations)


def objective_alone(name, evaluations):
    problem, rows = resolve_one(name), 100
    run = Run(problem, rows, rows, 1)
    run.children[:] = np.random.default_rng(1).uniform(problem.lower, problem.upper, (rows, len(problem.lower)))
    step = problem.evaluation_step(run.worktable())
    return lambda seed: [step.run(0, rows) for _ in range(evaluations // rows)]


def engine():
    table("Problem", "Population", "Evaluations", "Ours (ms)", "In the objective", "genoxide", "pygmo", "pymoo")
    ratios = []
    for name, population, evaluations in CASES:
        fast = [ours(name, {"populationSize": population}, evaluations), objective_alone(name, evaluations)]
        if resolve_one(name).objective_count <= 6:
            fast.append(peers.genoxide_run(name, population, evaluations))
        own, objective, *rust = side_by_side(*fast, repeats=15)
        pymoo = peers.pymoo_run(peers.pymoo_problem(name), population, evaluations)
        slow = side_by_side(peers.pygmo_run(name, population, evaluations), pymoo, repeats=1)
        ratios.append(min(rust or slow) / own)
        times = [f"{seconds / own:.1f}x" for seconds in rust] or ["-"]
        times += [f"{seconds / own:.0f}x" for seconds in slow]
        row(resolve_one(name).name, population, evaluations, f"{own * 1e3:.1f}", f"{objective / own:.0%}", *times)
    print(f"\nAgainst the peer: least {min(ratios):.1f}x, geometric mean {statistics.geometric_mean(ratios):.1f}x")


def steady_state():
    table("Problem", "One child a generation (ms)", "Over genoxide's generational run", "robust over nsga2")
    for name in [*USUAL, "WFG1", "DTLZ3", "ZDT6"]:
        contenders = ours(name, "--offspringPopulationSize 1"), ours(name, "robust"), ours(name)
        steady, robust, default, theirs = side_by_side(*contenders, peers.genoxide_run(name, 100, 25_000), repeats=15)
        row(name, f"{steady * 1e3:.0f}", f"{steady / theirs:.2f}x", f"{robust / default:.1f}x")


def python_objectives():
    class InPymoo(PymooProblem):
        def _evaluate(self, points, out):
            out["F"] = peers.zdt1_of_rows(points)

    def in_genoxide(seed):
        algorithm = peers.genoxide_nsga2(genoxide.Real((0, 1), length=30), 2, 30, 100, seed)
        algorithm.run(peers.zdt1_of_rows, evaluations=25_000, batch=True)

    def scalar(x):
        return x[0], 1 - x[0] + x[1]

    bounds, points = [(0, 1)] * 30, list(np.random.default_rng(1).random((25_000, 30)))
    own, rust, pymoo, whole, alone = side_by_side(
        ours(autonsga.Problem(peers.zdt1_of_rows, bounds, vectorized=True)),
        in_genoxide,
        peers.pymoo_run(InPymoo(n_var=30, n_obj=2, xl=0, xu=1), 100, 25_000),
        ours(autonsga.Problem(scalar, bounds)),
        lambda seed: [None for point in points if scalar(point) is None],
    )
    print(f"A vectorised ZDT1 takes {own * 1e3:.1f} ms: genoxide {rust / own:.1f}x, pymoo {pymoo / own:.0f}x.")
    print(f"To each call of a scalar function, the engine adds {(whole - alone) / 25_000 * 1e6:.2f} microseconds.")


def random_configurations():
    table("1,000 random configurations on", "Median (ms)", "Mean", "99th percentile", "Slowest", "The slowest has")
    space, generator = generate("extended"), np.random.default_rng(1)
    for name in ("DTLZ2", "DTLZ2:m=3", "DTLZ2:m=5"):
        timed = []
        for configuration in (space.sample(generator) for _ in range(1000)):
            started = time.thread_time()
            autonsga.run(name, configuration)
            timed.append(((time.thread_time() - started) * 1e3, configuration))
        times, slowest = [pair[0] for pair in timed], max(timed, key=lambda pair: pair[0])[1]
        figures = np.median(times), np.mean(times), np.percentile(times, 99), max(times)
        flags = ("populationSizeWithArchive", "offspringPopulationSize", "externalArchive", "replacement")
        row(
            name,
            *(f"{figure:.0f}" for figure in figures),
            ", ".join(str(slowest[flag]) for flag in flags if flag in slowest),
        )
