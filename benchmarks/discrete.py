"""`auto` and NSGA-II on discrete problems: python benchmarks/discrete.py [SECTION ...]

speed, features, design and shares need no files. The other two take their instances as arguments:
    python benchmarks/discrete.py tsp kroA100.tsp kroB100.tsp
    python benchmarks/discrete.py knapsack 2D_200_1.in
"""

import statistics
import sys
import time
from functools import cache, partial
from itertools import product

import moocore
import numpy as np
from measuring import row, side_by_side, table

import autonsga
from autonsga.problems.names import resolve_one
from autonsga.variables import Bits, Category, Integer, Ordered, Permutation, Real

SEEDS = range(1, 6)
CONFIGURATIONS = ["auto", "nsga2"]
# Of the line through the 79 exact points on the convex hull of KroAB100's front.
KROAB100 = np.array([21282, 22141]), np.array([176436, 178446]), 1.109917


def volume(front, ideal, nadir):
    return moocore.hypervolume((front - ideal) / (nadir - ideal), ref=[1.1] * len(ideal)) if len(front) else 0.0


def black_box(problem, variables):
    """The same instance as a user's function, so that nothing but its values can be seen."""

    def function(designs):
        outcomes = problem.outcomes(designs.astype(float))
        return outcomes[:2] if problem.constraint_count else outcomes.objectives

    options = {"constraints": problem.constraint_count, "maximize": (problem.signs < 0).tolist()}
    return autonsga.Problem(function, variables, objectives=problem.objective_count, vectorized=True, **options)


def gaps(problem, evaluations, ideal, nadir, best):
    table("Configuration", "Median gap", "Worst gap", "CPU seconds a run")
    for name in CONFIGURATIONS:
        started = time.process_time()
        fronts = [
            autonsga.run(problem, name, seed=seed, evaluations=evaluations, quiet=True).objectives for seed in SEEDS
        ]
        found = [1 - volume(front, ideal, nadir) / best for front in fronts]
        seconds = (time.process_time() - started) / len(SEEDS)
        row(name, f"{statistics.median(found):.3f}", f"{max(found):.3f}", f"{seconds:.2f}")


def tsp(*paths):
    gaps(black_box(resolve_one("TSP:" + ",".join(paths)), Permutation(100)), 100_000, *KROAB100)


def knapsack(path):
    problem = resolve_one(f"knapsack:{path}")
    exact = problem.true_front()
    ideal, nadir = exact.max(axis=0), exact.min(axis=0)
    gaps(black_box(problem, Bits(len(problem.lower))), 50_000, ideal, nadir, volume(exact, ideal, nadir))


def against_pymoo(name, problem, theirs, algorithm, budgets, seeds=SEEDS):
    """pymoo is scored on the best of all that it evaluated, and `auto` on what it returns from half as many."""
    from pymoo.optimize import minimize

    def pymoo_fronts(seed):
        seen = []
        theirs.callback = lambda _, out: seen.extend(np.where((out["G"] <= 0).all(axis=1)[:, None], out["F"], np.nan))
        minimize(theirs, algorithm(), ("n_eval", max(budgets)), seed=seed)
        found = np.array(seen)
        return [moocore.filter_dominated(found[:most][~np.isnan(found[:most, 0])]) for most in budgets]

    fronts = dict(zip(budgets, zip(*map(pymoo_fronts, seeds), strict=True), strict=True))
    ours = {
        budget: [
            autonsga.run(problem, "auto", seed=seed, evaluations=budget // 2, quiet=True).objectives for seed in seeds
        ]
        for budget in budgets
    }
    best = moocore.filter_dominated(np.vstack([front for runs in (*fronts.values(), *ours.values()) for front in runs]))
    for budget in budgets:
        medians = [
            statistics.median(volume(front, best.min(axis=0), best.max(axis=0)) for front in runs[budget])
            for runs in (fronts, ours)
        ]
        row(name, budget, *(f"{median:.4f}" for median in medians))


def nearest_neighbour_error(data, labels):
    """The error of a nearest-neighbour classifier on a third of the samples, and the number of its features."""
    data = ((data - data.mean(axis=0)) / (data.std(axis=0) + 1e-9)).astype(np.float32)[:600]
    is_held = np.arange(len(data)) % 3 == 0
    held, known = labels[:600][is_held], labels[:600][~is_held]

    @cache
    def error(used):
        columns = np.frombuffer(used, bool)
        tested, trained = data[is_held][:, columns], data[~is_held][:, columns]
        return np.mean(known[((trained**2).sum(axis=1) - 2 * tested @ trained.T).argmin(axis=1)] != held)

    return lambda used: (error(np.asarray(used, bool).tobytes()), int(np.sum(used)))


def features():
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.core.problem import ElementwiseProblem
    from pymoo.operators.crossover.pntx import TwoPointCrossover
    from pymoo.operators.mutation.bitflip import BitflipMutation
    from pymoo.operators.sampling.rnd import BinaryRandomSampling
    from sklearn import datasets

    class Selection(ElementwiseProblem):
        def _evaluate(self, used, out):
            out["F"] = function(used)

    def algorithm():
        return NSGA2(sampling=BinaryRandomSampling(), crossover=TwoPointCrossover(), mutation=BitflipMutation())

    table("Data", "pymoo's evaluations", "Its hypervolume", "That of auto with half as many")
    for name in ("breast_cancer", "digits"):
        data, labels = getattr(datasets, f"load_{name}")(return_X_y=True)
        function, size = nearest_neighbour_error(data, labels), data.shape[1]
        theirs = Selection(n_var=size, n_obj=2, xl=0, xu=1, vtype=bool)
        # These fronts differ by whole samples, so a median of few seeds jumps.
        problem = autonsga.Problem(function, Bits(size), objectives=2)
        against_pymoo(name, problem, theirs, algorithm, (1000, 3000, 10_000), seeds=range(1, 22))


MATERIALS = {  # density, stiffness, strength, price by weight
    "steel": (7850, 210e9, 250e6, 1.0),
    "alloy steel": (7850, 210e9, 600e6, 2.6),
    "aluminium": (2700, 70e9, 240e6, 4.5),
    "titanium": (4500, 114e9, 830e6, 35.0),
    "composite": (1600, 130e9, 500e6, 48.0),
}
SECTIONS = {"box": (1.0, 1.0, 1.25), "I": (0.78, 0.88, 1.0), "channel": (0.75, 0.7, 0.85)}  # area, inertia, price
WALLS = [0.002, 0.003, 0.004, 0.005, 0.006, 0.008, 0.01, 0.012, 0.016, 0.02]


def footbridge(design):
    """The cost and the sag of girders over 12 metres, within limits on stress, buckling and weight."""
    density, stiffness, strength, price = MATERIALS[design["material"]]
    area_share, inertia_share, work = SECTIONS[design["section"]]
    height, width, wall, girders, ribs = (design[name] for name in ("height", "width", "wall", "girders", "ribs"))
    inertia = inertia_share * (width * height**3 - (width - 2 * wall) * (height - 2 * wall) ** 3) / 12
    mass = girders * density * (12 * area_share * 2 * wall * (height + width) + ribs * height * width * wall)
    load = (60e3 + 9.81 * mass) / girders
    stress = load * 12 / 8 * height / 2 / inertia
    buckling = 0.9 * stiffness * (wall / max(height / (1 + 0.25 * ribs), width)) ** 2
    cost = mass * price * work + 150 * girders + 12 * ribs * girders
    sag = 5 * load * 12**3 / (384 * stiffness * inertia)
    return [np.log(cost), np.log(sag)], [2 * stress / strength - 1, 2 * stress / buckling - 1, mass / 2500 - 1]


def design():
    from pymoo.algorithms.moo.nsga2 import RankAndCrowdingSurvival
    from pymoo.core import variable
    from pymoo.core.mixed import MixedVariableGA
    from pymoo.core.problem import ElementwiseProblem

    class Footbridge(ElementwiseProblem):
        def _evaluate(self, x, out):
            out["F"], out["G"] = footbridge(x | {"wall": WALLS[x["wall"]]})

    ours = {"material": Category(MATERIALS), "section": Category(SECTIONS), "wall": Ordered(WALLS)}
    ours |= {"height": Real(0.1, 1.2), "width": Real(0.05, 0.6), "girders": Integer(2, 8), "ribs": Integer(0, 20)}
    theirs = {name: variable.Choice(options=ours[name].values) for name in ("material", "section")}
    theirs |= {name: variable.Real(bounds=(ours[name].lower, ours[name].upper)) for name in ("height", "width")}
    theirs |= {
        name: variable.Integer(bounds=pair) for name, pair in [("wall", (0, 9)), ("girders", (2, 8)), ("ribs", (0, 20))]
    }
    table("Problem", "pymoo's evaluations", "Its hypervolume", "That of auto with half as many")
    against_pymoo(
        "footbridge",
        autonsga.Problem(footbridge, ours, objectives=2, constraints=3),
        Footbridge(vars=theirs, n_obj=2, n_ieq_constr=3),
        lambda: MixedVariableGA(survival=RankAndCrowdingSurvival()),
        (500, 2000, 6000),
    )


def shares():
    """Ten shares that must add up to 1. The gain runs from that of the least risk to 0.2."""
    gain = np.linspace(0.02, 0.2, 10)
    risk = (2 * gain + 0.05) ** 2
    least = gain @ (1 / risk) / (1 / risk).sum()
    problem = autonsga.Problem(
        lambda x: ((x**2 @ risk, -x @ gain), x.sum(axis=1) - 1),
        [(0, 1)] * 10,
        objectives=2,
        equalities=1,
        vectorized=True,
    )
    table("Evaluations", "Median share of the range of gains", "Least share")
    for evaluations in (2000, 25_000):
        found = [-autonsga.run(problem, "auto", seed=seed, evaluations=evaluations).objectives[:, 1] for seed in SEEDS]
        spans = [np.ptp(gains.clip(least, 0.2)) / (0.2 - least) if len(gains) else 0 for gains in found]
        row(evaluations, f"{statistics.median(spans):.2f}", f"{min(spans):.2f}")


def speed():
    """Each library gets the same function. The `light` one costs little at any size, so it shows the engines."""
    import genoxide as gx

    generator = np.random.default_rng(1)
    profits, lengths = generator.random((200, 2)) * [1, -1], generator.random((2, 100 * 100))

    def light(designs):
        return designs[:, :20] @ profits[:20]

    def knapsack(bits):
        return bits @ profits

    def tours(orders):
        edges = orders * 100 + np.roll(orders, 1, axis=1)
        return np.column_stack([own.take(edges).sum(axis=1) for own in lengths])

    cases = [(light, Bits(size)) for size in (200, 1000, 5000)] + [(knapsack, Bits(200))]
    cases += [(light, Permutation(size)) for size in (30, 100, 500)] + [(tours, Permutation(100))]
    columns = [f"{size}, {repeats}" for size, repeats in product((100, 1000), ("no repeats", "repeats"))]
    table("Variables", "Function", "It alone (ms)", "Ours (ms)", *(f"Population {column}" for column in columns))
    for function, variables in cases:
        problem, width = autonsga.Problem(function, variables, objectives=2, vectorized=True), variables.width
        genome, crossover, mutation = gx.Permutation(width), gx.OrderCrossover(), gx.InversionMutation()
        flags = {"permutationMutation": "inversion"}
        if isinstance(variables, Bits):
            genome, crossover, mutation, flags = gx.Binary(width), gx.UniformCrossover(), gx.BitFlip(rate=1 / width), {}
        options = {"objectives": ["minimize"] * 2, "crossover": crossover, "mutation": mutation}
        batch = problem.encoding.batch(problem.decode(generator.uniform(problem.lower, problem.upper, (100, width))))
        times = []
        for size, repeats in product((100, 1000), ("never", "allowed")):
            own = flags | {"populationSize": size, "repeatedDesigns": repeats}
            theirs = partial(gx.Nsga2, genome, population_size=size, eliminate_duplicates=repeats == "never", **options)
            contenders = [
                lambda seed, at=(problem, own): autonsga.run(*at, seed=seed, evaluations=25_000),
                lambda seed, make=theirs, f=function: make(seed=seed).run(f, evaluations=25_000, batch=True),
                lambda seed, f=function, batch=batch: [f(batch) for _ in range(250)],
            ]
            times.append(side_by_side(*contenders, repeats=15))
        ratios = (f"{rust / ours:.1f}x" for ours, rust, _ in times)
        row(variables, function.__name__, f"{times[0][2] * 1e3:.1f}", f"{times[0][0] * 1e3:.1f}", *ratios)


if __name__ == "__main__":
    if sys.argv[1:2] in (["tsp"], ["knapsack"]):
        globals()[sys.argv[1]](*sys.argv[2:])
    else:
        for section in sys.argv[1:] or ["speed", "features", "design", "shares"]:
            globals()[section]()
