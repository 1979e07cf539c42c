"""The discrete operators against their definitions, the rule that no design is repeated, and equalities."""

import itertools

import numpy as np
import pytest

import autonsga
from autonsga import Configuration, Problem
from autonsga.problems.names import resolve_one
from autonsga.variables import Bits, Category, Integer, Ordered, Permutation, Real

pytestmark = pytest.mark.filterwarnings("ignore:The run ended early")
SIZE = 9
STRETCHES = [slice(begin, end) for begin, end in itertools.combinations(range(SIZE + 1), 2)]


def bred(variables, flags, first, second, pairs=150):
    """The children of many pairs of the same two parents."""
    algorithm = Configuration(f"{flags} --populationSize 2 --offspringPopulationSize {2 * pairs}").algorithm()
    run = algorithm.start(Problem(min, variables, objectives=2)).run
    run.variables[:], run.pool[:] = [first, second], [0, 1] * pairs
    run.build(algorithm.discrete_variation, variation=algorithm.variation).run(0, 2 * pairs)
    return run.problem.decode(run.children).astype(int)


def crossed_bits(name, first, second):
    flags = f"--discreteCrossover {name} --discreteCrossoverProbability 1 --bitFlipProbabilityFactor 0"
    children = bred(Bits(len(first)), flags, first, second)
    assert (children[::2] + children[1::2] == np.add(first, second)).all()
    return children[::2]


def test_crossovers_of_bits_exchange_what_their_names_say():
    zeros, ones = [0] * 70, [1] * 70
    uniform = crossed_bits("uniform", zeros, ones)
    assert abs(uniform.mean(axis=0) - 0.5).max() < 0.15 and 3.4 < uniform.sum(axis=1).std() < 5
    assert set(abs(np.diff(crossed_bits("singlePoint", zeros, ones))).sum(axis=1)) == {1}
    assert set(abs(np.diff(crossed_bits("twoPoint", zeros, ones), prepend=0, append=0)).sum(axis=1)) == {2}
    half = crossed_bits("HUX", zeros, [1, 0] * 35)
    assert set(half.sum(axis=1)) == {17} and half[:, ::2].any(axis=0).all()


def test_mutations_of_bits():
    parent, still = [1] * 5 + [0] * 45, "--discreteCrossoverProbability 0"
    flips = bred(Bits(50), f"{still} --bitFlipProbabilityFactor 2", parent, parent, 1000) != parent
    assert flips.sum(axis=1).mean() == pytest.approx(2, abs=0.1) and flips.mean(axis=0).min() > 0.025
    swaps = bred(Bits(50), f"{still} --bitMutation bitSwap", parent, parent)
    assert set(swaps.sum(axis=1)) == {5} and set((swaps != parent).sum(axis=1)) == {2}


def test_a_category_changes_to_any_other_and_a_catalogue_to_a_near_entry():
    flags = "--crossoverProbability 0 --mutationProbabilityFactor 0 --categoryMutationProbabilityFactor 2"
    variables = {"kind": Category(range(9)), "size": Ordered(range(0, 90, 10))}
    kinds, sizes = bred(variables, f"{flags} --neighbourMutationProbabilityFactor 2", [4, 4], [4, 4], 2000).T
    assert np.bincount(kinds) / 4000 == pytest.approx([1 / 8] * 4 + [0] + [1 / 8] * 4, abs=0.02)
    assert np.bincount(sizes // 10) / 250 == pytest.approx([1, 1, 2, 4, 0, 4, 2, 1, 1], abs=0.3)


def order_children(first, second):
    for cut in STRETCHES:
        rest = [item for item in second[cut.stop :] + second[: cut.stop] if item not in first[cut]]
        yield rest[SIZE - cut.stop :] + first[cut] + rest[: SIZE - cut.stop]


def mapped_children(first, second):
    for cut in STRETCHES:
        mapping, child = dict(zip(first[cut], second[cut], strict=True)), list(second)
        for place in (*range(cut.start), *range(cut.stop, SIZE)):
            while child[place] in mapping:
                child[place] = mapping[child[place]]
        child[cut] = first[cut]
        yield child


def crossed_permutations(name, first, second):
    flags = f"--permutationCrossover {name} --discreteCrossoverProbability 1 --permutationMutationProbability 0"
    return bred(Permutation(len(first)), flags, first, second).tolist()


@pytest.mark.parametrize(("name", "definition"), [("OX", order_children), ("PMX", mapped_children)])
def test_order_and_partially_mapped_crossover(name, definition):
    first, second = (np.random.default_rng(seed).permutation(SIZE).tolist() for seed in (1, 2))
    children = crossed_permutations(name, first, second)
    allowed = list(zip(definition(first, second), definition(second, first), strict=True))
    assert all(pair in allowed for pair in zip(children[::2], children[1::2], strict=True))
    assert len(set(map(tuple, children))) > 30


def test_cycle_crossover_gives_the_textbook_children():
    children = crossed_permutations("CX", list(range(9)), [8, 2, 6, 7, 1, 5, 4, 0, 3])
    assert children[:2] == [[0, 2, 6, 3, 1, 5, 4, 7, 8], [8, 1, 2, 7, 4, 5, 6, 0, 3]]


def test_edge_recombination_keeps_the_parents_edges():
    def edges(tour):
        return {frozenset(pair) for pair in zip(tour, np.roll(tour, 1), strict=True)}

    first, second = (np.random.default_rng(seed).permutation(50).tolist() for seed in (1, 2))
    children = crossed_permutations("edgeRecombination", first, second)
    assert all(sorted(child) == list(range(50)) for child in children)
    assert np.mean([len(edges(child) - edges(first) - edges(second)) for child in children]) < 3
    assert all(edges(child) == edges(first) for child in crossed_permutations("edgeRecombination", first, first[::-1]))


def test_each_move_reaches_its_whole_neighbourhood_and_nothing_else():
    items = list(range(5))
    pairs = list(itertools.permutations(items, 2))
    rest = [[other for other in items if other != item] for item in items]
    expected = {
        "inversion": {(*items[:a], *items[a : b + 1][::-1], *items[b + 1 :]) for a, b in pairs if a < b},
        "insertion": {(*rest[a][:b], a, *rest[a][b:]) for a, b in pairs},
        "swap": {tuple({a: b, b: a}.get(item, item) for item in items) for a, b in pairs},
        "scramble": set(itertools.permutations(items)),
    }
    expected["anyMove"] = expected["inversion"] | expected["insertion"] | expected["swap"]
    for name, neighbours in expected.items():
        flags = f"--permutationMutation {name} --discreteCrossoverProbability 0"
        assert set(map(tuple, bred(Permutation(5), flags, items, items, 8000).tolist())) == neighbours


def recorded(variables, **options):
    calls = []

    def function(design):
        calls.append(tuple(np.hstack(list(design.values())).tolist()))
        return sum(calls[-1][::2]), -sum(calls[-1][:3])

    return Problem(function, variables, objectives=2, **options), calls


@pytest.mark.parametrize("configuration", ["auto", "nsga2", "robust", "smpso", "moead", "--offspringPopulationSize 1"])
def test_a_small_space_is_evaluated_exactly_once_and_ends_the_run(configuration):
    variables = {
        "order": Permutation(4),
        "bits": Bits(2),
        "n": Integer(0, 2),
        "kind": Category([3, 1]),
        "x": Real(1, 1),
    }
    problem, calls = recorded(variables)
    result = autonsga.run(problem, configuration, evaluations=2000)
    assert result.evaluations == len(calls) == len(set(calls)) == 24 * 4 * 3 * 2


def test_no_design_repeats_in_a_long_run_unless_the_problem_is_noisy():
    problem, calls = recorded({"bits": Bits(16)})
    autonsga.run(problem, "nsga2", evaluations=20_000)
    assert len(set(calls)) == 20_000
    problem, calls = recorded({"bits": Bits(4)}, noisy=True)
    autonsga.run(problem, "nsga2", evaluations=300)
    assert len(calls) == 300


def test_known_designs_are_not_proposed_again():
    problem, calls = recorded({"bits": Bits(4)})
    autonsga.run(problem, "nsga2", evaluations=50, start=[{"bits": [1, 0, 0, 1]}, {"bits": [0, 0, 0, 0]}])
    assert len(calls) == len(set(calls)) == 16


def test_a_users_variation_gets_every_gene():
    def rotate(pool, variables):
        return np.roll(variables[pool], 1, axis=1)

    problem, calls = recorded({"order": Permutation(30)})
    autonsga.EvolutionaryAlgorithm(population_size=1, variation=rotate).run(problem, evaluations=2)
    assert calls[1] == (calls[0][-1], *calls[0][:-1])


@pytest.mark.parametrize("name", ["TSP:n=40,seed=7", "knapsack:n=80,seed=7"])
def test_the_additive_model_saves_more_than_half_of_the_evaluations(name):
    flags = "--populationSize 20 --replacement hypervolumeContribution --discreteCrossoverProbability 0.2"
    flags += " --bitMutation flipOrSwap"
    signs = resolve_one(name).signs
    screened = autonsga.run(name, f"{flags} --screening additiveModel", evaluations=5000).objectives * signs
    plain = autonsga.run(name, flags, evaluations=10_000).objectives * signs
    assert screened.sum(axis=1).min() < plain.sum(axis=1).min()


def test_a_model_keeps_children_on_the_equalities():
    gain = np.linspace(0.02, 0.2, 10)
    risk = (2 * gain + 0.05) ** 2
    shares = Problem(lambda x: ((x**2 @ risk, -x @ gain), x.sum() - 1), [(0, 1)] * 10, objectives=2, equalities=1)
    gains = -autonsga.run(shares, "--equalityRepair model", evaluations=20_000).objectives[:, 1]
    assert np.ptp(gains) > 0.9 * (0.2 - gain @ (1 / risk) / (1 / risk).sum())

    circle = Problem(lambda x: (x, ((x - 1) ** 2).sum() - 1), [(0, 2)] * 2, objectives=2, equalities=1, tolerance=1e-7)
    front = autonsga.run(circle, "--equalityRepair model", evaluations=2000).objectives
    assert len(front) > 90 and np.hypot(*(front - 1).T) == pytest.approx(1, abs=1e-7) and np.ptp(front[:, 0]) > 0.95
