"""Front, configuration, scenario and parameter files, as people save them."""

import numpy as np
import pytest

import autonsga
from autonsga import Configuration, UserError
from autonsga.algorithms.spaces import generate
from autonsga.files.front_reader import read_front
from autonsga.files.fronts import write_front
from autonsga.irace.parameter_file import load_space, parameter_text
from autonsga.tuning.scenario import Scenario, shipped


def saved(folder, text, name="file.txt"):
    (folder / name).write_bytes(text.encode())
    return folder / name


@pytest.mark.parametrize(
    "text",
    [
        "0.5,1.25\n2,-0.001",
        "0.5, 1.25,\n2, -1e-3,\n",
        "  0.5   1.25 \n2 -0.001\n\n\n",
        "0,5 1,25\n2 -0,001\n",
        "\ufefff1;f2\r\n0,5;1,25\r\n;\r\n2;-0,001\r\n",
        "cost\tmass\n0,5\t1,25\n2\t-1E-03\n",
        'My front, from 3 runs, in 2026\n\n"F1","F2"\n"0,5","1,25"\n"2","-0,001"\n',
        "# f1 f2\n0.5 1.25 # the knee\n# later\n2 -0.001\n",
        "x1,f2,x2,f1\n7,1.25,7,0.5\n7,-0.001,7,2\n",
        "run,f1,f2,note\nfirst,0.5,1.25,good\nsecond,2,-0.001,fair\n",
        ",0,1\n0,0.5,1.25\n1,2,-0.001\n",
        '"a" "b"\n"1" 0.5 1.25\n"2" 2 -0.001\n',
    ],
)
def test_front_files(tmp_path, text):
    assert read_front(saved(tmp_path, text)).points.tolist() == [[0.5, 1.25], [2, -0.001]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("f1,f2\n1,2\n\n3\n4,5\n", "line 4 has 1 values"),
        ("1 2\n3 4 5\n", "line 2 has 3 values"),
        ("1,2\nnan,4\n", "line 2 has 'nan'"),
        ("NaN,2\n3,4\n", "line 1 has 'NaN'"),
        ("f1,f2\n,2\n3,4\n", "line 2"),
        ("1,2\n#DIV/0!,2\n3,4\n", "line 2 has '#DIV/0!'"),
        ("1,2o\n3,4\n", "line 1"),
        ("1,234;5.5\n2;3\n", "commas and points"),
        ("just words\n", "no row of numbers"),
    ],
)
def test_bad_front_files(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read_front(saved(tmp_path, text))


@pytest.mark.parametrize(
    "names", [{}, {"objectives": ["=cost", "gain, net"], "variables": ["a", "f1", "f2"], "maximize": 1}]
)
def test_our_own_front_loads_as_its_objectives(tmp_path, names):
    problem = autonsga.Problem(lambda x: x[:2] * [1, 3] + x[2], [(0, 1)] * 3, **names)
    result = autonsga.run(problem, evaluations=150)
    write_front(tmp_path / "front.csv", problem, result.objectives, result.variables)
    loaded = read_front(tmp_path / "front.csv")
    assert np.array_equal(loaded.points, result.objectives) and loaded.maximize == (problem.signs < 0).tolist()
    assert not (tmp_path / "front.csv").read_text().startswith("=")


@pytest.mark.parametrize(
    "text",
    [
        "--crossover BLX_ALPHA --crossoverProbability 0.5",
        "\ufeffMy best settings\r\n\r\n# note\r\n--CROSSOVER blx_alpha \\\r\n\t--crossoverprobability=5e-1 # half\r\n",
        '17  --crossover "BLX_ALPHA" --crossoverProbability .5000\n',
    ],
)
def test_configuration_files(tmp_path, text):
    assert Configuration(saved(tmp_path, text)) == {"crossover": "BLX_ALPHA", "crossoverProbability": 0.5}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("--crossoverProbabilty 1", "Did you mean '--crossoverProbability'"),
        ("--crossoverProbability 1.5", "from 0 to 1"),
        ("--crossoverProbability nan", "from 0 to 1"),
        ("--populationSize 2.5", "whole number"),
        ("--crossover", "has no value"),
        ("--crossover SBX 20", "found '20'"),
        ("--mutationProbability 0.1 --mutationProbabilityFactor 1", "Give one of them"),
        ("nsga", "Did you mean"),
        ("missing.txt", "cannot read"),
    ],
)
def test_bad_configurations(given, message):
    with pytest.raises(UserError, match=message):
        Configuration(given)


def test_a_later_flag_replaces_its_alternative_and_text_keeps_the_meaning():
    changed = Configuration("auto-nsga2").changed(
        {"mutationProbabilityFactor": 2, "sbxDistributionIndex": 7, "crossover": "SBX"}
    )
    assert "mutationProbability" not in changed.active() and changed["sbxCrossoverDistributionIndex"] == 7
    assert changed.changed("--populationSizeWithArchive 7")["populationSizeWithArchive"] == 7
    space, generator = generate("extended"), np.random.default_rng(1)
    for configuration in [
        changed,
        Configuration("--mutationRate absolute"),
        *(space.sample(generator) for _ in range(50)),
    ]:
        assert Configuration(str(configuration)).active() == configuration.active()


@pytest.mark.parametrize("name", ["paper", "extended"])
def test_a_generated_parameter_file_reads_back_as_the_same_space(tmp_path, name):
    space = generate(name)
    loaded, generator = load_space(saved(tmp_path, parameter_text(space))), np.random.default_rng(1)
    for shares in generator.random((30, len(space.dimensions))):
        assert loaded.at(shares) == space.at(shares) and not space.at(shares).idle()


def test_the_extended_space_contains_the_papers():
    paper, extended, generator = generate("paper"), generate("extended"), np.random.default_rng(2)
    for configuration in (paper.sample(generator) for _ in range(50)):
        assert extended.configuration(extended.nearest(configuration, 10)).active() == configuration.active()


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
    scenario = Scenario(saved(tmp_path, text, "own.toml"), {})
    domains = {one.name: one.domain for one in scenario.space.dimensions}
    assert domains["crossover"] == ("SBX",) and domains["sbxCrossoverDistributionIndex"] == (10, 30)
    assert "powerLawMutationIndex" in domains and not {"selection", "blxAlphaCrossoverAlphaValue"} & domains.keys()
    assert (
        scenario.space.configuration(scenario.starts()[0])["populationSize"] == scenario.default["populationSize"] == 50
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("budjet = 5", "Did you mean 'budget'"),
        ("budget = 'many'", "whole number"),
        ("budget = 503\nspace = 'paper'", "at least 504"),
        ("budget = 4000\nspace = 'paper'\n[irace]\nblockSize = 9", "at least 4536"),
        ("format = 3", "Upgrade"),
        ('format = "1"', "Write format = 2"),
        ("time = 'soon'", "not a time"),
        ("[irace]\ntestType = 'z'", "unknown testType"),
        ("[irace]\nfirstTest = 'system(1)'", "whole number"),
        ("[parameters]\ncrossoverProbability = [0.5, 2]", "from 0 to 1"),
        ("[parameters]\ncrossover = 'SBX'\nblxAlphaCrossoverAlphaValue = 0.5", "no effect"),
        ("budget: 5", "not valid TOML"),
    ],
)
def test_bad_scenarios(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        Scenario(saved(tmp_path, f'problems = ["WFG"]\n{text}', "bad.toml"), {})


@pytest.mark.parametrize("name", shipped())
def test_the_default_enters_the_race_of_every_shipped_scenario(name):
    scenario = Scenario(name, {})
    assert scenario.space.configuration(scenario.starts()[0])["crossoverProbability"] == 0.9
