import moocore
import numpy as np
import pytest

from autonsga.common.choosing import choose
from autonsga.common.errors import UserError
from autonsga.problems.names import resolve_one

BEAMS = {
    "cost": [1, 2, 3, 6, 11, 4],
    "stiffness": [0, 500, 800, 900, 1000, 700],
    "ribs": [0, 3, 3, "", 5, 1],
    "alloy": list("aabbcc"),
}


def beam(**options):
    return choose(BEAMS, ["cost", "stiffness"], [False, True], **options)


def chosen(points, **options):
    names = [f"f{number}" for number in range(points.shape[1])]
    return choose(dict(zip(names, points.T, strict=True)), names, [False] * len(names), **options)


def test_the_knee_and_limits():
    assert beam() == 2
    assert beam(at_most={"cost": 2}) == 1
    assert beam(at_least={"Stiffness": 850}) == 3
    assert beam(at_most={"ribs": 1}) == 5  # dominated, but only by designs outside the limit
    assert beam(at_least={"stiffness": 850, "ribs": 0}) == 4


def test_weights():
    assert [beam(weights=weights) for weights in ([1, 0], (3, 1), np.array([1, 20]), [0, 1])] == [0, 1, 4, 4]
    assert beam(weights={"stiffness": 1, "COST": 3}) == 1


@pytest.mark.parametrize(
    "name, knee",
    [("ZDT1", [0.25, 0.5]), ("ZDT2", [0.618, 0.618]), ("DTLZ1", [0.25, 0.25]), ("DTLZ2:m=3", [0.577] * 3)],
)
def test_a_front_without_a_knee_gives_its_middle_and_never_an_end(name, knee):
    front = resolve_one(name).true_front()
    assert front[chosen(front)] == pytest.approx(knee, abs=0.002)
    some = front[np.random.default_rng(1).choice(len(front), 200)]
    assert some[chosen(some)] == pytest.approx(knee, abs=0.1)


@pytest.mark.parametrize("seed", range(20))
def test_a_choice_is_non_dominated_and_ignores_units_and_order(seed):
    random = np.random.default_rng(seed)
    points = random.random((40, 2 + seed % 4))
    weights = None if seed % 3 else random.integers(3, size=points.shape[1]) + np.eye(points.shape[1])[0]
    row, order = chosen(points, weights=weights), random.permutation(40)
    assert moocore.is_nondominated(points)[row]
    assert order[chosen((points * 10.0 ** random.integers(-3, 6, points.shape[1]) + 7)[order], weights=weights)] == row


def test_more_weight_never_makes_an_objective_worse():
    front = resolve_one("ZDT2").true_front()
    firsts = [front[chosen(front, weights=[weight, 1]), 0] for weight in (0.1, 0.5, 1, 2, 10)]
    assert (np.diff(firsts) < 0).all()


def test_one_design_or_none():
    assert chosen(np.array([[1.0, 2.0]])) == chosen(np.ones((3, 2))) == 0
    with pytest.raises(UserError, match="front is empty"):
        chosen(np.empty((0, 2)))


@pytest.mark.parametrize(
    "options, message",
    [
        ({"weights": [1]}, "give 2 weights"),
        ({"weights": {"cost": 1}}, "give 2 weights"),
        ({"weights": [1, -1]}, "0 or more"),
        ({"weights": [0, 0]}, "not all 0"),
        ({"weights": [1, np.nan]}, "0 or more"),
        ({"at_most": {"cots": 1}}, "Did you mean 'cost'"),
        ({"at_most": {"alloy": 1}}, "takes no limit"),
        ({"at_most": {"cost": "low"}}, "must be a number"),
        ({"at_most": [3]}, "must map names"),
        ({"at_most": {"cost": 2}, "at_least": {"stiffness": 600}}, "with cost at most 2 has .* the nearest has 500"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(UserError, match=message):
        beam(**options)
