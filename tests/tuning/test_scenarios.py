"""Scenario files: ours, and irace's own."""

import hashlib

import pytest

from autonsga import Configuration, UserError
from autonsga.irace.parameter_file import parameter_text
from autonsga.tuning.scenario import Scenario, shipped

FIRST_SPACES = {
    "wfg": "b99b6c0cda3428ca",
    "dtlz-wfg8": "b99b6c0cda3428ca",
    "zdt": "fecdabb560bec805",
    "robust": "30c96048466193a9",
    "robust-many": "11e92f3221729291",
}
JMETAL = "org.uma.jmetal.problem.multiobjective"
PARAMETERS = """
kind "--crossover " c (SBX, BLX_ALPHA)
eta "--sbxDistributionIndex " r (5, 400) | kind == "SBX"
chance "--crossoverProbability " r (0, 1)
"""


def saved(folder, text, name="own.toml"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(text.encode())
    return folder / name


def test_a_scenario_fixes_narrows_and_drops(tmp_path):
    text = """
    problems = "zdt1"
    Space = "paper"
    drop = ["selection", "selectionTournamentSize"]
    [parameters]
    crossover = "SBX"
    sbxDistributionIndex = [10, 30]
    populationSize = 50
    mutation = ["uniform", "powerLaw"]
    """
    scenario = Scenario(saved(tmp_path, text), {})
    domains = {one.name: one.domain for one in scenario.space.dimensions}
    assert domains["crossover"] == ("SBX",) and domains["sbxCrossoverDistributionIndex"] == (10, 30)
    assert "powerLawMutationIndex" in domains and not {"selection", "blxAlphaCrossoverAlphaValue"} & domains.keys()
    assert scenario.space.configuration(scenario.starts()[0])["populationSize"] == 50
    assert scenario.default["populationSize"] == 50


@pytest.mark.parametrize(("line", "space"), [("format = 2", "full"), ("format = 1", "extended"), ("", "extended")])
def test_each_format_keeps_its_default_space(tmp_path, line, space):
    assert Scenario(saved(tmp_path, f'{line}\nproblems = ["ZDT1"]'), {}).space_name == space


@pytest.mark.parametrize("name", FIRST_SPACES)
def test_the_first_shipped_scenarios_keep_their_spaces(name):
    scenario = Scenario(name, {})
    assert hashlib.sha256(parameter_text(scenario.space).encode()).hexdigest()[:16] == FIRST_SPACES[name]
    assert scenario.space.configuration(scenario.starts()[0])["crossoverProbability"] == 0.9


def test_auto_and_the_shipped_winners_enter_the_race_at_the_smallest_budget():
    scenario = Scenario(None, {"problems": ["ZDT1", "DTLZ2:m=5"], "budget": 504})
    starts = [scenario.space.configuration(point).active() for point in scenario.starts()]
    assert scenario.space_name == "full" and {"robust", "robust-many"} <= shipped().keys()
    for winner in (Configuration("robust"), *map(Configuration("auto").for_run, scenario.situations)):
        # The space does not vary these: there are no constraints, and on real numbers only exact copies repeat.
        idle = {"repeatedDesigns": "neverIfDiscrete", "constraintScaling": "none"}
        assert starts.count(scenario.space.sized(winner).active() | idle) == 1
    assert len(Scenario(None, {"problems": "ZDT1", "space": "paper"}).starts()) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("budjet = 5", "Did you mean 'budget'"),
        ("budget = 'many'", "whole number"),
        ("budget = 600\nBudget = 700", "set twice"),
        ("budget = 503\nspace = 'paper'", "at least 504"),
        ("budget = 503\nspace = 'full'", "at least 504"),
        ("budget = 4000\nspace = 'paper'\n[irace]\nblockSize = 9", "at least 4536"),
        ("format = 3", "Upgrade"),
        ('format = "1"', "Write format = 2"),
        ("time = 'soon'", "not a time"),
        ("anytime = 'no'", "true or false"),
        ("[irace]\ntestType = 'z'", "unknown testType"),
        ("[irace]\nfirstTest = 'system(1)'", "whole number"),
        ("[irace]\nbudget = 600", "Move it to the top"),
        ("[parameters]\ncrossoverProbability = [0.5, 2]", "from 0 to 1"),
        ("[parameters]\ncrossover = 'SBX'\nblxAlphaCrossoverAlphaValue = 0.5", "no effect"),
        ("[parameters]\nsbxDistributionIndex = 5\nsbxCrossoverDistributionIndex = 9", "set twice"),
        ("[parameters]\ncrossoverProbability = [1, 0.5]", "lower end first"),
        ("command = './solver'", "a program, not a scenario"),
        ("reference_fronts = ['a', 'b']", "several folders"),
        ("budget: 5", "not valid TOML"),
    ],
)
def test_bad_scenarios(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        Scenario(saved(tmp_path, f'problems = ["WFG"]\n{text}'), {})


def test_a_scenario_laid_out_as_jmetals(tmp_path):
    saved(tmp_path, PARAMETERS, "parameters.txt")
    saved(tmp_path, "0,2\n1,1\n2,0\n", "resources/referenceFrontsCSV/ZDT1.csv")
    saved(tmp_path, 'chance kind eta\n0.5 "BLX_ALPHA" NA\n', "first.txt")
    saved(tmp_path, "chance < 0.05\n", "forbidden.txt")
    line = "{} --referenceFrontFileName {} --maximumNumberOfEvaluations {}\r\n".format
    training = line(f"{JMETAL}.zdt.ZDT1", "ZDT1.csv", 300) + line(f"{JMETAL}.dtlz.DTLZ2", "DTLZ2.3D.csv", 400)
    saved(tmp_path, f"# for training\r\n\r\n{training}", "training.txt")
    saved(tmp_path, training + line(f"{JMETAL}.wfg.WFG4", "WFG4.2D.csv", 500) + "no.such.Problem\n", "tests.txt")
    text = """
    ## A comment
    parameterFile = "../parameters.txt"
    execDir = "./execdir"
    trainInstancesDir = ""; trainInstancesFile <- file.path("..", "training.txt")
    testInstancesFile = '../tests.txt'
    configurationsFile = "../first.txt"
    forbiddenFile = "../forbidden.txt"
    targetRunner = "../jmetal.jar"
    targetRunnerLauncher = "java"
    targetCmdline = "-cp {targetRunner} a.B --randomGeneratorSeed {seed} --populationSize 40 {targetRunnerArgs}"
    targetRunnerParallel = function(experiments, ...) {
      lapply(experiments, function(one) one[["seed"]])
    }
    .instances = 2
    maxExperiments = 1e3 *
      .instances
    firstTest = 5 * .instances
    sampleInstances = FALSE
    digits = 6
    """
    scenario = Scenario(saved(tmp_path, text, "own/scenario.txt"), {})
    assert [(one.name, one.objective_count) for one in scenario.problems] == [
        ("ZDT1", 2),
        ("DTLZ2:n=12,m=3", 3),
        ("WFG4", 2),
    ]
    assert (scenario.budget, scenario.budgets, len(scenario.training)) == (2000, [300, 400, 500], 2)
    assert scenario.irace == {"testType": "F-test", "firstTest": 10, "sampleInstances": False}
    assert len(scenario.references[0].front) == 3 < len(scenario.references[1].front)
    first, default = (scenario.space.configuration(point) for point in scenario.starts())
    assert first == {"crossover": "BLX_ALPHA", "crossoverProbability": 0.5, "populationSize": 40}
    assert default["sbxCrossoverDistributionIndex"] == 20
    assert scenario.space.forbids({"chance": 0.01}) and scenario.space.dimensions[-1].digits == 6
    assert "tests.txt, line 4" in scenario.notes[0] and "DTLZ2.3D.csv and 1 more" in scenario.notes[1]
    overridden = Scenario(tmp_path / "own/scenario.txt", {"evaluations": 50, "budget": 900, "space": "paper"})
    assert (overridden.budget, set(overridden.budgets), overridden.space_name) == (900, {50}, "paper")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("maxExperiment = 5", "line 3: .*Did you mean 'maxExperiments'"),
        ("seed = sample(10, 1)", "line 3: cannot follow the value of seed"),
        ("repairConfiguration = function(x, y) x", "only R can follow"),
        ("system('ls')", "expected a setting"),
        ("source('scenario.txt')", "expected a setting"),
        ("parameterFile = 'none.txt'", "cannot read the parameter file"),
        ("instances = c('ZDT1', 'ZDT9')", r"instances\[2\]: unknown problem"),
        ("instances = c('ZDT1 --populationSize 20', 'ZDT2')", "--populationSize differs"),
        ("instances = NULL", "names no instances"),
        ("configurationsFile = 'first.txt'", r"first.txt, line 2: eta is 1, but must be within \(5, 400\)"),
    ],
)
def test_bad_irace_scenarios(tmp_path, text, message):
    saved(tmp_path, PARAMETERS, "parameters.txt")
    saved(tmp_path, "kind eta chance\nSBX 1 0.5\n", "first.txt")
    with pytest.raises(UserError, match=message):
        Scenario(saved(tmp_path, f'maxExperiments = 600\ninstances = "ZDT1"\n{text}', "scenario.txt"), {})
