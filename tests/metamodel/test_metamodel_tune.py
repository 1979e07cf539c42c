"""Tuning through metamodels, from the options to best.txt."""

import subprocess
import sys

import numpy as np
import pytest

import autonsga
from autonsga import Configuration, UserError, metamodel
from autonsga.algorithms.spaces import generate
from autonsga.metamodel.choosing import choose_space
from autonsga.tuning.tuners.metamodel.scoring import TRIAL_SEEDS, LogScale
from autonsga.tuning.tuners.metamodel.space import around

SMALL = {"models": ["PR", "kNN", "RT"], "validation_runs": 5, "quiet": True, "workers": 1}


def mean_igd(configuration, seeds):
    first = np.linspace(0, 1, 1000)
    reference = np.column_stack([first, 1 - np.sqrt(first)])
    fronts = (autonsga.run("ZDT1", configuration, seed=seed, evaluations=5000).objectives for seed in seeds)
    return np.mean([autonsga.indicators.igd(front, reference) for front in fronts])


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    out = tmp_path_factory.mktemp("tuning")
    return metamodel.tune("ZDT1", budget=400, out=out, **SMALL), out


def test_best_txt_halves_the_defaults_igd_on_other_seeds(finished):
    assert mean_igd(finished[1] / "best.txt", range(20)) < mean_igd("nsga2", range(20)) / 2


def test_the_winner_is_measured_by_real_runs_beside_optima_samples_and_the_default(finished):
    tuning = finished[0]
    winner, sources = tuning.candidates[0], [one.source for one in tuning.candidates]
    seeds = range(TRIAL_SEEDS + 100_000, TRIAL_SEEDS + 100_000 + winner.runs)
    assert winner.measured == pytest.approx(mean_igd(tuning.winner, seeds), rel=0.01)
    assert winner.measured == min(one.measured for one in tuning.candidates if one.runs == winner.runs)
    assert {"default", "sample 1"} < set(sources) and any("round 4" in source for source in sources)
    assert all(one.predicted > 0 for one in tuning.candidates if "round" in one.source)


def test_the_budget_is_spent_and_not_exceeded(finished):
    samples = len((finished[1] / "samples.csv").read_text().splitlines()) - 1
    assert 390 <= samples + sum(one.runs for one in finished[0].candidates) <= 400


def test_the_report_has_a_response_plot_for_each_parameter(finished):
    report = (finished[1] / "report.html").read_text(encoding="utf-8")
    assert all(report.count(f'alt="{one.flag}"') == 2 for one in choose_space(None, None, None).dimensions)
    assert "<th>Predicted</th><th>Measured</th>" in report


def test_the_result_depends_on_neither_the_workers_nor_the_journal(finished):
    assert metamodel.tune("ZDT1", budget=400, **SMALL | {"workers": 2}).candidates == finished[0].candidates
    assert metamodel.tune("ZDT1", budget=400, out=finished[1], **SMALL).candidates == finished[0].candidates
    with pytest.raises(UserError, match="differs from them in: budget"):
        metamodel.tune("ZDT1", budget=500, out=finished[1], **SMALL)


def test_the_users_own_problem_and_parameters():
    def bowls(x):
        return np.column_stack([(x**2).sum(axis=1), ((x - 1) ** 2).sum(axis=1)])

    problem = autonsga.Problem(bowls, bounds=[(-5, 5)] * 4, vectorized=True)
    parameters = {"crossoverProbability": (0.5, 0.75), "blxAlphaCrossoverAlphaValue": None}
    tuning = metamodel.tune(
        problem, config="--crossover BLX_ALPHA", parameters=parameters, budget=60, evaluations=500, **SMALL
    )
    assert tuning.winner["crossover"] == "BLX_ALPHA" and tuning.validation.indicator == "continued_hv"
    assert all(0.5 <= one.point[0] <= 0.75 for one in tuning.candidates if one.point)
    [(objectives, variables)] = tuning.fronts.values()
    assert objectives == pytest.approx(bowls(variables))


def test_a_parameter_file_may_fix_components(tmp_path):
    path = tmp_path / "space.txt"
    path.write_text('kind "--crossover " c (BLX_ALPHA)\nalpha "--blxAlphaCrossoverAlphaValue " r (0.2, 0.4)\n')
    space = choose_space(None, None, path)
    wanted = Configuration("--crossover BLX_ALPHA --blxAlphaCrossoverAlphaValue 0.3")
    assert space.configuration(space.point([0.5])).active() == wanted.active()


@pytest.mark.parametrize(("replacement", "varies_size"), [("rankingAndCrowding", True), ("decomposition", False)])
def test_in_the_full_space_no_sample_is_forbidden(replacement, varies_size):
    full = generate("full")
    centre = Configuration({"algorithmResult": "externalArchive", "replacement": replacement})
    space = around(full, full.nearest(centre, 30))
    assert "crossoverProbability" in space.names and ("populationSizeWithArchive" in space.names) == varies_size
    for point in space.design(30, np.random.default_rng(1)):
        assert not full.forbids(full.nearest(space.configuration(point), 30))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"models": ["DACE"]}, "DACE had to be left out: too few samples"),
        ({"parameters": ["crossoverProbability"], "evaluations": 50}, "the response is the same at every sample"),
    ],
)
def test_without_a_model_the_samples_are_kept(tmp_path, options, message):
    with pytest.raises(UserError, match=message):
        metamodel.tune("ZDT1", budget=20, out=tmp_path, **SMALL | options)
    assert len((tmp_path / "samples.csv").read_text().splitlines()) > 8


@pytest.mark.parametrize("costs", [[0.01, 0.02, 5.0], [-0.6, -0.5, 0.0], [0.0, 0.0, 1.0], [2.0, 2.0], [0.1, 2e9]])
def test_the_log_scale_takes_any_costs_there_and_back(costs):
    scale = LogScale.below(np.array(costs))
    assert scale.back(scale.forward(np.array(costs))) == pytest.approx(costs)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parameters": ["crossover"]}, "is not a number"),
        ({"parameters": ["swarmSize"]}, "declares no range"),
        ({"parameters": ["deScaleFactor"]}, "has no effect"),
        ({"parameters": ["crossoverProbability=1"]}, "must be two numbers"),
        ({"parameters": ["crossoverProbability=0:2"]}, "from 0 to 1"),
        ({"parameters": ["crossoverProbability=1:0"]}, "lower end first"),
        ({"parameters": ["crossoverProbability=1:1"]}, "no parameter varies"),
        ({"parameters": ["crossoverProbability"], "space": "space.txt"}, "Give one of them"),
        ({"space": "paper"}, "has a list of values"),
        ({"models": ["MARZ"]}, "Did you mean 'MARS'"),
        ({"budget": 3}, "the budget must be"),
        ({"budjet": 300}, "Did you mean 'budget'"),
    ],
)
def test_bad_input_is_refused_before_the_folder_is_made(tmp_path, options, message):
    with pytest.raises(UserError, match=message):
        metamodel.tune("ZDT1", out=tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_without_scikit_learn_the_command_names_the_extra(tmp_path):
    script = "import sys; sys.modules['sklearn'] = None; from autonsga.cli import main; main()"
    command = [sys.executable, "-c", script, "metamodel", "tune", "--out", str(tmp_path)]
    [line] = subprocess.run(command, capture_output=True, text=True).stderr.splitlines()
    assert line.startswith("Error: ") and "pip install '.[metamodel]'" in line
