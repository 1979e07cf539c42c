"""A run on packed bits must be the run on plain genes, which handing the children out gives."""

import numba
import numpy as np
import pytest
from properties.random_runs import draw_flags

import autonsga
from autonsga.common.errors import ObjectiveError
from autonsga.problems.names import resolve_one
from autonsga.variables import Bits

PACKABLE = {"algorithm": "NSGAII", "screening": "none", "discreteCrossover": "uniform", "bitMutation": "bitFlip"}
PACKABLE |= {"discreteVariation": "crossoverAndMutation"}


def subset_problem(size, calls, **options):
    profits = np.random.default_rng(size).standard_normal((size, 3))

    def function(bits):
        assert bits.dtype == bool
        calls.append(bits)  # kept as it is, so a buffer that is used again would show
        sums = (bits[..., None] * profits).sum(axis=-2)
        return sums[..., :2], sums[..., 2:]

    return autonsga.Problem(function, Bits(size), objectives=2, constraints=1, **options)


def on_plain_genes(algorithm, problem, **options):
    evolution = algorithm.start(problem, **options)
    assert not evolution.run.is_packed
    return evolution.finish()


@pytest.mark.parametrize("seed", range(150))
def test_any_components_give_the_same_designs_in_the_same_order(seed):
    generator = np.random.default_rng(seed)
    algorithm = autonsga.Configuration(draw_flags(generator, flags=dict(PACKABLE))).algorithm()
    size, packed_calls, plain_calls = int(generator.choice([1, 5, 8, 63, 64, 65, 200])), [], []
    options = {"seed": seed, "evaluations": int(generator.integers(1, 500))}
    packing = algorithm.start(subset_problem(size, packed_calls, vectorized=seed % 2), proposes=False, **options)
    assert packing.run.is_packed
    packed = packing.finish()
    plain = on_plain_genes(algorithm, subset_problem(size, plain_calls, vectorized=seed % 2), **options)
    assert np.array_equal(np.vstack(packed_calls), np.vstack(plain_calls))
    assert np.array_equal(packed.variables, plain.variables) and np.array_equal(packed.objectives, plain.objectives)


@pytest.mark.parametrize("kind", ["built in", "numba", "named"])
def test_every_way_of_evaluating_sees_the_same_bits(kind):
    if kind == "built in":
        problem = resolve_one("knapsack:n=130")
    elif kind == "numba":
        problem = autonsga.Problem(numba.njit(lambda x: (1.0 * x[:50].sum(), -1.0 * x[20:].sum())), Bits(70))
    else:
        problem = autonsga.Problem(lambda x: (x["a"].sum(), x["b"][0] - x["a"].sum()), {"a": Bits(66), "b": Bits(3)})
    packed = autonsga.run(problem, "nsga2", evaluations=3000)
    plain = on_plain_genes(autonsga.EvolutionaryAlgorithm(), problem, evaluations=3000)
    assert len(packed.variables) > 1 and np.array_equal(packed.variables, plain.variables)
    assert np.array_equal(problem.evaluate(packed.variables), packed.objectives)


def test_an_observer_sees_a_gene_for_each_bit():
    calls, seen = [], []
    problem = subset_problem(70, calls, vectorized=True)
    autonsga.run(problem, "nsga2", evaluations=100, observer=lambda evolution: seen.append(evolution.variables))
    assert np.array_equal(seen[0], calls[0])


def test_an_exception_names_the_design_even_if_the_function_changed_it():
    def function(bits):
        if is_wanted := bits.tolist() == [True, False, True]:
            bits[:] = False
        return 1 / (not is_wanted), 0

    with pytest.raises(ObjectiveError, match=r"x=\[True, False, True\]"):
        autonsga.run(autonsga.Problem(function, Bits(3), objectives=2), "nsga2", evaluations=100)


def test_a_component_in_python_gets_plain_genes():
    def all_on(children):
        return np.ones((len(children), 70))

    calls = []
    algorithm = autonsga.EvolutionaryAlgorithm(initialisation=all_on)
    algorithm.run(subset_problem(70, calls, vectorized=True), evaluations=100)
    assert calls[0][0].all()
