import numba
import numpy as np
import pytest
from jmetal.problem import Srinivas
from pymoo.problems import get_problem

import autonsga
from autonsga import ObjectiveError, Problem, UserError
from autonsga.solving.single import RunWarning

SQUARE = [(0, 1)] * 2


def plain(x):
    return (x[0], 1 - x[0] + x[1] * x[1]), (0.5 - x[0],)


def test_scalar_vectorised_and_numba_functions_give_the_same_run():
    options = {"constraints": 1, "maximize": [False, True], "integers": [1]}
    bounds = [(0, 1), (-3, 3)]
    problems = [
        Problem(plain, bounds, **options),
        Problem(numba.njit(plain), bounds, **options),
        Problem(lambda rows: plain(rows.T), bounds, vectorized=True, **options),
        Problem(lambda rows: [np.column_stack(part) for part in plain(rows.T)], bounds, vectorized=True, **options),
    ]
    # Two children make a batch as long as it is wide, in which rows and columns could be confused.
    first, *others = (autonsga.run(one, "--offspringPopulationSize 2", evaluations=1000) for one in problems)
    assert all(np.array_equal(first.objectives, other.objectives) for other in others)
    assert (first.variables[:, 0] >= 0.5).all() and set(first.variables[:, 1]) <= set(range(-3, 4))
    assert first.objectives[-1] == pytest.approx([0.5, 9.5], abs=0.01)
    assert np.array_equal(
        autonsga.run(problems[0], "--offspringPopulationSize 2", evaluations=1000, workers=2).objectives,
        first.objectives,
    )


def test_nothing_feasible_gives_an_empty_front_and_the_least_violation():
    with pytest.warns(RunWarning, match="least constraint violation was 1"):
        result = autonsga.run(Problem(lambda x: (x, 1 + x[0]), SQUARE, constraints=1), evaluations=3000)
    assert result.objectives.shape == (0, 2) and result.least_violation == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize("failure", [np.nan, np.inf, -np.inf, None, 1j])
def test_failed_evaluations_are_counted_and_never_returned(failure):
    problem = Problem(lambda x: (x[0], failure if x[0] > 0.7 else 1 - x[0]), SQUARE)
    with pytest.warns(RunWarning, match="gave NaN or infinity"):
        result = autonsga.run(problem, evaluations=2000)
    assert result.failures > 0 and 0.69 < result.variables[:, 0].max() <= 0.7


def test_a_function_may_give_up_on_a_point():
    problem = Problem(lambda x: None if x[0] > 0.7 else plain(x), SQUARE, constraints=1)
    with pytest.warns(RunWarning, match="gave NaN"):
        assert 0.69 < autonsga.run(problem, evaluations=500).variables[:, 0].max() <= 0.7


def test_a_function_may_change_its_argument_and_reuse_its_result():
    result = np.empty(2)

    def careless(x):
        result[:] = x[0], 1 - x[0] + x[1]
        x[:] = 99
        return result

    found = autonsga.run(Problem(careless, SQUARE), evaluations=1000)
    assert found.variables.max() <= 1 and np.array_equal(found.objectives[:, 0], found.variables[:, 0])


@pytest.mark.parametrize("wrap", [lambda function: function, numba.njit])
def test_an_exception_shows_its_input(wrap):
    def fragile(x):
        if x[0] > 0.9:
            raise ValueError("too far")
        return x[0], x[1]

    with pytest.raises(ObjectiveError, match=r"(?s)fragile raised an exception at width=0\.9.*ValueError: too far"):
        autonsga.run(Problem(wrap(fragile), {"width": (0, 1), "depth": (0, 1)}))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Problem(plain, [(0, 1), (1, 0)]), r"variable x2 has the bounds \(1, 0\)"),
        (lambda: Problem(plain, {"span": (0, np.inf)}), "variable span"),
        (lambda: Problem(plain, [(0.2, 0.8)], integers=True), "whole number between"),
        (lambda: Problem(plain, [0, 1, 2]), "pair for each variable"),
        (lambda: Problem(plain, SQUARE), "constraints=N"),
        (lambda: Problem(plain, SQUARE, constraints=2), "2 constraint values"),
        (lambda: Problem(lambda x: (x, [x[0] <= 0.15]), SQUARE, constraints=1), "x0 - 0.15"),
        (lambda: Problem(lambda x: (x, [x[1], x[0] <= 0.15]), SQUARE, constraints=2, objectives=2), "x0 - 0.15"),
        (lambda: Problem(lambda x: x[0], SQUARE), "from 2 to 32"),
        (lambda: Problem(lambda x: [0] * (2 + (x[0] > 0.9)), SQUARE), "list of 2 objectives"),
        (lambda: Problem(lambda x: x, SQUARE, objectives=["cost", "mass"], maximize="cots"), "Did you mean 'cost'"),
        (lambda: Problem(lambda x: x, SQUARE, maximize=[0, 1]), "positions or switches"),
        (lambda: plain, "is not a problem"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(UserError, match=message):
        autonsga.run(make(), evaluations=500)


def test_sizes_past_the_limits_are_refused_before_allocating():
    with pytest.raises(UserError, match="stored values"):
        autonsga.run("ZDT1:n=100000", "--populationSize 100000")


def test_a_pymoo_problem_is_taken_as_it_is():
    theirs = get_problem("osy")
    result = autonsga.run(theirs, evaluations=5000)
    objectives, constraints = theirs.evaluate(result.variables)
    assert len(objectives) > 50 and np.array_equal(objectives, result.objectives) and (constraints <= 0).all()


def test_a_jmetalpy_problem_is_taken_as_it_is():
    result = autonsga.run(Srinivas(), evaluations=3000)
    x, y = result.variables.T
    assert len(x) > 50 and (x**2 + y**2 <= 225).all() and (x - 3 * y + 10 <= 1e-12).all()
    assert result.objectives[:, 1] == pytest.approx(9 * x - (y - 1) ** 2)


@pytest.mark.parametrize("preset", ["nsga2", "robust", "sms-emoa", "nsga3", "smpso"])
def test_the_units_of_the_objectives_do_not_matter(preset):
    def in_units(units):
        return Problem(lambda x: get_problem("dtlz2", n_var=5).evaluate(x) * units, [(0, 1)] * 5, vectorized=True)

    runs = [autonsga.run(in_units(units), preset, evaluations=700) for units in ([1, 1, 1], [2.0**-40, 1, 2.0**30])]
    assert np.array_equal(runs[0].variables, runs[1].variables)


def test_identity_follows_the_code_and_the_values_that_it_uses():
    def make(limit):
        return Problem(lambda x: (x[0], limit - x[1]), SQUARE)

    assert make(1).identity() == make(1).identity() != make(2).identity()
