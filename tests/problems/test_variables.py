import math
import pickle
from collections import Counter

import numba
import numpy as np
import pytest

import autonsga
from autonsga import ObjectiveError, Problem, UserError
from autonsga.problems.encoding import Encoding
from autonsga.problems.names import resolve
from autonsga.variables import Bits, Category, Integer, Ordered, Permutation, Real

MIXED = {
    "rate": Real(1e-6, 1, log=True),
    "dose": Real(0.1, 1, step=0.1),
    "stages": Integer(1, 6),
    "even": Integer(-4, 5, step=2),
    "pipe": Ordered([0.63, 0.4, 0.25]),
    "catalyst": Category(["Pd", "Ni", "Pt"]),
    "route": Permutation([10, 2.5, 3]),
    "order": Permutation(4),
}
EVERY = MIXED | {
    "used": Bits(3),
    "stops": Permutation(["a", "bb"]),
    "solver": Category([min, None, (1, 2)]),
    "length": Real(0.5, 4),
}


def drawn(encoding, count=3000):
    genes = np.random.default_rng(1).uniform(encoding.lower, encoding.upper, (count, len(encoding.lower)))
    return np.vstack([genes, encoding.lower, encoding.upper])


def test_any_genes_give_the_users_own_values_with_equal_chances():
    encoding = Encoding.of(EVERY)
    designs = encoding.designs(encoding.decode(drawn(encoding)))
    expected = {
        "dose": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1.0],
        "stages": [1, 2, 3, 4, 5, 6],
        "even": [-4, -2, 0, 2, 4],
        "pipe": [0.63, 0.4, 0.25],
        "catalyst": ["Pd", "Ni", "Pt"],
        "solver": [min, None, (1, 2)],
    }
    for name, values in expected.items():
        counts = Counter(design[name] for design in designs)
        assert set(counts) == set(values) and set(map(type, counts)) == set(map(type, values))
        assert max(counts.values()) < 1.35 * min(counts.values())
    rates = np.array([design["rate"] for design in designs])
    assert (rates.min(), rates.max()) == (1e-6, 1) and np.mean(rates < 1e-3) == pytest.approx(0.5, abs=0.03)
    assert {tuple(sorted(design["order"])) for design in designs} == {(0, 1, 2, 3)}
    assert len({tuple(design["route"]) for design in designs}) == 6 and designs[0]["used"].dtype == bool


def test_designs_come_back_unchanged_from_values_numbers_and_text():
    encoding = Encoding.of(EVERY)
    numbers = encoding.decode(drawn(encoding, 300))
    for genes in (
        [encoding.encode(design) for design in encoding.designs(numbers)],
        [encoding.encode_cells([str(cell) for cell in row]) for row in encoding.cells(numbers)],
        encoding.encode_numbers(numbers),
    ):
        assert np.array_equal(encoding.decode(np.array(genes)), numbers)


@pytest.mark.parametrize("value", [1e-15, 3e-9, 0.001, 0.07, 1, 12345.678, 9.99e11])
def test_a_value_on_a_log_scale_is_kept_as_it_was_typed(value):
    encoding = Encoding.of({"x": Real(1e-15, 1e12, log=True)})
    assert encoding.decode(encoding.encode([value])[None])[0, 0] == value


def test_designs_are_counted():
    assert Encoding.of({name: MIXED[name] for name in list(MIXED)[1:]}).design_count == 10 * 6 * 5 * 3 * 3 * 6 * 24
    assert Encoding.of({"fixed": Real(1, 1), "third": Real(0, 1, step=1 / 3)}).design_count == 4
    assert Encoding.of(MIXED).design_count == Encoding.of(Bits(100_000)).design_count == math.inf


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"stages": 7}, "stages, 7 is outside its bounds, 1 to 6"),
        ({"stages": 2.5}, "whole number of steps"),
        ({"catalyst": "Fe"}, "catalyst, 'Fe' is not one of Pd, Ni, Pt"),
        ({"order": [0, 1, 1, 3]}, "2 is missing"),
        ({"rate": "slow"}, "not a number"),
        ({"stage": 1}, "Did you mean 'stages'"),
    ],
)
def test_a_value_that_a_variable_cannot_take_is_refused(change, message):
    encoding = Encoding.of(MIXED)
    (design,) = encoding.designs(encoding.decode(encoding.lower[None]))
    with pytest.raises(UserError, match=message):
        encoding.encode(design | change)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: {"pipe": [0.25, 0.4, 0.63]}, r"Ordered\(\[...\]\) or Category"),
        (lambda: {"metal": ["Pd", "Ni"], "x": Real(0, 1)}, "Category"),
        (lambda: {"x": autonsga.Real("x", default=1)}, "from autonsga.variables import Real"),
        (lambda: {"x": Real("rate", 1, default=1)}, "use autonsga.Real"),
        (lambda: {"x": Real(0, 1, log=True)}, "bounds above 0"),
        (lambda: {"x": Real(1, 0)}, "the lower first"),
        (lambda: {"x": Integer(0.5, 3)}, "whole number"),
        (lambda: {"x": Category(["a", "a"])}, "a twice"),
        (lambda: {"x": Category({"a", "b"})}, "sorted"),
        (lambda: {"x": Category("abc")}, "list of values"),
        (lambda: Permutation(10**9), "from 1 to 100,000"),
        (lambda: {"x": Bits(60_000), "y": Bits(60_000)}, "from 1 to 100,000"),
    ],
)
def test_bad_variables_are_refused(make, message):
    with pytest.raises(UserError, match=message):
        Problem(min, make(), objectives=2)


def plant(design):
    first = design["rate"] + design["stages"] + design["pipe"] + (design["catalyst"] == "Ni") + design["order"][0]
    second = design["even"] - design["stages"] + design["route"][0] - design["dose"]
    return (first, second), (design["stages"] - 4.5, design["dose"] - 0.3)


def test_python_and_numba_functions_get_the_same_designs():
    options = {"objectives": 2, "constraints": 1, "equalities": 1, "maximize": "f2"}
    first, second = (
        autonsga.run(Problem(one, MIXED, **options), "nsga2", evaluations=1500) for one in (plant, numba.njit(plant))
    )
    assert np.array_equal(first.objectives, second.objectives) and np.array_equal(first.variables, second.variables)
    assert {design["dose"] for design in first.designs} == {0.3}
    assert [list(plant(design)[0]) for design in first.designs] == first.objectives.tolist()
    assert np.array_equal(Problem(plant, MIXED, **options).evaluate(first.variables), first.objectives)


@pytest.mark.parametrize(("variables", "kind"), [(Bits(12), "b"), (Permutation(12), "i")])
def test_bare_bits_and_permutations_are_arrays(variables, kind):
    def ends(x):
        return 1.0 * (x * np.arange(12)).sum(), 1.0 * (x * np.arange(12) % 5).sum() - x[11]

    def of_rows(rows):
        assert rows.dtype.kind == kind
        return [ends(row) for row in rows]

    problems = [
        Problem(one, variables, objectives=2, vectorized=one is of_rows) for one in (ends, numba.njit(ends), of_rows)
    ]
    first, *others = (autonsga.run(problem, "nsga2", evaluations=500).variables for problem in problems)
    assert all(np.array_equal(first, other) for other in others)


def test_an_equality_holds_within_its_tolerance_and_is_reported_with_its_sign():
    def balance(x):
        return {"a": x[0], "b": x[1], "sum": x[0] + x[1] - 1}

    problem = Problem(balance, [(0, 1)] * 2, objectives=["a", "b"], equalities=["sum"], tolerance={"sum": 0.05})
    result = autonsga.run(problem, "nsga2", evaluations=3000)
    sums = result.variables.sum(axis=1) - 1
    assert -0.05 <= sums.min() < -0.049 and sums.max() < 0 and result.constraints[:, 0] == pytest.approx(sums)


@pytest.mark.parametrize("in_place", [False, True])
def test_every_evaluated_design_has_been_repaired(in_place):
    seen = []

    def repair(design):
        design["used"][np.flatnonzero(design["used"])[2:]] = False
        return None if in_place else design | {"x": 0.5}

    def function(design):
        seen.append(design)
        return design["used"] @ np.arange(8), design["x"] - design["used"].sum()

    problem = Problem(function, {"used": Bits(8), "x": Ordered([0.5, 1])}, objectives=2, repair=repair)
    with pytest.warns(UserWarning, match="ended early"):
        result = autonsga.run(problem, "nsga2", evaluations=500)
    # The subsets of at most two, each once.
    assert len(seen) == len({(*design["used"], design["x"]) for design in seen}) == (74 if in_place else 37)
    assert all(design["used"].sum() <= 2 for design in seen + result.designs)


def test_a_bad_repair_is_named():
    with pytest.raises(UserError, match=r"repair of sorted .* x1, 2.* outside its bounds"):
        autonsga.run(Problem(sorted, [(0, 1)] * 2, objectives=2, repair=lambda x: x + 2), "nsga2", evaluations=200)
    with pytest.raises(ObjectiveError, match=r"(?s)repair of sorted raised an exception at x1=.*ZeroDivisionError"):
        autonsga.run(Problem(sorted, [(0, 1)] * 2, objectives=2, repair=lambda x: 1 / 0), "nsga2", evaluations=200)


@pytest.mark.parametrize(
    "options", [{}, {"objectives": 2}, {"objectives": 2, "vectorized": True}, {"vectorized": True}]
)
def test_the_function_is_called_as_often_as_the_budget_says(options):
    rows = []

    def function(x):
        rows.extend(np.atleast_2d(x))
        return x

    problem = Problem(function, [(0, 1)] * 2, **options)
    assert not rows
    autonsga.run(problem, "--offspringPopulationSize 2", evaluations=150)
    assert len(rows) == 150


def test_a_file_may_name_a_list_of_problems(tmp_path):
    path = tmp_path / "family.py"
    path.write_text(
        "import autonsga\n"
        "problems = [autonsga.Problem(lambda x, k=k: (x[0], k), [(0, 1)], name='plate') for k in range(3)]\n"
    )
    problems = resolve(f"{path}:problems")
    assert [problem.name for problem in problems] == ["plate-1", "plate-2", "plate-3"]
    assert len({problem.identity() for problem in problems}) == 3
    for same in (*resolve(problems[2].address()), pickle.loads(pickle.dumps(problems[2]))):
        assert same.evaluate([0.5]).tolist() == [[0.5, 2]] and same.identity() == problems[2].identity()


def test_identities_in_stored_folders_stay_valid(tmp_path):
    """The digest is that of version 0.1.0."""
    path = tmp_path / "beam.py"
    path.write_text(
        "import autonsga\nproblem = autonsga.Problem(lambda x: (x, x[0]), {'a': (0, 1), 'n': (0.5, 7)}, integers='n', "
        "constraints=1, maximize=[1], reference_front=[[0, 1], [1, 0]])\n"
    )
    assert resolve(str(path))[0].identity() == "4185e845fcf1c98a"


def test_identity_follows_every_option():
    options = [{}, {"noisy": True}, {"repair": abs}, {"equalities": 1}, {"constraints": 1}, {"constraints": ["g"]}]
    problems = [Problem(min, {"x": Category(["ab", "c"])}, objectives=2, **own) for own in options]
    problems += [Problem(min, {"x": Category(["ab", "d"])}, objectives=2)]
    assert len({problem.identity() for problem in problems}) == len(problems)
