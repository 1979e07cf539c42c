"""Each published algorithm against the fastest library that has it, at equal settings: quality and speed.

python benchmarks/published.py [moead spea2 ...]
"""

import logging
import statistics
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import moocore
import numpy as np
import peers
from measuring import row, table
from scipy.stats import mannwhitneyu

import autonsga
from autonsga.algorithms.configuration import Configuration
from autonsga.common.simplex import spread
from autonsga.problems.names import resolve_one

SIZE, SEEDS = 100, range(1, 16)
PROBLEMS = [
    *(f"ZDT{number}" for number in (1, 2, 3, 4, 6)),
    *(f"DTLZ{number}:m=3" for number in range(1, 8)),
    *(f"WFG{number}" for number in range(1, 10)),
]


def in_genoxide(make):
    def prepare(name, evaluations):
        import genoxide

        problem, (_, _, variables, objectives, _) = peers.genoxide_problem(name), peers.sizes(name)
        common = {
            "objectives": ["minimize"] * objectives,
            "mutation": genoxide.PolynomialMutation(20, rate=1 / variables),
        }
        return lambda seed: (
            make(genoxide, problem.genome, seed=seed, **common).run(problem, evaluations=evaluations).front_objectives
        )

    return prepare


def moead_in_genoxide(differential):
    def make(genoxide, genome, **common):
        # Its Tchebycheff function multiplies by the weights, so these are the preset's subproblems.
        weights = spread(len(common["objectives"]), SIZE)
        if weights.shape[1] > 2:
            weights = 1 / np.maximum(weights, 0.001)
            weights /= weights.sum(axis=1, keepdims=True)
        crossover = (
            genoxide.DifferentialEvolutionCrossover(repair="random")
            if differential
            else genoxide.SimulatedBinaryCrossover(20)
        )
        return genoxide.Moead(genome, weights=weights, crossover=crossover, **common)

    return in_genoxide(make)


@in_genoxide
def spea2_in_genoxide(genoxide, genome, **common):
    crossover = genoxide.SimulatedBinaryCrossover(20)
    return genoxide.Spea2(genome, population_size=SIZE, crossover=crossover, eliminate_duplicates=False, **common)


def in_pymoo(make):
    def prepare(name, evaluations):
        from pymoo.optimize import minimize

        problem = peers.pymoo_problem(name)
        return lambda seed: minimize(problem, make(problem), ("n_eval", evaluations), seed=seed).F

    return prepare


def pymoo_operators(problem, probability, index):
    from pymoo.operators.crossover.sbx import SBX
    from pymoo.operators.mutation.pm import PM

    mutation = PM(prob=1.0, prob_var=1 / problem.n_var, eta=20)
    return {"crossover": SBX(prob=probability, eta=index), "mutation": mutation, "eliminate_duplicates": False}


@in_pymoo
def rvea_in_pymoo(problem):
    from pymoo.algorithms.moo.rvea import RVEA

    return RVEA(spread(problem.n_obj, SIZE), **pymoo_operators(problem, 1.0, 30))


@in_pymoo
def age_moea_in_pymoo(problem):
    from pymoo.algorithms.moo.age import AGEMOEA

    return AGEMOEA(SIZE, **pymoo_operators(problem, 0.9, 15))


@in_pymoo
def gde3_in_pymoo(problem):
    from pymoo.algorithms.moo.gde3 import GDE3
    from pymoo.operators.sampling.rnd import FloatRandomSampling

    return GDE3(SIZE, CR=0.5, F=0.5, gamma=None, de_repair="to-bounds", sampling=FloatRandomSampling())


def ibea_in_jmetalpy(name, evaluations):
    """Its own loops over all pairs take a second a generation. These are the same sums in numpy, to its advantage."""
    from jmetal.algorithm.multiobjective.ibea import IBEA
    from jmetal.operator.crossover import SBXCrossover
    from jmetal.operator.mutation import PolynomialMutation
    from jmetal.problem import ZDT1
    from jmetal.util.termination_criterion import StoppingByEvaluations

    logging.disable(logging.INFO)
    ours = resolve_one(name)
    problem = ZDT1(len(ours.lower))  # it only holds the sizes and the bounds
    problem.number_of_objectives = lambda: ours.objective_count
    problem.lower_bound, problem.upper_bound = ours.lower.tolist(), ours.upper.tolist()

    class VectorisedIBEA(IBEA):
        def evaluate(self, population):
            values = ours.evaluate(np.array([one.variables for one in population]))
            for solution, objectives in zip(population, values, strict=True):
                solution.objectives = objectives.tolist()
            return self.replacement(population, [])

        def replacement(self, population, offspring_population):
            merged = population + offspring_population
            points = np.array([one.objectives for one in merged])
            # It does not scale the objectives. With the paper's scaling, the same kappa means the same.
            points = points / np.maximum(np.ptp(points, axis=0), 1e-300)
            terms = np.exp(-(points[:, None] - points).max(axis=2) / self.kappa)
            np.fill_diagonal(terms, 0)
            fitness = -terms.sum(axis=0)
            for _ in range(len(merged) - SIZE):
                worst = fitness.argmin()
                fitness += terms[worst]
                fitness[worst] = np.inf
            for solution, value in zip(merged, fitness, strict=True):
                solution.attributes["fitness"] = value
            return [one for one in merged if one.attributes["fitness"] < np.inf]

    def run(seed):
        operators = PolynomialMutation(1 / len(ours.lower), 20), SBXCrossover(0.9, 20)
        stop, generator = StoppingByEvaluations(evaluations), np.random.default_rng(seed)
        algorithm = VectorisedIBEA(problem, SIZE, SIZE, *operators, 0.05, stop, rng=generator)
        algorithm.run()
        return np.array([one.objectives for one in algorithm.result()])

    return run


class Pair(NamedTuple):
    preset: str
    changes: str
    library: str
    prepare: Callable  # from a problem's name and a budget to a function from a seed to a front
    evaluations: int


UNSCALED = "--normalizeObjectives false"
DIFFERENTIAL = "--variation differentialEvolutionVariation --deVariant current1 --deCrossoverRate 1"
PAIRS = [
    Pair("moead", "", "genoxide", moead_in_genoxide(False), 25_000),
    Pair("moead", UNSCALED, "genoxide", moead_in_genoxide(False), 25_000),
    Pair("moead", f"{UNSCALED} {DIFFERENTIAL} --deRepairStrategy random", "genoxide", moead_in_genoxide(True), 25_000),
    Pair("spea2", "", "genoxide", spea2_in_genoxide, 10_000),
    Pair("rvea", "", "pymoo", rvea_in_pymoo, 5_000),
    Pair("gde3", "", "pymoo", gde3_in_pymoo, 5_000),
    Pair("age-moea", "", "pymoo", age_moea_in_pymoo, 3_000),
    Pair("ibea", "", "jMetalPy", ibea_in_jmetalpy, 3_000),
]


def measure(run, name):
    """Each seed's IGD+ on objectives scaled by the true front, and the median CPU time of a run."""
    front = resolve_one(name).true_front()
    front = front[:: max(1, len(front) // 2000)]
    low, width = front.min(axis=0), np.ptp(front, axis=0)
    scores, seconds = [], []
    for seed in SEEDS:
        started = time.thread_time()
        points = run(seed)
        seconds.append(time.thread_time() - started)
        scores.append(moocore.igd_plus((np.asarray(points) - low) / width, (front - low) / width))
    return scores, statistics.median(seconds)


def of_peer(pair, name):
    return measure(pair.prepare(name, pair.evaluations), name)


def of_ours(pair, name):
    configuration = Configuration(pair.preset).changed(pair.changes or {})
    return measure(
        lambda seed: autonsga.run(name, configuration, seed=seed, evaluations=pair.evaluations).objectives, name
    )


def compare(pair):
    better, worse, ratios = 0, [], []
    for name in PROBLEMS:
        (own, own_time), (other, other_time) = of_ours(pair, name), of_peer(pair, name)
        ratios.append(other_time / own_time)
        if mannwhitneyu(own, other).pvalue < 0.05:
            if np.median(own) < np.median(other):
                better += 1
            else:
                worse.append(f"{name} ({np.median(own):.3g} against {np.median(other):.3g})")
    counts = better, len(PROBLEMS) - better - len(worse), ", ".join(worse) or "none"
    speed = f"{min(ratios):.1f}x", f"{statistics.geometric_mean(ratios):.1f}x"
    row(f"{pair.preset} {pair.changes}".strip(), pair.library, pair.evaluations, *counts, *speed)


def main(presets):
    table("Ours", "Peer", "Evaluations", "Better", "Alike", "Worse (median IGD+)", "Least speed-up", "Geometric mean")
    for pair in PAIRS:
        if pair.preset in presets or not presets:
            compare(pair)


if __name__ == "__main__":
    main(sys.argv[1:])
