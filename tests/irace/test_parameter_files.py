"""A parameter file means what it means to irace, which is asked."""

import numpy as np
import pytest

from autonsga import UserError
from autonsga.algorithms.spaces import generate
from autonsga.irace.files import irace_files
from autonsga.irace.parameter_file import load_space, parameter_text, parse_space
from autonsga.irace.race import Race

TRICKY = """
# A child may come before its parents.
lambda "--sbxDistributionIndex=" r,log (2, 50) | cross.over == "SBX" & if.rate > 0.1
cross.over "--crossover " c ("SBX", BLX_ALPHA, wholeArithmetic)
if.rate "--crossoverProbability " r (0, 1)
tiny "--mutationProbability " r,log (0.000001, 0.00004)
off "--offspringPopulationSize " c (1, 5, 10, 60, 100)
as_text "--selectionTournamentSize " i (2, 10) | off > 5
as_number "--swarmSize " i (2, 10) | as.numeric(off) %% 20 == 0 | off %in% 4:6
repair "--crossoverRepairStrategy " c (random, round) | cross.over != "SBX"
negated "--mutation " c (uniform, polynomial) | !repair %in% c("round")
unknown "--mutationRepairStrategy " c (random, round) | !(repair == "round") | is.na(lambda) & -2^2 < -3
size "--populationSize " i (20, 100)
beside "--populationSizeWithArchive " i ("size / 3", "min(2 * size, 150)")
alpha "--blxAlphaCrossoverAlphaValue " r (0, as_text/10)
[forbidden]
if.rate < 0.05
(negated == "uniform") & (size > 90)
[global]
digits = 6
"""


@pytest.mark.parametrize("name", ["tricky", "full"])
def test_irace_accepts_our_points_and_we_accept_its(tmp_path, name):
    space, generator = parse_space(TRICKY) if name == "tricky" else generate(name), np.random.default_rng(1)
    ours = [space.random_point(generator) for _ in range(30)]
    settings = {"maxExperiments": 500, "nbIterations": 2, "firstTest": 2, "mu": 2, "seed": 1}
    for file, text in irace_files(space, ours, ["one"], settings).items():
        (tmp_path / file).write_text(text)
    asked = {}
    with Race(tmp_path) as race:
        for batch in race.batches():
            asked |= {one.configuration: dict(pair.split("=") for pair in one.values) for one in batch}
            race.answer([one.configuration % 7 + generator.random() for one in batch])
    assert len(asked) > 80
    for number, texts in asked.items():
        point = space.draw(lambda one, texts=texts: one.nearest(texts[one.name]))
        assert space.configuration(point) == space.configuration(texts) and not space.forbids(point)
        assert point.keys() == texts.keys() and (number > len(ours) or point == ours[number - 1])


def test_a_file_that_irace_takes_reaches_it_unchanged():
    assert parameter_text(parse_space(TRICKY)) == TRICKY


def test_what_irace_would_refuse_for_its_form_is_mended(tmp_path):
    text = (
        '\ufeffkind\t"--mutation"\tC (uniform, polynomial, nonUniform)\r\n\r\n'
        'rate "--mutationProbability " r, log(0.01, 1) | kind == "uniform"  # once\r\n'
        'rate "--mutationProbability " r,log (0.01, 1) | kind == "polynomial" && TRUE'
    )
    (tmp_path / "saved.txt").write_bytes(text.encode())
    assert parameter_text(load_space(tmp_path / "saved.txt")) == (
        'kind "--mutation " c (uniform, polynomial, nonUniform)\n\n'
        'rate "--mutationProbability " r,log (0.01, 1) | kind == "uniform" | kind == "polynomial" & TRUE\n\n'
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("My parameters", "line 2: expected name"),
        ('b "--crossoverProbability " r (0,1, 0,9)', "line 2: .*two numbers"),
        ('b "--crossoverProbability " r (0.00001, 1)', "line 2: .*digits = 6"),
        ('b "--crossoverProbability " r,log (0, 1)', "above 0"),
        ('b "--crossoverProbability " r (1, 1)', r"c \(value\)"),
        ('b "--crossoverProbability " r (0, 2)', "from 0 to 1"),
        ('b "--crossoverProbability " r (0, as.numeric(a))', "only on parameters of type i or r"),
        ('b "--crossoverProbabilty " r (0, 1)', "Did you mean"),
        ('b "--populationSize " i (2, 9.5)', "whole numbers"),
        ('b "--populationSize " o (20, 10)', "increasing"),
        ('b "--selection " c (random, random)', "once"),
        ('b "--selection " c (random) | a == SBX', "unknown name 'SBX'. Put text in quotes"),
        ('b "--selection " c (random) | a = "SBX"', "cannot follow"),
        ('b "--selection " c (random) | a + 1 > 2', "as.numeric"),
        ('b "--selection " c (random) | system("ls")', "cannot follow"),
        ('b "--selection " c (random) | (a == "SBX"', "ends too soon"),
        ('b "--selection " c (random) | b == "random"', "depend on each other"),
        (f'b "--selection " c (random) | {"(" * 999}', "too deeply"),
        (f'b "--selection " c (random) | {"1+" * 2000}1', "too deeply"),
        ('a "--crossover " c (SBX)', "also defined in line 1"),
        ("[global]\ndigits = 16", "from 1 to 15"),
    ],
    ids=lambda text: text[:50],
)
def test_bad_parameter_files(line, message):
    with pytest.raises(UserError, match=message):
        parse_space(f'a "--crossover " c (SBX, BLX_ALPHA)\n{line}\n')
