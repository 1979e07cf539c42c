"""The `irace` command in an exported folder, and the target runner."""

import os
import re
import shutil
import subprocess

import pytest
from conftest import ROOT, SCRIPTS, command

import autonsga
from autonsga.indicators import relative_hypervolume
from autonsga.irace.environment import installed
from autonsga.problems.names import resolve_one
from autonsga.tuning.exporting import export
from autonsga.tuning.scenario import Scenario

SHORT = {"nbIterations": 2, "minNbSurvival": 2}


def stock_irace(folder, *options):
    prefix = installed()
    done = subprocess.run(
        [prefix / "lib/R/library/irace/bin/irace", "--scenario", folder / "scenario.txt", *options],
        cwd=folder.parent,
        env=os.environ | {"PATH": os.pathsep.join([str(prefix / "bin"), str(SCRIPTS), os.environ["PATH"]])},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "Best configurations as commandlines" in done.stdout, done.stderr
    return done.stdout


def runner(*arguments, **options):
    return command(*arguments, program="autonsga-target-runner", **options).stdout


def served(instances):
    """The costs of one step with these instances."""
    requests = "".join(f"1 1 1 {instance}\n" for instance in instances) + "\n"
    done = subprocess.run(
        [SCRIPTS / "autonsga-target-runner", "--serve", "1"], input=requests, capture_output=True, text=True
    )
    assert not done.stderr
    return [float(line.split()[0]) for line in done.stdout.splitlines()]


def test_a_race_on_the_users_problem_with_their_operator(here):
    shutil.copy(ROOT / "examples" / "beam.py", here)
    shutil.copy(ROOT / "examples" / "own_operator.py", here)
    (here / "own.toml").write_text(
        'problems = ["WFG4:k=4,l=6", "beam.py:problem"]\ntest_problems = ["ZDT1"]\nplugins = ["own_operator.py"]\n'
        'budget = 60\nevaluations = 300\n[parameters]\nmutation = "gaussian"\n'
        "[irace]\nnbIterations = 2\nminNbSurvival = 2\n"
    )
    command("scenario", "own.toml", "--out", "for irace")
    command("scenario", "own.toml", "--out", "for irace", fails="is not empty")
    printed = stock_irace(here / "for irace", "--parallel", "2")
    assert "--gaussianDeviation" in printed and "Testing results" in printed


def test_a_race_in_the_full_space(tmp_path):
    scenario = Scenario(None, {"problems": ["ZDT1", "MW2"], "evaluations": 150, "budget": 300, "irace": SHORT})
    export(scenario, tmp_path / "out")
    assert "Iteration 2 of 2" in stock_irace(tmp_path / "out") and scenario.space_name == "full"
    again = Scenario(tmp_path / "out" / "scenario.txt", {})
    assert (again.problems, again.budgets, again.irace) == (scenario.problems, scenario.budgets, scenario.irace)
    assert again.space.configuration(again.starts()[1]) == scenario.space.configuration(scenario.starts()[1])


def test_whole_steps_give_the_race_that_single_runs_give(tmp_path):
    tiny = {"nbIterations": 1, "minNbSurvival": 2, "firstTest": 2, "mu": 2}
    export(Scenario(None, {"problems": "WFG4", "space": "paper", "budget": 10, "irace": tiny}), tmp_path)

    def steps():
        """The instance, the survivors, the best and its cost."""
        return re.findall(r"^\|.\|((?:[ \d.]+\|){4})", stock_irace(tmp_path, "--bound-max", "60"), re.MULTILINE)

    together = steps()
    (tmp_path / "autonsga.R").write_text("")
    assert together and steps() == together


@pytest.mark.parametrize(
    ("settings", "options", "sign"),
    [
        ({}, ["--max-time", "200", "--bound-max", "1", "--min-measurable-time", "1"], r"timeUsed: [1-9]"),
        ({"elitist": False}, [], "Non-elitist"),
    ],
)
def test_a_race_by_time_and_one_that_is_not_elitist(tmp_path, settings, options, sign):
    given = {"problems": "ZDT1", "space": "paper", "budget": 100, "evaluations": 300, "irace": SHORT | settings}
    export(Scenario(None, given), tmp_path)
    printed = stock_irace(tmp_path, *options)
    assert "Iteration 2 of 2" in printed and re.search(sign, printed)


def test_the_manuals_lines_turn_a_scenario_of_jmetals_to_our_runner(tmp_path):
    added = re.search(r"## From jMetal.*?```r\n(.*?)```", (ROOT / "docs" / "irace.md").read_text(), re.DOTALL)[1]
    files = {
        "resources/referenceFrontsCSV/ZDT1.csv": "0,9\n0.25,4\n1,0\n",
        "instances.txt": "org.uma.jmetal.problem.multiobjective.zdt.ZDT1 --referenceFrontFileName ZDT1.csv"
        " --maximumNumberOfEvaluations 200\n",
        "parameters.txt": 'eta "--sbxDistributionIndex " r (5.0, 400.0)\n',
        "zdt/scenario.txt": 'parameterFile = "../parameters.txt"\ntrainInstancesFile = "../instances.txt"\n'
        'execDir = "./execdir"\ntargetRunner = "../jmetal.jar"\ntargetRunnerLauncher = "java"\n'
        'targetCmdline = "-cp {targetRunner} a.B --randomGeneratorSeed {seed} --problemName {instance} '
        '{targetRunnerArgs}"\nmaxExperiments = 6\n'
        "nbIterations = 1\nminNbSurvival = 1\nfirstTest = 2\nmu = 2\n" + added,
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert "--sbxDistributionIndex" in stock_irace(tmp_path / "zdt")


def test_the_runner_takes_auto_a_bound_after_the_instances_flags_and_a_wish_for_the_time():
    result = autonsga.run("WFG4", "auto", seed=7, evaluations=400)
    printed = runner(1, 1, 7, "WFG4", "--evaluations", 400, 60, "--config", "auto", "--print-time", "yes")
    cost, seconds = map(float, printed.split())
    assert cost == relative_hypervolume(result.objectives, resolve_one("WFG4").true_front()) and 0 < seconds <= 60


def test_the_runner_serves_every_kind_of_name(here):
    (here / "data").mkdir()
    (here / "data" / "two bags.in").write_text("3 2\n4\n2 5 1\n2 1 5\n2 3 3\n")
    (here / "data" / "own.py").write_text(
        "import autonsga\nproblem = autonsga.Problem(lambda x: (x[0], 1 - x[0] + x[1]), [(0, 1)] * 2)"
    )
    names = ["./Instances/RE21", "flowshop:n=6,machines=3", "data/knapsack:two%20bags.in", "data/own.py", "pymoo:zdt1"]
    costs = served(f"{name} --evaluations 200" for name in names)
    assert costs[0] == float(runner(1, 1, 1, "RE21", "--evaluations", 200)) and costs[2] == pytest.approx(0)
    front = autonsga.run("pymoo:zdt1", "nsga2", evaluations=200).objectives
    assert costs[4] == relative_hypervolume(front, resolve_one("pymoo:zdt1").true_front())
    assert 0 < costs[1] < 1 and 0 < costs[3] < 1


def test_an_exported_function_keeps_its_directory_after_a_run_on_a_built_in_problem(here, monkeypatch):
    (here / "height").write_text("1")
    (here / "own.py").write_text(
        "import autonsga, pathlib\n"
        "def line(x): return x[0], float(pathlib.Path('height').read_text()) - x[0]\n"
        "problem = autonsga.Problem(line, [(0, 1)], objectives=2, reference_front=[[0, 1], [0.5, 0.5], [1, 0]])"
    )
    export(Scenario(None, {"problems": ["own.py", "ZDT1"], "space": "paper", "evaluations": 100}), here / "out")
    monkeypatch.chdir(here / "out")
    own, built_in = (here / "out" / "instances.txt").read_text().splitlines()
    assert served([own, built_in])[0] < 0  # a hundred points of a line beat three
