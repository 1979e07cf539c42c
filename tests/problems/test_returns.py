"""Whatever carries labels or marks missing values is read by its meaning, or refused."""

from collections import namedtuple
from dataclasses import make_dataclass

import numba
import numpy as np
import pandas as pd
import pytest

import autonsga
from autonsga import Problem, UserError

NAN = np.nan
SQUARE = [(0, 1)] * 2
NAMES = {"objectives": ["cost", "mass"], "constraints": ["stress"]}
Reversed = namedtuple("Reversed", ["mass", "cost"])


def outcomes(returned, rows=1, **options):
    problem = Problem(lambda x: returned, SQUARE, **{"objectives": 2} | options)
    found = problem.outcomes(np.zeros((rows, 2)))
    return np.hstack(found[:2]), found.extras


@pytest.mark.parametrize(
    ("returned", "expected"),
    [
        ({0: 5, 1: 7}, [5, 7]),
        ({2: 7, 1: 5}, [5, 7]),
        ({"f2": 7, "f1": 5}, [5, 7]),
        (pd.DataFrame([[5, 7]]), [5, 7]),
        (pd.DataFrame({"a": [5], "b": [7]}), [5, 7]),
        (pd.DataFrame([5, 7]), [5, 7]),
        (pd.Series({1: 7, 0: 5}), [5, 7]),
        (pd.Series([5, pd.NA], dtype="Int64"), [5, NAN]),
        ([5, pd.NA], [5, NAN]),
        (np.ma.array([5, 7], mask=[0, 1]), [5, NAN]),
        ([np.ma.array([5], mask=[1]), np.ma.array([7])], [NAN, 7]),
        ([5, np.ma.masked], [5, NAN]),
        (np.ma.masked, [NAN, NAN]),
        (np.array([[5, 7]]), [5, 7]),
        ([np.array([5]), 7], [5, 7]),
        ({"a": 5, "b": 7}.values(), [5, 7]),
        ([5, True], [5, 1]),
    ],
)
def test_objectives_and_constraints_are_read_by_their_meaning(returned, expected):
    np.testing.assert_array_equal(outcomes(returned)[0], [expected])
    if "f1" not in repr(returned) and "True" not in repr(returned):
        np.testing.assert_array_equal(outcomes(([1, 2], returned), constraints=2)[0], [[1, 2, *expected]])


@pytest.mark.parametrize(
    "returned",
    [
        {"stress": -1, "mass": 7, "cost": 5},
        pd.Series({"stress": -1, "mass": 7, "cost": 5}),
        pd.DataFrame({"stress": [-1], "mass": [7], "cost": [5]}),
        np.array((-1, 7, 5), dtype=[("stress", float), ("mass", float), ("cost", float)]),
        make_dataclass("Found", ["stress", "mass", "cost"])(-1, 7, 5),
        (Reversed(7, 5), {"stress": -1}),
        namedtuple("Pair", ["objectives", "constraints"])([5, 7], [-1]),
        ([5, 7], -1),
    ],
)
def test_names_count_and_not_their_order(returned):
    assert outcomes(returned, **NAMES)[0].tolist() == [[5, 7, -1]]


@pytest.mark.parametrize(
    "returned",
    [
        {"note": "same", "mass": np.ma.array([4, 5, 6], mask=[0, 1, 0]), "cost": [1, 2, 3]},
        pd.DataFrame({"note": "same", "mass": pd.array([4, None, 6]), "cost": [1, 2, 3]}),
        [{"note": "same", "mass": mass, "cost": cost} for mass, cost in [(4, 1), (None, 2), (6, 3)]],
        (np.array([1, 2, 3]), np.ma.array([4, 5, 6], mask=[0, 1, 0])),
        np.ma.masked_equal([[1, 4], [2, 5], [3, 6]], 5),
    ],
)
def test_a_vectorised_result_is_read_by_its_meaning(returned):
    table, extras = outcomes(returned, 3, objectives=["cost", "mass"], vectorized=True)
    np.testing.assert_array_equal(table, [[1, 4], [2, NAN], [3, 6]])
    assert extras == ([{"note": "same"}] * 3 if "note" in repr(returned) else [])


def test_a_design_that_is_given_up_keeps_its_violation():
    for returned in [(None, [3]), (NAN, 3), {"cost": None, "mass": NAN, "stress": 3}, {"stress": 3}]:
        np.testing.assert_array_equal(outcomes(returned, **NAMES)[0], [[NAN, NAN, 3]])


@pytest.mark.parametrize(
    ("returned", "options", "message"),
    [
        ({"cost": 5, "mass": 7}, {}, r"objectives=\[...\]"),
        ({"cost": 5, "mass": 7}, {"objectives": None}, r"objectives=\[...\]"),
        ({"cost": 5, "Mass": 7, "stress": 0}, NAMES, "no 'mass'"),
        ({"cost": 5, "mass": 7}, NAMES, "no 'stress'"),
        (pd.Series({"Mass": 7, "Cost": 5}), {"objectives": ["cost", "mass"]}, "which are not"),
        ({"cost": [5, 6], "mass": 7, "stress": 0}, NAMES, "must be one number"),
        ({"cost": 5, "mass": 7, "stress": np.False_}, NAMES, "True or False"),
        (([5, 7], pd.Series([0.5, True])), {"constraints": 2}, "True or False"),
        ({5.0, 7.0}, {}, "list of 2 objectives"),
        ("57", {}, "list of 2 objectives"),
        (b"57", {}, "list of 2 objectives"),
        (bytearray(b"57"), {}, "list of 2 objectives"),
        ([5, np.timedelta64(7, "s")], {}, "list of 2 objectives"),
        (pd.DataFrame([[5, 7]] * 3, index=[2, 0, 1]), {"vectorized": True, "rows": 3}, "sort_index"),
    ],
)
def test_what_could_be_misread_is_refused(returned, options, message):
    with pytest.raises(UserError, match=message):
        outcomes(returned, **options)


def test_a_numba_function_is_read_by_its_meaning_too():
    numbered = Problem(numba.njit(lambda x: {1: x[1], 0: x[0]}), SQUARE, objectives=2)
    named = Problem(numba.njit(lambda x: Reversed(x[1], x[0])), SQUARE, objectives=["cost", "mass"])
    for problem in (numbered, named):
        result = autonsga.run(problem, "nsga2", evaluations=100)
        assert np.array_equal(result.objectives, result.variables)
    boolean = Problem(numba.njit(lambda x: (x, (x[0] <= 0.15,))), SQUARE, objectives=2, constraints=1)
    with pytest.raises(UserError, match="True or False"):
        autonsga.run(boolean, "nsga2", evaluations=100)


@pytest.mark.parametrize(
    ("front", "message"),
    [
        ([], "empty"),
        ([[0, 1], [np.inf, 0]], "point 2"),
        ([[0, NAN]], "point 1"),
        (np.ma.masked_equal([[0, 1]], 1), "point 1"),
        ([[0, 1, 2]], "2 objectives"),
        ([[0, 1], [2]], "not a table"),
        ({"ideal": [0, 0], "nadir": [0, 1], "hypervolume": 0.5}, "differ"),
    ],
)
def test_a_bad_reference_front_is_refused(front, message):
    with pytest.raises(UserError, match=message):
        Problem(min, SQUARE, objectives=2, reference_front=front)
