import numpy as np
import pytest
from oracles import workspace
from scipy import stats

import autonsga
from autonsga.components.crossover import blend, laplace, sbx, whole_arithmetic
from autonsga.components.differential import current_1
from autonsga.components.initialisation import latin_hypercube, scatter_search
from autonsga.components.mutation import (
    absolute_rate,
    linked_polynomial,
    mutation_step,
    non_uniform,
    polynomial,
    power_law,
    uniform_mutation,
)
from autonsga.components.repair import bounds_repair, random_repair, round_repair
from autonsga.components.selection import tournament

ROWS = 2000


def crossed(component, first=0.3, second=0.5):
    run = workspace([(0, 1)], ROWS)
    run.children[:, 0] = [first, second] * (ROWS // 2)
    run.build(component).run(0, ROWS)
    return run.children.reshape(-1, 2)


def mutated(component, value=0.3, probability=1, variables=1, progress=0):
    run = workspace([(0, 1)] * variables, ROWS // variables)
    run.children[:], run.status[0] = value, progress
    mutation_step(run, component, absolute_rate(probability=probability), bounds_repair()).run(0, ROWS // variables)
    return run.children


def follows(values, cdf):
    return stats.kstest(values, cdf).pvalue > 0.001


def test_sbx_spreads_children_as_published():
    pairs = crossed(sbx(index=2))
    pairs = pairs[pairs[:, 0] != 0.3]
    assert len(pairs) == pytest.approx(ROWS / 4, rel=0.15) and (pairs[:, 0] < pairs[:, 1]).mean() == pytest.approx(
        0.5, abs=0.08
    )

    def unbounded(factor):
        return np.where(factor <= 1, factor**3 / 2, 1 - factor**-3.0 / 2)

    assert follows((0.4 - pairs.min(axis=1)) / 0.1, lambda factor: unbounded(factor) / unbounded(4))
    assert follows((pairs.max(axis=1) - 0.4) / 0.1, lambda factor: unbounded(factor) / unbounded(6))


def test_other_crossovers_follow_their_distributions():
    assert follows(crossed(blend(alpha=0.5)).ravel(), stats.uniform(0.2, 0.4).cdf)
    assert follows(crossed(laplace(scale=0.5))[:, 0], stats.laplace(0.3, 0.1).cdf)
    pairs = crossed(whole_arithmetic())
    assert follows(pairs[:, 0], stats.uniform(0.3, 0.2).cdf) and np.allclose(pairs.sum(axis=1), 0.8)


def test_polynomial_mutation_follows_its_published_formula():
    draws = np.random.default_rng(1).random(20_000)
    down = (2 * draws + (1 - 2 * draws) * 0.7**6) ** (1 / 6) - 1
    up = 1 - (2 * (1 - draws) + (2 * draws - 1) * 0.3**6) ** (1 / 6)
    assert follows(mutated(polynomial(index=5)).ravel(), 0.3 + np.where(draws <= 0.5, down, up))


def test_other_mutations_follow_their_distributions():
    assert follows(mutated(uniform_mutation(perturbation=0.2)).ravel(), stats.uniform(0.2, 0.2).cdf)
    assert follows(abs(mutated(power_law(index=4), 0.5).ravel() - 0.5) * 2, lambda share: share**0.25)
    late = abs(mutated(non_uniform(decay=2), 0.5, progress=0.5).ravel() - 0.5) * 2
    assert follows(late, lambda share: 1 - (1 - share) ** 4)
    linked = mutated(linked_polynomial(), variables=4)
    assert (linked == linked[:, :1]).all() and len(np.unique(linked)) == len(linked)


@pytest.mark.parametrize("probability", [0, 0.05, 0.5, 1])
def test_each_variable_mutates_with_the_probability(probability):
    changed = mutated(polynomial(), probability=probability, variables=10) != 0.3
    assert stats.binomtest(changed.sum(), changed.size, probability).pvalue > 0.001


def test_a_differential_move_adds_a_weighted_difference_of_two_members():
    run = workspace([(-9, 9)] * 5, 2)
    run.variables[:], run.children[:] = [[1.0] * 5, [3.0] * 5], 0
    run.build(current_1(rate=0, weight=0.25)).run(0, 2)
    assert sorted(abs(run.children[0])) == [0, 0, 0, 0, 0.5]


def test_repairs():
    def repaired(component):
        run = workspace([(0, 1)] * 3, 2)
        run.children[:] = [-0.5, 0.25, 7]
        run.build(component).run(0, 2)
        return run.children[0].tolist()

    assert repaired(bounds_repair()) == [0, 0.25, 1] and repaired(round_repair()) == [1, 0.25, 0]
    low, kept, high = repaired(random_repair())
    assert kept == 0.25 and 0 < low < 1 and 0 < high < 1


def test_initialisations_cover_the_range():
    run = workspace([(0, 1), (10, 20)], 400)
    run.build(latin_hypercube()).run(0, 400)
    assert sorted((run.children[:, 0] * 400).astype(int)) == list(range(400))
    assert abs(np.corrcoef(run.children.T)[0, 1]) < 0.2
    run.build(scatter_search()).run(0, 400)
    assert follows(run.children[:, 1], stats.uniform(10, 10).cdf)


@pytest.mark.parametrize("size", [2, 5, 10, 30])
def test_a_tournament_has_distinct_rivals(size):
    run = workspace([(0, 1)], 10)
    run.need("rank", "")[:10], run.density[:10] = [0, 0, 0, 1, 1, 2, 3, 4, 5, 6], [np.inf, 2, 1, 9, 0, 0, 0, 0, 0, 0]
    step, wins = run.build(tournament(size=size)), np.zeros(10)
    for _ in range(500):
        step.run(0, 10)
        wins += np.bincount(run.pool, minlength=10)
    rivals = min(size, 10)
    expected = stats.hypergeom(9, np.arange(10), rivals - 1).pmf(0) * rivals / 10
    assert wins / 5000 == pytest.approx(expected, abs=0.025) and not wins[expected == 0].any()


def test_without_variation_the_best_is_copied_far_more_often_than_the_worst():
    seen = []
    problem = autonsga.Problem(lambda x: seen.append(x[0]) or (x[0], x[0]), [(0, 1)], objectives=2)
    flags = "--populationSize 10 --offspringPopulationSize 1000 --crossoverProbability 0 --mutationProbability 0"
    autonsga.run(problem, flags, evaluations=1010)
    assert seen[10:].count(min(seen)) > 150 and seen[10:].count(max(seen)) == 0
