"""The components that steer by the best front so far, and the schedules."""

import moocore
import numpy as np
import pytest
from oracles import on_sphere, scripted

import autonsga
from autonsga.components._archives.front import front_of
from autonsga.engine.population import OPERATOR
from autonsga.indicators import relative_hypervolume
from autonsga.problems.names import resolve_one
from autonsga.surrogates.local import local_model

SMALL = "--algorithmResult externalArchive --externalArchive unboundedArchive --populationSizeWithArchive 12 "


def spheres(variables=6):
    """Two rotated, stretched bowls."""
    generator = np.random.default_rng(1)
    turn, centres = np.linalg.qr(generator.normal(size=(variables,) * 2))[0], generator.uniform(-2, 2, (2, variables))
    stretched = turn * np.logspace(0, 1, variables)

    def function(points):
        return np.column_stack([(((points - centre) @ stretched) ** 2).sum(axis=1) for centre in centres])

    front = function(centres[0] + np.linspace(0, 1, 500)[:, None] * (centres[1] - centres[0]))
    return autonsga.Problem(function, [(-5, 5)] * variables, objectives=2, vectorized=True, reference_front=front)


def gap(problem, flags, evaluations):
    fronts = [autonsga.run(problem, flags, evaluations=evaluations, seed=seed).objectives for seed in range(3)]
    return np.median([relative_hypervolume(front, problem.true_front()) for front in fronts])


def with_part(build, problem, population, evaluations):
    """Run with `build(run)` added to the assembly, and return what it built."""
    built = []

    def selection(run):
        built.append(build(run))
        return run.idle

    autonsga.EvolutionaryAlgorithm(population_size=population, selection=selection).run(
        problem, evaluations=evaluations
    )
    return built[0]


@pytest.mark.parametrize("objectives", [2, 3])
def test_gains_agree_with_moocore(objectives):
    generator = np.random.default_rng(objectives)
    front = np.vstack([np.eye(objectives), on_sphere(generator, 40 - objectives, objectives)])
    children = np.minimum(on_sphere(generator, 40, objectives) * generator.uniform(0.7, 1.1, (40, 1)), 1)
    gains = with_part(front_of, scripted(np.vstack([front, children])), 40, 80).gains
    before = moocore.hypervolume(front, ref=1.1)
    expected = [moocore.hypervolume(np.vstack([front, child]), ref=1.1) - before for child in children]
    assert gains == pytest.approx(expected, abs=1e-12) and 0 < np.count_nonzero(gains) < 40


@pytest.mark.parametrize("roundness", [1.0, 0.1])
def test_the_model_passes_through_its_points_and_learns_a_quadratic(roundness):
    problem = spheres(4)
    model = with_part(lambda run: local_model(run, 50, 100, 1000.0, roundness), problem, 50, 50)
    model["focus"][:] = 0.5
    assert model["fit"].run(0, 0) == 50
    model["queried"][:] = np.vstack([model["history"].T[:50], np.random.default_rng(1).uniform(0.2, 0.8, (50, 4))])
    model["predict"].run(0, 100)
    errors = abs(model["predicted"].T[:100] - problem.evaluate(model["queried"] * 10 - 5))
    assert errors[:50].max() < 1e-4 and errors[50:].max() < 0.01 * np.ptp(model["values"])


def test_screening_saves_evaluations_until_it_is_stopped():
    flags = SMALL + "--offspringPopulationSize 2 "
    screened = gap(spheres(), flags + "--screening localModel", 200)
    assert screened < 0.02 and gap(spheres(), flags, 1000) > screened
    assert gap(spheres(), flags + "--screening localModel --screenedEvaluations 13", 200) > 5 * screened


def test_screening_models_the_constraints():
    def function(points):
        return np.column_stack([points[:, 0], 1 - points[:, 0]]), ((points[:, 1:] - 0.7) ** 2).sum(axis=1) - 0.002

    problem = autonsga.Problem(function, [(0, 1)] * 7, objectives=2, constraints=1, vectorized=True)
    flags = SMALL + "--offspringPopulationSize 1 --screening localModel"
    assert len(autonsga.run(problem, flags, evaluations=150).objectives) > 20


def test_a_weighted_sum_is_minimised_precisely():
    problem = spheres()
    flags = SMALL + "--offspringPopulationSize 12 --exploration weightedSums --weightedSumStart 1 "
    front = autonsga.run(problem, flags + "--weightedSumPrecision 0", evaluations=3000).objectives
    distance = np.sqrt(front / problem.true_front().max(axis=0)).sum(axis=1)  # 1 on the true front
    assert distance.min() < 1 + 1e-6


def test_mates_from_the_archive_fill_in_a_small_population():
    flags = SMALL + "--offspringPopulationSize 4 --variation adaptiveVariation "
    assert gap(spheres(), flags + "--mating archive", 6000) < gap(spheres(), flags, 6000)


def test_operators_are_chosen_by_their_success():
    problem = resolve_one("ZDT1")
    flags = "--variation adaptiveVariation --operatorFloor 0"
    evolution, counts = autonsga.Configuration(flags).algorithm().start(problem, evaluations=6000), np.zeros(7)
    while len((proposal := evolution.propose(100)).genes):
        operators = proposal.lineage[:, 1 + OPERATOR].astype(int)
        objectives, constraints = problem.measure(proposal.genes)
        objectives[(operators != 3) & (operators != 0)] += 100
        evolution.accept(proposal, objectives, constraints)
        counts += np.bincount(operators, minlength=7)
    assert counts[3] > 0.9 * counts[1:].sum()


def sizes_under(flags, problem, evaluations):
    sizes = []
    autonsga.run(problem, SMALL + flags, evaluations=evaluations, observer=lambda now: sizes.append(len(now.variables)))
    return sizes


def test_a_population_grows_as_a_power_of_the_evaluations():
    flags = "--populationSchedule growing --populationGrowth 0.5 --offspringPopulationSize 2 --offspringGrowth 0 "
    sizes = sizes_under(flags, "ZDT1", 1200)
    assert sizes == sorted(sizes) and sizes[0] == 12 and 120 / 1.16 <= sizes[-1] <= 120
    assert sizes_under(flags + "--largestPopulationSize 50", "ZDT1", 1200)[-1] == 50


def test_a_population_that_has_stopped_moving_starts_anew_and_larger():
    flat = autonsga.Problem(lambda x: (1, 1), [(0, 1)], objectives=2)
    flags = "--populationSchedule restarts --restartPatience 5 --restartGrowth 2"
    assert sorted(set(sizes_under(flags, flat, 500))) == [12, 24, 48]
