"""NSGA-II with the same settings in each peer library."""

from unittest.mock import patch

import numpy as np

from autonsga.problems.names import resolve_one


def sizes(name):
    """The family, the number in it, the variables, the objectives and WFG's position variables."""
    problem = resolve_one(name)
    bare = problem.name.partition(":")[0]
    return bare[:-1], int(bare[-1]), len(problem.lower), problem.objective_count, problem.settings.get("positions")


def genoxide_nsga2(genome, objectives, variables, population, seed):
    import genoxide

    # Like ours, it keeps duplicates. That is also its faster setting.
    return genoxide.Nsga2(
        genome,
        objectives=["minimize"] * objectives,
        population_size=population,
        crossover=genoxide.SimulatedBinaryCrossover(20),
        mutation=genoxide.PolynomialMutation(20, rate=1 / variables),
        eliminate_duplicates=False,
        seed=seed,
    )


def genoxide_problem(name):
    from genoxide import problems

    family, number, variables, objectives, positions = sizes(name)
    arguments = {"ZDT": (variables,), "DTLZ": (objectives, variables)}.get(family)
    return getattr(problems, f"{family.title()}{number}")(*arguments or (objectives, positions, variables - positions))


def genoxide_run(name, population, evaluations):
    problem, (_, _, variables, objectives, _) = genoxide_problem(name), sizes(name)
    return lambda seed: genoxide_nsga2(problem.genome, objectives, variables, population, seed).run(
        problem, evaluations=evaluations
    )


def pygmo_run(name, population, evaluations):
    import pygmo

    family, number, variables, objectives, positions = sizes(name)
    arguments = {"ZDT": (variables,), "DTLZ": (variables, objectives), "WFG": (variables, objectives, positions)}[
        family
    ]
    problem = pygmo.problem(getattr(pygmo, family.lower())(number, *arguments))

    def run(seed):
        generations = evaluations // population - 1
        algorithm = pygmo.nsga2(gen=generations, cr=0.9, eta_c=20, m=1 / variables, eta_m=20, seed=seed)
        pygmo.algorithm(algorithm).evolve(pygmo.population(problem, population, seed=seed))

    return run


def pymoo_problem(name):
    from pymoo.problems import get_problem
    from pymoo.problems.many.wfg import WFG

    family, number, variables, objectives, positions = sizes(name)
    options = {"ZDT": {}, "DTLZ": {"n_obj": objectives}, "WFG": {"n_obj": objectives, "k": positions}}[family]
    # pymoo refuses the paper's two position variables, although its formulas hold for them.
    with patch.object(WFG, "validate"):
        return get_problem(f"{family.lower()}{number}", n_var=variables, **options)


def pymoo_run(problem, population, evaluations):
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.operators.crossover.sbx import SBX
    from pymoo.operators.mutation.pm import PM
    from pymoo.optimize import minimize

    operators = {"crossover": SBX(prob=0.9, eta=20), "mutation": PM(prob=1.0, prob_var=1 / problem.n_var, eta=20)}
    return lambda seed: minimize(
        problem, NSGA2(population, eliminate_duplicates=False, **operators), ("n_eval", evaluations), seed=seed
    )


def zdt1_of_rows(points):
    distance = 1 + 9 * points[:, 1:].mean(axis=1)
    return np.column_stack([points[:, 0], distance - np.sqrt(points[:, 0] * distance)])
