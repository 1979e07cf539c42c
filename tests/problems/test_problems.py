import moocore
import numpy as np
import pytest
from pymoo.problems import get_problem

import autonsga
from autonsga.problems.names import resolve, resolve_one

CASES = [
    *((f"ZDT{number}:n={n}", {"n_var": n}) for number in (1, 2, 3, 4, 6) for n in (2, 30, 101)),
    *(
        (f"DTLZ{number}:n={n},m={m}", {"n_var": n, "n_obj": m})
        for number in range(1, 8)
        for n, m in ((2, 2), (12, 3), (30, 5), (100, 10))
    ),
    *(
        (f"WFG{number}:k={k},l={distances},m={m}", {"n_var": k + distances, "n_obj": m, "k": k})
        for number in range(1, 10)
        for k, distances, m in ((4, 2, 2), (4, 20, 3), (12, 10, 5), (9, 70, 10))
    ),
]


@pytest.mark.parametrize(("name", "sizes"), CASES, ids=[case[0] for case in CASES])
def test_objectives_agree_with_pymoo(name, sizes):
    ours, theirs = resolve_one(name), get_problem(name.partition(":")[0].lower(), **sizes)
    points = np.random.default_rng(1).uniform(theirs.xl, theirs.xu, (40, theirs.n_var))
    points[0], points[1] = theirs.xl, theirs.xu
    assert np.array_equal(ours.lower, theirs.xl) and np.array_equal(ours.upper, theirs.xu)
    assert ours.evaluate(points) == pytest.approx(theirs.evaluate(points), rel=0, abs=1e-9)


# The front does not depend on the number of variables, and with the fewest a short run reaches it.
SMALLEST = resolve(["ZDT:n=2", "DTLZ:n=2", "WFG", "DTLZ:n=3,m=3", "WFG:m=3", "DTLZ:n=5,m=5", "WFG:m=5"])


@pytest.mark.parametrize("problem", SMALLEST, ids=str)
def test_a_run_gets_near_a_true_front_but_not_beyond_it(problem):
    front = problem.true_front()
    if front is None:
        assert problem.name.startswith(("WFG3", "DTLZ5", "DTLZ6")) and problem.objective_count > 2
        return
    found = autonsga.run(problem, "robust", evaluations=6000).objectives
    assert not (found[:, None] < front - 1e-6).all(axis=2).any()
    width = np.ptp(front, axis=0)
    assert moocore.igd_plus(found / width, front / width) < (0.6 if problem.name.startswith("WFG1") else 0.17)
    assert moocore.is_nondominated(front, keep_weakly=True).mean() > 0.98


@pytest.mark.parametrize("objectives", [2, 3, 5])
@pytest.mark.parametrize("number", [1, 2, 4, 7])
def test_optimal_wfg_points_lie_on_the_true_front(number, objectives):
    problem = resolve_one(f"WFG{number}:m={objectives},k={objectives - 1}")
    shares = np.full((4000, len(problem.upper)), 0.35)
    shares[:, : objectives - 1] = np.random.default_rng(1).random((4000, objectives - 1)) ** (50 if number == 1 else 1)
    scale = 2 * np.arange(1, objectives + 1)
    optimal = moocore.filter_dominated(problem.evaluate(shares * problem.upper)) / scale
    assert moocore.igd_plus(problem.true_front() / scale, optimal) < {2: 0.001, 3: 0.01, 5: 0.06}[objectives]


# Evaluated by jMetal at commit f291af014, in single precision, at the paper's sizes, which pymoo refuses.
JMETAL = [
    ("WFG1", [1.46139808, 2.99667841, 2.08985822, 7.17821714, 7.08177158, 4.22297733], [2.92450571, 0.943254769]),
    ("WFG3", [0.342293414, 3.18811221, 2.68355682, 2.86507159, 0.723239956, 11.0068519], [1.3450141, 2.44049001]),
    ("WFG8", [0.96023011, 3.50765271, 5.05362487, 6.6592018, 7.18266063, 2.95216402], [2.71137524, 2.89620614]),
    ("WFG9", [1.81806591, 2.1845121, 3.75768582, 3.64416959, 6.51334362, 4.00530026], [1.62942016, 3.3336947]),
]


@pytest.mark.parametrize(("name", "point", "objectives"), JMETAL)
def test_objectives_agree_with_jmetal(name, point, objectives):
    assert resolve_one(name).evaluate(point)[0] == pytest.approx(objectives, abs=2e-4)


@pytest.mark.parametrize("objectives", [4, 6, 10])
def test_the_front_of_dtlz2_has_unit_norm(objectives):
    assert np.linalg.norm(resolve_one(f"dtlz2:m={objectives}").true_front(), axis=1) == pytest.approx(1)


def test_disconnected_fronts_end_where_they_are_known_to():
    assert np.ptp(resolve_one("DTLZ7").true_front(), axis=0) == pytest.approx([0.8594, 4 - 2.307004], abs=1e-4)
    assert resolve_one("ZDT3").true_front()[-1] == pytest.approx([0.8518, -0.7734], abs=1e-4)


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("wfg4:K=2,l=4", "WFG4"),
        ("org.uma.jmetal.problem.multiobjective.wfg.WFG1", "WFG1"),
        ("org.uma.jmetal.problem.multiobjective.dtlz.DTLZ2", "DTLZ2:n=12,m=3"),
        ("org.uma.jmetal.problem.multiobjective.dtlz.DTLZ2_2D", "DTLZ2"),
    ],
)
def test_names(given, name):
    assert resolve_one(given).name == name


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("WGF4", "Did you mean 'WFG4'"),
        ("WFG", "names 9"),
        ("WFG2:l=3", "must be even"),
        ("WFG4:k=3,m=3", "multiple of m - 1"),
        ("DTLZ2:n=2,m=3", "from 3 to"),
        ("ZDT1:m=3", "Choose from n"),
        ("ZDT1:n=10000000000", "to 100,000"),
        ("ZDT1:n=x", "is not a size"),
    ],
)
def test_bad_names(given, message):
    with pytest.raises(autonsga.UserError, match=message):
        resolve_one(given)
