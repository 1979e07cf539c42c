"""MW, LIR-CMOP, UF and RE, against other implementations and the best known fronts."""

import pickle
import subprocess
import sys

import moocore
import numpy as np
import pytest

from autonsga.algorithms.configuration import Configuration
from autonsga.common.errors import UserError
from autonsga.problems.names import listing, resolve, resolve_one

# The hypervolume up to 1.1, the ideal and the nadir of jMetal 7.4's front files, and for MW of cmo 0.1.9's.
BEST_KNOWN = {
    "RE21": (0.888555, [1237.8414, 0.0027614237], [2886.3696, 0.04]),
    "RE22": (0.762746, [5.88, 0], [361.26295, 180.01547]),
    "RE24": (1.171256, [60.5, 0], [481.60809, 44.281905]),
    "RE25": (1.081175, [0.037591349, 0], [0.40397039, 2224669.4]),
    "RE31": (1.330999, [5.5373192e-05, 0.33333333, 0], [500.00267, 8246211.2, 19359920]),
    "RE32": (1.330616, [0.010205497, 0.00043904, 0], [35.309616, 17561.6, 4.2506298e08]),
    "RE33": (1.312985, [-0.721525, 1.139072, 0], [5.3067, 9.0668105, 4.3234706e09]),
    "RE34": (1.050562, [1661.7078, 6.1428006, 0.039400002], [1695.2002, 10.745399, 0.26399994]),
    "RE35": (1.305962, [2352.3461, 694.23359, 0], [7098.5466, 1695.9639, 397.3589]),
    "RE36": (0.944469, [7.8947368e-05, 12, 0], [5.931, 49, 0.35572067]),
    "RE37": (0.906613, [0.0088934142, 0.0048800002, -0.4315], [1.002, 1.0975173, 1.093806]),
    "LIRCMOP1": (0.540825, [0.5, 0.5], [1.5, 1.5]),
    "LIRCMOP2": (0.874081, [0.5, 0.5], [1.5, 1.5]),
    "LIRCMOP3": (0.522332, [0.50834725, 0.61344729], [1.4415693, 1.4999303]),
    "LIRCMOP4": (0.824181, [0.50834725, 0.52965507], [1.4415693, 1.4086367]),
    "LIRCMOP5": (0.876160, [0.7057, 0.7057], [1.7057, 1.7057]),
    "LIRCMOP6": (0.542833, [0.7057, 0.7057], [1.7057, 1.7057]),
    "LIRCMOP7": (0.629225, [0.7067085, 0.7067085], [2.3898683, 2.3898683]),
    "LIRCMOP8": (0.629225, [0.7067085, 0.7067085], [2.3898683, 2.3898683]),
    "LIRCMOP9": (0.686801, [0, 0], [1.856, 2.182]),
    "LIRCMOP10": (0.858023, [0, 0], [1.747, 1.7057]),
    "LIRCMOP11": (0.835039, [0, 0], [1.873, 2.191]),
    "LIRCMOP12": (0.748447, [0, 0], [2.569, 2.258]),
    "LIRCMOP13": (0.800626, [0, 0, 0], [1.7057, 1.7057, 1.7057]),
    "LIRCMOP14": (0.800626, [0, 0, 0], [1.75, 1.75, 1.75]),
    "MW1": (0.679211, [0, 0.15], [1, 1]),
    "MW2": (0.708917, [0, 0], [1, 1]),
    "MW3": (0.664510, [0, 0.0003799693], [0.99998366, 1.0007908]),
    "MW4": (1.149082, [0, 0, 0], [1.0163368, 1, 1.000187]),
    "MW5": (0.393161, [0, 0.001], [1, 1.0000005]),
    "MW6": (0.404251, [0.016278887, 0.001], [1.1, 1.09988]),
    "MW7": (0.521131, [0, 0.0011500008], [1.1500008, 1.1815186]),
    "MW8": (0.785470, [0, 0, 0], [1, 1, 1.0489611]),
    "MW9": (0.757195, [0, 0], [1.2500092, 1.3000233]),
    "MW10": (0.687330, [0.23260251, 0], [1, 1.1343631]),
    "MW11": (0.744265, [0.37134682, 0.33274428], [2.0622561, 2.0347474]),
    "MW12": (0.873710, [0, 0.0039191867], [1.3164045, 1.4000321]),
    "MW13": (0.581454, [0, 0.01831093], [1.5, 4]),
    "MW14": (0.663427, [0, 0, 0.02294541], [1.5, 1.5, 5.020983]),
}
SPARSE = ("MW4", "MW8", "MW9", "MW14")  # those files have few points in three objectives, and lack the tips of MW9


def drawn(problem, count=100):
    """Random points, a part of them with variables on the bounds."""
    shares = np.random.default_rng(1).random((count, len(problem.lower)))
    shares[::4] = (shares[::4] * 1.2 - 0.1).clip(0, 1)
    return problem.lower + shares * (problem.upper - problem.lower)


def assert_agrees_with_pymoo_form(problem, other):
    points = drawn(problem)
    assert (problem.lower == other.xl).all() and (problem.upper == other.xu).all()
    with np.errstate(all="ignore"):
        expected = np.hstack(other.evaluate(points, return_values_of=["F", "G"]))
    ours = np.hstack(problem.measure(points))
    # Where a square root's argument is 0 but for rounding, the root has half of the digits, or is NaN.
    is_sound = np.isfinite(expected).all(axis=1) & (points[:, 0] < problem.upper[0])
    assert np.isfinite(ours).all() and is_sound.mean() > 0.9
    assert ours[is_sound] == pytest.approx(expected[is_sound], rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("number", range(1, 15))
def test_mw_agrees_with_pymoo(number):
    from pymoo.problems import get_problem

    assert_agrees_with_pymoo_form(resolve_one(f"MW{number}"), get_problem(f"mw{number}"))
    assert_agrees_with_pymoo_form(resolve_one(f"MW{number}:n=10"), get_problem(f"mw{number}", n_var=10))
    for objectives in (2, 5) if number in (4, 8, 14) else ():
        other = get_problem(f"mw{number}", n_var=9, n_obj=objectives)
        assert_agrees_with_pymoo_form(resolve_one(f"MW{number}:n=9,m={objectives}"), other)


@pytest.mark.parametrize("number", range(1, 15))
def test_lircmop_agrees_with_cmo(number):
    from cmo.problems import lircmop

    assert_agrees_with_pymoo_form(resolve_one(f"lir-cmop{number}"), getattr(lircmop, f"LIRCMOP{number}")(n_var=30))


@pytest.mark.parametrize("number", range(1, 11))
def test_uf_agrees_with_pygmo(number):
    import pygmo

    for variables in (30, 5, 11):
        problem, other = resolve_one(f"UF{number}:n={variables}"), pygmo.problem(pygmo.cec2009(number, dim=variables))
        points = drawn(problem)
        assert np.array_equal(other.get_bounds(), [problem.lower, problem.upper])
        assert problem.evaluate(points) == pytest.approx(np.array(list(map(other.fitness, points))), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("problem", resolve(["RE", "RE23"]), ids=lambda problem: problem.name)
def test_re_agrees_with_jmetalpy(problem):
    from jmetal.problem.multiobjective import re

    other = getattr(re, problem.name)()
    assert np.array_equal([other.lower_bound, other.upper_bound], [problem.lower, problem.upper])
    for point in np.random.default_rng(1).uniform(problem.lower, problem.upper, (300, len(problem.lower))):
        solution = other.create_solution()
        # RE23's thicknesses are published as counts of sixteenths of an inch. jMetalPy takes them as inches.
        solution.variables = [*np.rint(point[:2]) / 16, *point[2:]] if problem.name == "RE23" else list(point)
        assert problem.evaluate(point)[0] == pytest.approx(other.evaluate(solution).objectives, rel=1e-9, abs=1e-9)


@pytest.mark.parametrize("name", BEST_KNOWN)
def test_a_generated_front_has_the_best_known_hypervolume(name):
    volume, ideal, nadir = BEST_KNOWN[name]
    front = (resolve_one(name).true_front() - ideal) / np.subtract(nadir, ideal)
    assert -0.002 < moocore.hypervolume(front, ref=1.1) / volume - 1 < (0.025 if name in SPARSE else 0.006)
    assert front.min(axis=0) == pytest.approx(0, abs=0.002) and front.max() < 1.01


@pytest.mark.parametrize("problem", resolve(["MW:n=5", "MW8:m=4,n=6", "LIRCMOP:n=3", "UF:n=5"]), ids=str)
def test_a_run_gets_near_a_front_but_not_beyond_it(problem):
    front = problem.true_front()
    found = Configuration("nsga2").algorithm().run(problem, seed=1, evaluations=10_000).objectives
    assert moocore.is_nondominated(front).all()
    assert (front[:, None] - found).min(axis=2).max() < 1e-6
    width, is_narrow = np.ptp(front, axis=0), problem.name.startswith(tuple(f"LIRCMOP{n}:" for n in range(1, 5)))
    assert moocore.igd_plus(found / width, front / width) < (0.4 if is_narrow else 0.22)


@pytest.mark.parametrize("number", [1, 4, 5, 6, 7, 8, 9, 10])
def test_ufs_pareto_set_gives_its_front(number):
    problem, phases = resolve_one(f"UF{number}"), np.arange(1, 31) * np.pi / 30
    side = np.linspace(0, 1, 2001 if number <= 7 else 81)
    first, second = (side, side) if number <= 7 else np.reshape(np.meshgrid(side, side), (2, -1))
    if number <= 7:
        points = np.sin(6 * np.pi * first[:, None] ** (5 if number == 7 else 1) + phases)
    else:
        points = 2 * second[:, None] * np.sin(2 * np.pi * first[:, None] + phases)
        points[:, 1] = second
    points[:, 0] = first ** (5 if number == 7 else 1)
    assert moocore.hypervolume(problem.true_front(), ref=1.1) == pytest.approx(
        moocore.hypervolume(problem.evaluate(points), ref=1.1), rel=0.004
    )


def test_a_damaged_cached_front_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setattr("autonsga.problems.benchmarks.fronts.cache_folder", lambda: tmp_path)
    front = resolve_one("RE25").true_front()
    (path,) = tmp_path.iterdir()
    path.write_bytes(path.read_bytes()[:-16])
    assert np.array_equal(resolve_one("RE25").true_front(), front)


def test_names_sizes_and_the_list():
    assert [len(resolve(family)) for family in ("mw", "LIR-CMOP", "UF", "RE")] == [14, 14, 10, 11]
    assert resolve_one("org.uma.jmetal.problem.multiobjective.re.RE21").name == "RE21"
    assert pickle.loads(pickle.dumps(resolve_one("MW4:m=5"))).name == "MW4:n=17,m=5"
    assert ["MW4", "15", "3", "1", "n, m"] in listing()
    for name, cause in {"MW1:m=3": "two objectives", "RE21:n=5": "no sizes", "UF8:n=4": "from 5"}.items():
        with pytest.raises(UserError, match=cause):
            resolve(name)


def test_only_the_named_family_is_imported():
    code = "import sys; from autonsga.problems.names import resolve; resolve('ZDT1'); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.split()
    assert {name.rpartition(".")[2] for name in modules if ".benchmarks." in name} == {"zdt", "shapes"}
