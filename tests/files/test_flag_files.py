"""Configuration files, as people save them."""

import numpy as np
import pytest

from autonsga import Configuration, UserError
from autonsga.algorithms.spaces import generate


def saved(folder, text, name="file.txt"):
    (folder / name).write_bytes(text.encode())
    return folder / name


@pytest.mark.parametrize(
    "text",
    [
        "--crossover BLX_ALPHA --crossoverProbability 0.5",
        "\ufeffMy best settings\r\n\r\n# note\r\n--CROSSOVER blx_alpha \\\r\n\t--crossoverprobability=5e-1 # half\r\n",
        '17  --crossover "BLX_ALPHA" --crossoverProbability .5000\n',
        "Best - tuned on 2026-01-04\ncrossover = BLX_ALPHA\ncrossoverProbability: 0,5\n",
        "flag;value\n--crossover;BLX_ALPHA\n;\n--crossoverProbability;0,5\n",
        "\u2013crossover \u201cBLX_ALPHA\u201d\n\u2014crossoverProbability 0.5\n",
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


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("populationSze = 50\n--crossover SBX", "Did you mean '--populationSize'"),
        ("autonsga run --populationSize 50\n--crossover SBX", "found 'autonsga'"),
        ("--crossover SBX\n--CROSSOVER BLX_ALPHA", "two different values"),
        ("--sbxDistributionIndex 5 --sbxCrossoverDistributionIndex 7", "two different values"),
        ("1 --crossover SBX\n2 --mutation uniform", "found '2'"),
        ("crossover mutation populationSize\nSBX uniform 50\n--offspringPopulationSize 1", "found 'crossover'"),
        ("--populationSize 1,000", "1,000"),
        ("Only a title", "no flags"),
    ],
)
def test_no_line_of_a_configuration_file_is_lost_in_silence(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        Configuration(saved(tmp_path, text))
