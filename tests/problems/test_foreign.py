"""pymoo's and jMetalPy's problems."""

from multiprocessing.pool import ThreadPool

import numpy as np
import pytest
from jmetal.core.problem import FloatProblem, PermutationProblem
from jmetal.core.solution import PermutationSolution
from jmetal.problem.multiobjective.unconstrained import MixedIntegerFloatProblem, OneZeroMax
from pymoo.constraints.as_obj import ConstraintsAsObjective
from pymoo.core import variable
from pymoo.core.problem import Problem
from pymoo.parallelization.starmap import StarmapParallelization
from pymoo.problems import get_problem

import autonsga
from autonsga import UserError
from autonsga.problems.names import resolve_one

pytestmark = pytest.mark.filterwarnings("ignore:The run ended early")
BOX = {"n_var": 2, "n_obj": 2, "xl": 0, "xu": 1}


class Given(Problem):
    def __init__(self, outputs, **options):
        super().__init__(**options)
        self.outputs = outputs

    def _evaluate(self, x, out):
        out.update(self.outputs(x))


def run(problem, configuration="nsga2", **options):
    return autonsga.run(problem, configuration, **{"evaluations": 400} | options)


@pytest.mark.parametrize("children", [2, 5])
@pytest.mark.parametrize("form", [np.array, list, np.column_stack])
def test_objectives_in_rows_or_columns_are_not_scrambled(form, children):
    problem = Given(lambda x: {"F": form([x[:, 0], 1 - x[:, 0] + x[:, 1]])}, **BOX)
    result = run(problem, f"--offspringPopulationSize {children}")
    assert np.array_equal(result.objectives[:, 0], result.variables[:, 0])


@pytest.mark.parametrize(
    "declared", [{"vtype": int}, {"vtype": np.int64}, {"vtype": "int32"}, {"vtype": np.bool_}, {"type_var": np.bool_}]
)
def test_every_way_of_declaring_a_type_counts(declared):
    problem = Given(lambda x: {"F": [-(x @ [5, 3]), x @ [4, 2]]}, **BOX, **declared)
    assert run(problem).objectives.tolist() == [[-8, 6], [-5, 4], [-3, 2], [0, 0]]


def test_mixed_variables_reach_pymoo_as_its_own_values():
    def outputs(x):
        assert (type(x["n"]), type(x["on"]), type(x["metal"])) == (int, bool, str)
        return {"F": [x["speed"] + x["n"], 1 - x["speed"] + x["on"] + (x["metal"] == "steel")], "heat": 3 * x["speed"]}

    variables = {"speed": variable.Real(bounds=(0, 1)), "n": variable.Integer(bounds=(0, 3)), "on": variable.Binary()}
    variables["metal"] = variable.Choice(options=["steel", "brass"])
    result = run(Given(outputs, vars=variables, n_obj=2, elementwise=True), evaluations=3000)
    assert result.designs[50] | {"speed": 0} == {"speed": 0, "n": 0, "on": False, "metal": "brass"}
    assert result.extras[50] == {"heat": 3 * result.designs[50]["speed"]}


def test_one_line_says_that_a_pymoo_problem_takes_permutations():
    problem = Given(lambda x: {"F": [x[:, 0], -x[:, 0] - x[:, 1]]}, n_var=4, n_obj=2, vtype=int)
    problem.vtype = "permutation"
    assert run(problem).objectives.tolist() == [[0, -3], [1, -4], [2, -5]]


@pytest.mark.parametrize(
    ("outputs", "options", "message"),
    [
        (lambda x: {"F": x, "G": [x[0] <= 0.15]}, {"n_ieq_constr": 1, "elementwise": True}, "x0 - 0.15"),
        (lambda x: {"F": x, "G": [x[1], x[0] <= 0.15]}, {"n_ieq_constr": 2, "elementwise": True}, "x0 - 0.15"),
        (lambda x: {"F": x, "G": x[:, 0] <= 0.15}, {"n_ieq_constr": 1}, "x0 - 0.15"),
        (lambda x: {"F": x, "G": [0.2 - x[0]]}, {"elementwise": True}, "n_ieq_constr=0, but .* has 1"),
        (lambda x: {"F": x}, {"n_eq_constr": 1}, r"does not set out\['H'\]"),
        (lambda x: {"F": x}, {"n_ieq_constr": 1, "elementwise": True}, r"does not set out\['G'\]"),
        (lambda x: {"F": x}, {"n_obj": 3}, "Correct n_obj"),
        (lambda x: {"F": x}, {"xu": None}, "no bounds"),
    ],
)
def test_mistakes_in_a_pymoo_problem_get_one_line(outputs, options, message):
    with pytest.raises(UserError, match=message) as caught:
        run(Given(outputs, **BOX | options))
    assert "\n" not in str(caught.value)


def test_wrapped_problems_and_their_own_pools_work_on_two_workers():
    wrapped = ConstraintsAsObjective(get_problem("bnh"))
    result = run(wrapped, workers=2)
    assert np.array_equal(
        result.objectives,
        wrapped.evaluate(result.variables, return_values_of=["F", "G", "H"], return_as_dictionary=True)["F"],
    )
    with ThreadPool(2) as pool:
        runner = StarmapParallelization(pool.starmap)
        pooled = Given(lambda x: {"F": [x[0], x[1] - x[0]]}, elementwise=True, elementwise_runner=runner, **BOX)
        assert np.array_equal(run(pooled).objectives, run(pooled, workers=2).objectives)


class Queue(PermutationProblem):
    def number_of_variables(self):
        return 4

    def number_of_objectives(self):
        return 2

    def number_of_constraints(self):
        return 0

    def name(self):
        return "Queue"

    def create_solution(self):
        return PermutationSolution(4, 2)

    def evaluate(self, solution):
        solution.objectives = [solution.variables[0], -sum(solution.variables[:2])]
        return solution


def test_jmetalpys_permutation_binary_and_composite_problems_run():
    assert run(Queue()).objectives.tolist() == [[0, -3], [1, -4], [2, -5]]
    assert run(OneZeroMax(5)).objectives.tolist() == [[-ones, ones - 5] for ones in range(5, -1, -1)]
    result = run(MixedIntegerFloatProblem(2, 3))
    assert result.objectives[:, 0] == pytest.approx(abs(100 - result.variables).sum(axis=1))
    assert (result.variables % 1 == 0).all(axis=0).sum() == 2
    assert resolve_one(OneZeroMax(50)).identity() == resolve_one(OneZeroMax(50)).identity()


def test_a_jmetalpy_problem_with_too_few_bounds_is_refused():
    class Short(Queue, FloatProblem):
        create_solution = FloatProblem.create_solution

    problem = Short()
    problem.lower_bound, problem.upper_bound = [0, 0], [1, 1]
    with pytest.raises(UserError, match="4 variables, but 2 lower"):
        run(problem)


@pytest.mark.parametrize(
    ("name", "ours"),
    [
        ("pymoo:ZDT1", "ZDT1"),
        ("pymoo:dtlz2:n_obj=4, n_var=9", "DTLZ2:n=9,m=4"),
        ("pymoo:dtlz7:n_obj=3,n_var=9", "DTLZ7:n=9,m=3"),
        ("pymoo:wfg4:n_var=24,n_obj=2", "WFG4:k=4,l=20,m=2"),
        ("jmetalpy:zdt3", "ZDT3"),
        ("jmetalpy:DTLZ1", "DTLZ1:n=7,m=3"),
    ],
)
def test_a_library_problem_has_a_name_and_a_true_front(name, ours):
    theirs, ours = resolve_one(name), resolve_one(ours)
    points = np.random.default_rng(1).random((5, len(ours.lower)))
    assert theirs.evaluate(points) == pytest.approx(ours.evaluate(points))
    assert theirs.true_front().max(axis=0) == pytest.approx(ours.true_front().max(axis=0), abs=0.01)
    assert resolve_one(theirs.address()).identity() == theirs.identity()


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("pymoo:zdt9", "not found"),
        ("pymoo:wfg1", "n_var"),
        ("pymoo:zdt1:n", "not an argument"),
        ("jmetalpy:ZTD1", "ZDT1"),
    ],
)
def test_a_bad_library_name_is_refused(name, message):
    with pytest.raises(UserError, match=message):
        resolve_one(name)
