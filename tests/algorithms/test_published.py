"""The presets against other implementations of the same algorithms."""

import numpy as np
import pytest
from pymoo.algorithms.moo.nsga3 import NSGA3
from pymoo.algorithms.moo.sms import SMSEMOA
from pymoo.optimize import minimize
from pymoo.problems import get_problem
from pymoo.util.ref_dirs import get_reference_directions

import autonsga
from autonsga.indicators import measure
from autonsga.problems.names import resolve_one

# Median hypervolumes from Tables 4 and 8 of Nebro et al. (2019), on problems whose fronts in jMetal are the true ones.
PAPER = [
    ("nsga2-paper", "WFG7", 0.209),
    ("nsga2-paper", "DTLZ2", 0.209),
    ("smpso", "WFG1", 0.116),
    ("smpso", "DTLZ1", 0.494),
    ("auto-nsga2", "WFG1", 0.634),
    ("auto-nsga2", "WFG8", 0.139),
    ("auto-nsga2", "DTLZ6", 0.212),
    ("auto-nsga2-b", "DTLZ1", 0.493),
]


def median_volume(name, fronts):
    return np.median([measure(front, resolve_one(name).true_front(), names=["hv"])["hv"] for front in fronts])


def ours(name, preset, runs=15, **options):
    return median_volume(name, [autonsga.run(name, preset, seed=seed, **options).objectives for seed in range(runs)])


@pytest.mark.parametrize(("preset", "name", "published"), PAPER)
def test_presets_give_the_papers_hypervolumes(preset, name, published):
    assert ours(name, preset) == pytest.approx(published, abs=0.004)


@pytest.mark.parametrize(("preset", "objectives"), [("nsga3", 3), ("nsga3", 5), ("sms-emoa", 2), ("sms-emoa", 3)])
def test_presets_do_as_well_as_pymoos(preset, objectives):
    directions = get_reference_directions("das-dennis", objectives, n_partitions={3: 12}.get(objectives, 4))
    size = len(directions) if preset == "nsga3" else 30
    algorithm = NSGA3(directions) if preset == "nsga3" else SMSEMOA(size, n_offsprings=10)
    problem, name = get_problem("dtlz2", n_var=8, n_obj=objectives), f"DTLZ2:n=8,m={objectives}"
    theirs = median_volume(
        name, [minimize(problem, algorithm, ("n_eval", 100 * size), seed=seed).F for seed in range(3)]
    )
    configuration = autonsga.Configuration(preset).changed({"populationSize": size})
    assert ours(name, configuration, evaluations=100 * size) == pytest.approx(theirs, rel=0.015)


@pytest.mark.parametrize(
    ("preset", "name"),
    [("robust", "ZDT1"), ("robust", "DTLZ3"), ("robust-many", "DTLZ2:m=4"), ("robust-many", "WFG6:m=3")],
)
def test_the_robust_presets_beat_the_default(preset, name):
    assert ours(name, preset, runs=5) > ours(name, "nsga2", runs=5)
