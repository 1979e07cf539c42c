"""SMPSO, OMOPSO and MO-CMA-ES against the libraries that have them, as `published.py` compares the others.

python benchmarks/published_swarms.py [smpso omopso mo-cma-es]

The peers evaluate a generation in one call of our compiled problem, which is to their advantage.
"""

import logging
import sys

import moocore
import numpy as np
import published
from published import SIZE, Pair

from autonsga.problems.names import resolve_one

STRATEGIES = 20  # a small population, so that each member has the generations to adapt


def in_jmetalpy(make):
    def prepare(name, evaluations):
        from jmetal.problem import ZDT1
        from jmetal.util.archive import CrowdingDistanceArchive
        from jmetal.util.termination_criterion import StoppingByEvaluations

        logging.disable(logging.INFO)
        ours = resolve_one(name)
        problem = ZDT1(len(ours.lower))  # it only holds the bounds
        problem.lower_bound, problem.upper_bound = ours.lower.tolist(), ours.upper.tolist()
        problem.number_of_objectives = lambda: ours.objective_count

        class AllAtOnce:
            def evaluate(self, swarm, problem):
                values = ours.evaluate(np.array([particle.variables for particle in swarm]))
                for particle, objectives in zip(swarm, values, strict=True):
                    particle.objectives = objectives.tolist()
                return swarm

        def run(seed):
            common = {"problem": problem, "swarm_size": SIZE, "leaders": CrowdingDistanceArchive(SIZE)}
            common |= {"termination_criterion": StoppingByEvaluations(evaluations), "swarm_evaluator": AllAtOnce()}
            algorithm = make(1 / len(ours.lower), evaluations // SIZE, np.random.default_rng(seed), **common)
            algorithm.run()
            return [leader.objectives for leader in algorithm.leaders.solution_list]

        return run

    return prepare


@in_jmetalpy
def smpso_in_jmetalpy(rate, generations, rng, **common):
    from jmetal.algorithm.multiobjective.smpso import SMPSO
    from jmetal.operator.mutation import PolynomialMutation

    return SMPSO(mutation=PolynomialMutation(rate, 20, rng=rng), rng=rng, **common)


@in_jmetalpy
def omopso_in_jmetalpy(rate, generations, rng, **common):
    from jmetal.algorithm.multiobjective.omopso import OMOPSO
    from jmetal.operator.mutation import NonUniformMutation, UniformMutation

    common["uniform_mutation"] = UniformMutation(rate, 0.5, rng=rng)
    common["non_uniform_mutation"] = NonUniformMutation(rate, 0.5, generations, rng=rng)
    algorithm = OMOPSO(epsilon=0.0075, rng=rng, **common)
    algorithm.epsilon_archive.add = lambda solution: True  # the leaders are compared, so it need not keep that one
    return algorithm


def mo_cma_es_in_deap(name, evaluations):
    """In the unit cube, with the penalty of DEAP's own example outside it."""
    from deap import base, cma

    ours = resolve_one(name)

    class Fitness(base.Fitness):
        weights = (-1.0,) * ours.objective_count

    class Individual(list):
        def __init__(self, genes):
            super().__init__(genes)
            self.fitness = Fitness()

    def evaluate(individuals):
        genes = np.array(individuals)
        inside = genes.clip(0, 1)
        objectives = ours.evaluate(ours.lower + inside * (ours.upper - ours.lower))
        penalties = 1e-6 * ((genes - inside) ** 2).sum(axis=1, keepdims=True)
        for individual, values in zip(individuals, (objectives + penalties).tolist(), strict=True):
            individual.fitness.values = values
        return objectives

    def least_contributor(front, ref):
        """DEAP's own measures the whole front once for each point. This is the same choice, made faster."""
        return moocore.hv_contributions(-np.array([one.fitness.wvalues for one in front]), ref=ref).argmin()

    def run(seed):
        np.random.seed(seed)
        parents = [Individual(genes) for genes in np.random.random((STRATEGIES, len(ours.lower)))]
        evaluate(parents)
        strategy = cma.StrategyMultiObjective(parents, 0.2, lambda_=STRATEGIES, indicator=least_contributor)
        for _ in range(evaluations // STRATEGIES - 1):
            evaluate(children := strategy.generate(Individual))
            strategy.update(children)
        return evaluate(strategy.parents)

    return run


PAIRS = [
    Pair("smpso", "", "jMetalPy", smpso_in_jmetalpy, 3_000),
    Pair("omopso", "", "jMetalPy", omopso_in_jmetalpy, 3_000),
    Pair("mo-cma-es", f"--populationSize {STRATEGIES}", "DEAP", mo_cma_es_in_deap, 4_000),
]

if __name__ == "__main__":
    published.PAIRS = PAIRS
    published.main(sys.argv[1:])
