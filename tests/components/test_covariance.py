import numpy as np
import pytest
from late import told_late

import autonsga
from autonsga.algorithms.configuration import Configuration
from autonsga.components.covariance import STEP, SUCCESS_RATE, VECTORS
from autonsga.components.replacement import replacement
from autonsga.indicators import relative_hypervolume
from autonsga.problems.names import resolve_one

ROTATION = np.linalg.qr(np.random.default_rng(0).standard_normal((6, 6)))[0]
SCALES = np.logspace(0, 3, 6)


def mo_cma_es(**flags):
    return Configuration("mo-cma-es").changed(flags)


def bowl(axes, half_width=5.0):
    """Both objectives are the same quadratic function, whose least value is 0."""
    bounds = [(1 - half_width, 1 + half_width)] * len(axes)
    return autonsga.Problem(
        lambda x: (((x - 2) @ axes) ** 2).sum(axis=1, keepdims=True).repeat(2, 1), bounds, vectorized=True
    )


def least(problem, evaluations, **flags):
    return mo_cma_es(**flags).algorithm().run(problem, evaluations=evaluations).objectives.min()


@pytest.mark.parametrize("model", ["full", "diagonal"])
def test_one_member_follows_the_papers_recurrences(model):
    """The (1+1)-CMA-ES of Igel et al. (2007), with the covariance as a plain matrix, is told the same children."""
    count, problem = 6, bowl(ROTATION * np.logspace(0, 1, 6), half_width=500)
    flags = {"populationSize": 1, "initialStepSize": 1e-4, "covarianceModel": model}
    evolution = mo_cma_es(**flags).algorithm().start(problem, evaluations=400)
    evolution.accept(start := evolution.adopt(np.zeros((1, count))), *problem.measure(start.genes))
    target, path_rate = 0.1818, 2 / (count + 2)
    rate = 2 / (count**2 + 6) * (1 if model == "full" else (count + 2) / 3)
    parent, size, success, path, covariance, normals = start.genes, 1e-4, target, np.zeros(count), np.eye(count), []
    while len((child := evolution.propose(1)).genes):
        evolution.accept(child, *problem.measure(child.genes))
        step = (child.genes - parent)[0] / 1000 / size
        normals.append(np.linalg.solve(np.linalg.cholesky(covariance), step))
        is_better = problem.measure(child.genes)[0][0, 0] < problem.measure(parent)[0][0, 0]
        success += target / (2 + target) * (is_better - success)
        size *= np.exp((success - target) / (1 - target) / (1 + count / 2))
        if is_better:
            parent, spread = child.genes, path_rate * (2 - path_rate)
            path = (1 - path_rate) * path + (np.sqrt(spread) * step if success < 0.44 else 0)
            covariance = (1 - rate) * covariance + rate * (
                np.outer(path, path) + (0 if success < 0.44 else spread * covariance)
            )
            covariance = covariance if model == "full" else np.diag(np.diag(covariance))
    ours, factor = evolution.run._members["strategies"][0], np.zeros((count, count))
    factor[np.triu_indices(count) if model == "full" else np.diag_indices(count)] = ours[VECTORS + 2 * count :]
    assert ours[SUCCESS_RATE] == pytest.approx(success)
    assert ours[STEP] ** 2 * factor.T @ factor / size**2 == pytest.approx(covariance, rel=1e-6, abs=1e-9)
    assert np.cov(np.transpose(normals)) == pytest.approx(np.eye(count), abs=0.25)


def test_only_the_full_covariance_undoes_a_rotation():
    alone = {"populationSize": 1}
    assert least(bowl(ROTATION * SCALES), 5000, **alone) < 1e-12
    assert least(bowl(np.diag(SCALES)), 5000, covarianceModel="diagonal", **alone) < 1e-12
    assert least(bowl(ROTATION * SCALES), 5000, covarianceModel="diagonal", **alone) > 1e-3


@pytest.mark.parametrize("name", replacement.declarations)
def test_steps_adapt_under_any_replacement(name):
    assert least(bowl(np.eye(4)), 12_000, populationSize=12, replacement=name) < 1e-12


@pytest.mark.parametrize(
    "flags",
    [
        "--offspringPopulationSize 1",
        "--offspringPopulationSize 100",
        "--variation mixedCovarianceVariation",
        "--algorithmResult externalArchive --populationSizeWithArchive 4 "
        "--populationSchedule growing --populationGrowth 0.2",
    ],
)
def test_steps_adapt_however_children_are_made(flags):
    configuration = mo_cma_es(populationSize=6).changed(flags)
    assert configuration.algorithm().run(bowl(np.eye(4)), evaluations=12_000).objectives.min() < 1e-8


def test_steps_adapt_when_children_come_back_late():
    problem = bowl(ROTATION * np.logspace(0, 1, 6))
    assert told_late(mo_cma_es(populationSize=8), problem, 8000, batch=2).objectives.min() < 1e-8


def test_a_front_on_the_bounds_is_reached():
    assert relative_hypervolume(autonsga.run("ZDT1", "mo-cma-es").objectives, resolve_one("ZDT1").true_front()) < 0.008


def test_many_variables_get_a_diagonal_covariance_and_too_many_matrices_are_refused():
    evolution = mo_cma_es().algorithm().start("ZDT1:n=5000", evaluations=300)
    assert evolution.finish().evaluations == 300
    assert evolution.run._members["strategies"].shape[1] < 4 * 5000
    with pytest.raises(autonsga.UserError, match="smaller population"):
        mo_cma_es(populationSize=100_000).algorithm().run("ZDT1:n=100", evaluations=10)
