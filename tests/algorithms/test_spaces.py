"""The spaces that follow from the declarations."""

import hashlib
import itertools
import subprocess
import sys

import numpy as np
import pytest

from autonsga import UserError
from autonsga.algorithms import spaces
from autonsga.algorithms.configuration import parameter_named
from autonsga.algorithms.pruning import ORDINARY
from autonsga.algorithms.spaces import generate
from autonsga.irace.parameter_file import parameter_text, parse_space
from autonsga.parameters import declaration
from autonsga.parameters.declaration import SPACES, Choice, Real, Role, walk
from autonsga.parameters.situation import BIT, ORDERED, PERMUTATION, REAL

# Folders of format 1 resume only with the very text that they were started with.
FIRST_TEXTS = {"paper": "b99b6c0cda3428ca", "extended": "fecdabb560bec805"}
UNUSUAL = ORDINARY._replace(variables=3, objectives=9, constraints=2, kinds=frozenset({REAL, ORDERED}), evaluations=50)
BITS, TOURS = (ORDINARY._replace(kinds=frozenset({kind})) for kind in (BIT, PERMUTATION))


@pytest.mark.parametrize("situations", [[], [UNUSUAL]])
@pytest.mark.parametrize("name", FIRST_TEXTS)
def test_the_smaller_spaces_never_change(name, situations):
    text = parameter_text(generate(name, situations=situations))
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == FIRST_TEXTS[name], text


@pytest.mark.parametrize("situations", [[], [ORDINARY], [UNUSUAL], [BITS], [TOURS, ORDINARY]])
@pytest.mark.parametrize("name", SPACES)
def test_a_point_sets_no_idle_flag_and_its_file_reads_back(name, situations):
    space = generate(name, situations=situations)
    loaded = parse_space(parameter_text(space))
    for shares in np.random.default_rng(1).random((25, len(space.dimensions))):
        ours, read = (one.configuration(one.point_at(shares)) for one in (space, loaded))
        assert read == ours and not ours.idle()


@pytest.mark.parametrize(("smaller", "larger"), [("paper", "extended"), ("extended", "full")])
def test_each_space_has_the_components_of_the_one_before(smaller, larger):
    def components(name):
        choices = (one for one in generate(name).dimensions if isinstance(parameter_named(one.flag), Choice))
        return {(one.flag, level) for one in choices for level in one.domain}

    assert components(smaller) <= components(larger)


@pytest.mark.parametrize("name", SPACES)
def test_a_space_holds_only_operators_that_fit(name):
    reals, bits, tours = (
        {one.flag for one in generate(name, situations=[run]).dimensions} for run in (ORDINARY, BITS, TOURS)
    )
    assert "crossover" in reals - bits - tours and "mutationProbability" in reals - bits - tours
    assert "bitFlipProbabilityFactor" in bits - reals - tours
    assert "permutationMutationProbability" in tours - reals - bits


def test_any_flag_of_the_full_space_can_be_fixed_whatever_the_problem():
    for one in generate("full").dimensions:
        narrowed = generate("full", {one.flag: one.domain[-1]}, situations=[ORDINARY])
        assert {other.domain for other in narrowed.dimensions if other.flag == one.flag} == {(one.domain[-1],)}
        assert not narrowed.sample(np.random.default_rng(1)).idle()


@pytest.mark.parametrize("changes", [{}, {"populationSize": 3}, {"populationSizeWithArchive": [5, 8, 20]}])
def test_no_neighbourhood_is_larger_than_its_population(changes):
    space = generate("full", {"algorithm": "NSGAII", "replacement": "decomposition", **changes})
    for source in (space, parse_space(parameter_text(space))):
        generator = np.random.default_rng(1)
        for sampled in (source.sample(generator) for _ in range(60)):
            assert sampled["neighborhoodSize"] <= sampled.algorithm().population_size


@pytest.mark.parametrize(
    ("changes", "families"),
    [
        ({"crossover": "SBX", "mutation": "uniform"}, ("NSGAII",)),
        ({"offspringPopulationSize": [20, 50]}, ("NSGAII",)),
        ({"swarmSize": 30}, ("MOPSO",)),
        ({"mutation": "uniform", "populationSize": 50}, ("NSGAII", "MOPSO")),
        ({"crossover": "SBX", "swarmSize": 30}, ("NSGAII", "MOPSO")),
        ({"crossover": "SBX", "algorithm": ["NSGAII", "MOPSO"]}, ("NSGAII", "MOPSO")),
    ],
)
def test_a_family_that_would_ignore_the_users_flags_is_not_raced(changes, families):
    root = generate("full", changes, situations=[ORDINARY]).dimensions[0]
    assert (root.flag, root.domain) == ("algorithm", families)


def test_a_component_of_no_space_can_be_chosen():
    space = generate("full", {"algorithm": "SMPSO", "swarmSize": [10, 50]})
    sampled = space.sample(np.random.default_rng(1))
    assert sampled["algorithm"] == "SMPSO" and 10 <= sampled["swarmSize"] <= 50 and "crossover" not in sampled


@pytest.fixture
def tree(monkeypatch):
    """Flags under several parents, at several depths, and components that suit only some runs."""
    monkeypatch.setattr(declaration, "ROLES", {})
    top, middle, leaf, swap = (Role(name) for name in ("top", "middle", "leaf", "swap"))

    def declare(role, name, space="paper", **parameters):
        role(name, space=space, **parameters)(lambda: None)

    rate, other_rate = Real("rate", default=0, tune=(0, 1)), Real("rate", default=0, tune=(0, 9))
    leaves, middles = Choice("leaf", leaf, default="plain"), Choice("middle", middle, default="deep")
    declare(leaf, "plain")
    declare(leaf, "rated", rate=rate)
    declare(leaf, "model", "full", suits=lambda run: run.evaluations < 100, size=Real("size", default=1, full=(1, 5)))
    declare(middle, "deep", leaf=leaves)
    declare(middle, "direct", rate=rate)
    declare(middle, "bare")
    declare(swap, "real", suits=lambda run: run.has_numbers)
    declare(swap, "bit", "full", suits=lambda run: BIT in run.kinds)
    declare(top, "a", middle=middles)
    declare(top, "b", leaf=leaves, swap=Choice("swap", swap, default="real"))
    declare(top, "c", rate=other_rate)
    declare(top, "d", middle=middles, leaf=leaves)
    root = Choice("top", top, default="a")
    monkeypatch.setattr(spaces, "ALGORITHM", root)
    monkeypatch.setattr(spaces, "parameter_named", {one.flag: one for one in walk(root)}.get)
    return root


def reached(parameter, values):
    yield parameter
    if isinstance(parameter, Choice):
        for child in parameter.role.declarations[values[parameter.flag]].parameters.values():
            yield from reached(child, values)


def test_a_flag_is_active_exactly_where_some_parent_leads_to_it(tree):
    space = generate("full")
    for levels in itertools.product(*(one.domain for one in space.dimensions)):
        values = dict(zip((one.name for one in space.dimensions), levels, strict=True))
        point = space.active(values)
        found = {(one.flag, None if one.kind == "c" else one.domain) for one in space.dimensions if one.name in point}
        wanted = {(one.flag, one.full or one.tune if isinstance(one, Real) else None) for one in reached(tree, values)}
        assert found == wanted


def test_a_space_holds_what_suits_one_of_its_problems(tree):
    def domains(name, *situations, **changes):
        return {one.name: one.domain for one in generate(name, changes, situations=situations).dimensions}

    assert "model" in domains("full")["leaf"] and "model" in domains("full", ORDINARY, UNUSUAL)["leaf"]
    assert "model" not in domains("full", ORDINARY)["leaf"] and "size" not in domains("full", ORDINARY)
    assert domains("full", ORDINARY, size=[2, 3])["size"] == (2, 3)
    assert "model" not in domains("extended", UNUSUAL)["leaf"] and "swap" not in domains("paper")
    assert domains("paper", BITS)["swap"] == ("bit",) and domains("paper", BITS, ORDINARY)["swap"] == ("real", "bit")
    with pytest.raises(UserError, match=r'no effect.*space = "full"'):
        domains("extended", size=2)


@pytest.mark.parametrize(
    ("tune", "message"), [((-1, 1), "at least 0"), ((1, 0), "lower end first"), ((1e-6, 1), "4 decimals")]
)
def test_a_declared_range_that_no_tuner_could_take_is_refused(tree, tune, message):
    tree.role("own", bias=Real("bias", default=0, tune=tune))(lambda: None)
    with pytest.raises(UserError, match=f"{message}.*the declaration of --bias"):
        generate("full")


def test_a_misspelt_space_in_a_declaration_is_refused(tree):
    with pytest.raises(UserError, match="Did you mean 'extended'"):
        tree.role("own", space="extnded")


def test_a_space_does_not_depend_on_what_was_imported_first():
    script = """
import sys
from importlib import import_module
import_module(sys.argv[1])
from autonsga.algorithms.families import ALGORITHM
from autonsga.parameters.declaration import walk
print([(one.flag, one.accepts()) for one in walk(ALGORITHM)])
"""
    modules = ["algorithms.configuration", "algorithms.template", "algorithms.families"]
    modules += [f"components.{name}" for name in ("adaptive", "additive", "covariance", "discrete", "swarm")]
    assert len({subprocess.check_output([sys.executable, "-c", script, f"autonsga.{name}"]) for name in modules}) == 1


@pytest.mark.parametrize(
    ("evaluations", "changes", "fewest"), [(25_000, {}, 8), (3000, {}, 1), (25_000, {"screening": "localModel"}, 1)]
)
def test_long_runs_fit_a_local_model_for_no_fewer_than_eight_children(evaluations, changes, fewest):
    space = generate("full", changes, situations=[ORDINARY._replace(evaluations=evaluations)])
    generator = np.random.default_rng(1)
    drawn = [space.sample(generator).active() for _ in range(600)]
    assert min(one["offspringPopulationSize"] for one in drawn if one.get("screening") == "localModel") == fewest
