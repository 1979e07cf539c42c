"""Other libraries' results in a comparison."""

import numpy as np
import pytest
from conftest import command, rows_of
from pymoo.algorithms.moo.nsga2 import NSGA2
from pymoo.indicators.hv import HV
from pymoo.optimize import minimize
from pymoo.problems import get_problem

import autonsga
from autonsga.study.summaries import medians, verdict


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return {"theirs": folder}


def test_real_pymoo_runs_join_a_comparison(here):
    (here / "theirs/zdt1").mkdir(parents=True)
    fronts = [minimize(get_problem("zdt1", n_var=5), NSGA2(), ("n_eval", 1500), seed=seed).F for seed in range(6)]
    for seed, front in enumerate(fronts):
        np.savetxt(here / f"theirs/zdt1/{seed}.csv", front, delimiter=",")
    weak = "no search=--crossoverProbability 0 --mutationProbability 0"
    sides = "--config", "ours=nsga2", "--config", weak, "--results", "pymoo=theirs"
    printed = command(
        "compare", *sides, "--problem", "ZDT1:n=5", "--runs", 7, "--evaluations", 1500, "--out", "o"
    ).stdout
    assert printed.count("is better)") == 1 and "6 to 7 runs" in printed
    theirs = [row for row in rows_of("o/runs.csv") if row["algorithm"] == "pymoo"]
    assert [row["seed"] for row in theirs] == list("012345")
    assert [float(row["hv"]) for row in theirs] == pytest.approx([HV(ref_point=[1, 1])(front) for front in fronts])
    better = {(row["first"], row["second"]): row["better"] for row in rows_of("o/tables/hv-effects.csv")}
    assert better["no search", "pymoo"] == "pymoo" and better["ours", "no search"] == "ours"


def test_results_alone_in_any_form_are_thinned_and_scored_alike(tmp_path):
    line = np.linspace(0, 1, 400)
    dense = "".join(f"{x} {1 - x**0.5}\n" for x in line)
    results = {
        "file": write(tmp_path / "a", {"ZDT1.dat": f"{dense}\n0.5 0.5\n0.6 0.6\n"})["theirs"],
        "jmetal": write(
            tmp_path / "b", {"ZDT1/FUN0.csv": "0.5,0.5", "ZDT1/VAR0.csv": "1,1,1", "ZDT1/FUN1.csv": "f1,f2"}
        )["theirs"],
    }
    comparison = autonsga.compare([], "ZDT1", results=results)
    assert comparison.values["points"][:, 0].tolist() == [[100, 1], [1, 0]]
    assert comparison.values["hv"][:, 0].ravel().tolist() == pytest.approx([0.66, 0.25, 0.25, 0], abs=0.005)
    assert "On ZDT1, 1 of 4 runs found no feasible point." in verdict(comparison)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"other/1.csv": "1,2"}, "no result for gains"),
        ({"gains/1.csv": "1,2,3"}, "has 3 objectives, but gains has 2"),
        ({"gains.csv": "algorithm,f1,f2\na,1,2\nb,2,3"}, "several values of 'algorithm'"),
        ({"gains/1.dat": "1 2\n2 3\n\n1 1", "gains/2.dat": "1 2"}, "has 2 fronts"),
        ({"gains/1.csv": "1,2", "gains.csv": "1,2"}, "Keep one"),
        ({"gains/1.csv": "0.5,-1.5"}, "negative of f2"),
    ],
)
def test_results_that_would_mislead_are_refused(tmp_path, files, message):
    problem = autonsga.Problem(lambda x: (x[0], 1 + x[0]), [(0, 1)], objectives=2, maximize="f2", name="gains")
    with pytest.raises(autonsga.UserError, match=message):
        autonsga.compare(["nsga2"], problem, results=write(tmp_path, files), runs=1, evaluations=100, workers=1)


def test_names_in_another_script_are_told_apart(tmp_path):
    beam, plate = (autonsga.Problem(lambda x: (x[0], -x[0]), [(0, 1)], objectives=2, name=name) for name in "梁板")
    results = write(tmp_path, {"梁.csv": "1,2"})
    with pytest.raises(autonsga.UserError, match="no result for 板"):
        autonsga.compare([], plate, results=results)
    write(tmp_path, {"板.csv": "1,2\n2,1"})
    assert autonsga.compare([], [beam, plate], results=results).values["points"].ravel().tolist() == [1, 2]


def test_a_problem_with_only_a_known_hypervolume_has_only_such_indicators(tmp_path):
    known = {"ideal": [0, 0], "nadir": [1, 1], "hypervolume": 0.5}
    problem = autonsga.Problem(lambda x: (x[0], 1 - x[0]), [(0, 1)], objectives=2, name="line", reference_front=known)
    results = write(tmp_path / "theirs", {"line.csv": "0.5,0.5", "ZDT1.csv": "0.5,0.5"})
    comparison = autonsga.compare([], [problem, "ZDT1"], results=results, out=tmp_path / "out")
    assert comparison.values["relative_hv"][0, 0, 0] == 0.5
    assert [row[1].text == "\u2013" for row in medians(comparison, "igd").rows] == [True, False]
    with pytest.raises(autonsga.UserError, match="needs the points"):
        autonsga.compare(["nsga2"], problem, indicator="igd")
