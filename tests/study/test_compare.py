import re
import subprocess

import numpy as np
import pytest
from conftest import command, rows_of

import autonsga
from autonsga.files.front_reader import read_front
from autonsga.files.table import TIED, Table
from autonsga.indicators import measure
from autonsga.irace.environment import installed
from autonsga.problems.names import resolve_one
from autonsga.study.statistics import contests, critical_difference, friedman, quartiles
from autonsga.study.summaries import medians, rank_sum_tests, verdict


def test_statistics_agree_with_r():
    losses = np.random.default_rng(1).normal(np.array([0, 0.3, 1])[:, None, None], size=(3, 5, 20)).round(1)
    script = f"""
    x <- aperm(array(c({",".join(map(str, losses.ravel()))}), c(20, 5, 3)))
    tests <- list()
    for (pair in list(1:2, c(1, 3), 2:3)) for (p in 1:5)
      tests <- c(tests, list(wilcox.test(x[pair[2], p, ], x[pair[1], p, ], exact = FALSE)))
    p <- sapply(tests, function(test) test$p.value)
    medians <- apply(x, 1:2, median)
    cat(p, p.adjust(p, "holm"), sapply(tests, function(test) test$statistic) / 400,
        rowMeans(apply(medians, 2, rank)), friedman.test(t(medians))$p.value, IQR(x[1, 1, ]))
    """
    printed = subprocess.run([installed() / "bin" / "Rscript", "-"], input=script, capture_output=True, text=True)
    ranks, p_value = friedman(losses)
    ours = [*np.array(contests(losses))[:, 3:6].T.ravel(), *ranks, p_value, quartiles(losses)[1][0, 0]]
    assert ours == pytest.approx(list(map(float, printed.stdout.split())), rel=1e-5)


def test_a_comparison_leaves_runs_fronts_tables_and_a_report(here):
    (here / "weak.txt").write_text("--crossoverProbability 0 --mutationProbability 0")
    arguments = ["compare", "--config", "nsga2", "--config", "weak.txt", "--problem", "ZDT1", "--problem", "DTLZ2:m=4"]
    arguments += ["--runs", 6, "--evaluations", 4000, "--out", "out"]
    assert "nsga2 is the best overall" in command(*arguments).stdout
    runs = rows_of("out/runs.csv")
    assert (
        list(runs[0])[:7] == ["algorithm", "problem", "seed", "hv", "epsilon", "spread", "igd_plus"] and len(runs) == 24
    )
    front = read_front("out/fronts/nsga2/ZDT1/3.csv").points
    assert np.array_equal(front, autonsga.run("ZDT1", "nsga2", seed=3, evaluations=4000).objectives)
    assert float(runs[2]["igd_plus"]) == measure(front, resolve_one("ZDT1").true_front())["igd_plus"]
    first = rows_of("out/tables/hv.csv")[0]
    assert float(first["median"]) == np.median([float(run["hv"]) for run in runs[:6]]) and first["mark"] == "best"
    report = (here / "out/report.html").read_text()
    figures = {path.name for path in (here / "out/figures").iterdir()}
    assert {"ZDT1-median-attainment.pdf", "ZDT1-nsga2-against-weak.txt.svg"} <= figures and len(figures) == 18
    assert not any(b"/Type3" in path.read_bytes() for path in (here / "out/figures").glob("*.pdf"))
    page = re.search(rb"MediaBox \[ 0 0 (\S+)", (here / "out/figures/ZDT1-all-runs.pdf").read_bytes())
    assert float(page[1]) == pytest.approx(3.4 * 72)
    assert report.count("<img") == 9 and not re.search(r'(src|href)="(?!data:|#)', report)

    assert "24 finished entries" in command(*arguments).stderr
    (here / "weak.txt").write_text("--crossoverProbability 0.1")
    command(*arguments, fails="differs from them in: configurations")
    assert rows_of("out/runs.csv") == runs


def test_users_text_stays_text(tmp_path):
    name = "=<b>a_b&$x^$"
    problem = autonsga.Problem(
        lambda x: (x[0], 1 - x[0] + x[1]), [(0, 1)] * 2, name=name, objectives=["$\\bad{$", "<i>"]
    )
    autonsga.compare(
        {name: "nsga2", "../up": "smpso"}, problem, runs=2, evaluations=200, workers=1, out=tmp_path / "out"
    )
    read = lambda file: (tmp_path / "out" / file).read_text()  # noqa: E731
    assert "<b>" not in read("report.html") and "=&lt;b&gt;a_b&amp;" in read("report.html")
    assert r"=\textless{}b\textgreater{}a\_b\&\$x\textasciicircum{}\$" in read("tables/hv.tex")
    assert r"=\<b\>a\_b\&\$x^\$" in read("tables/hv.md") and f"\n'{name},'{name}," in read("runs.csv")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_latex_keeps_ties_apart_and_long_tables_on_their_pages():
    latex = Table("Long", ["Problem", "Outcomes"], [[f"P{row}", TIED * 3] for row in range(100)]).latex()
    pages = re.findall(r"\\begin\{table\}(.*?)\\end\{table\}", latex, re.DOTALL)
    assert [page.count("$-$$-$$-$") for page in pages] == [45, 45, 10] and "--" not in latex
    assert all("Problem & Outcomes" in page for page in pages) and latex.count(r"\caption") == 1


def test_a_larger_population_returns_no_more_points():
    comparison = autonsga.compare(["nsga2", "--populationSize 300"], "DTLZ2", runs=2, evaluations=9000)
    assert comparison.values["points"].max() == 100


def test_runs_without_a_feasible_point_rank_by_their_violation():
    problem = autonsga.Problem(lambda x: (x[:2], 1 + x.sum()), [(0, 1)] * 6, constraints=1)
    weak = "--crossoverProbability 0 --mutationProbability 0"
    said = verdict(autonsga.compare({"weak": weak, "nsga2": "nsga2"}, problem, runs=6, evaluations=1000, workers=1))
    assert (
        said[0].startswith("No run found a feasible")
        and "nsga2 is better" in said[1]
        and "12 of 12 runs found no feasible point" in said[2]
    )


def test_the_verdict_shows_the_measure_that_it_tested():
    comparison = autonsga.compare(["nsga2", "robust"], "ZDT4", runs=8, evaluations=3000)
    said, shown = verdict(comparison), comparison.shown_indicator
    assert not comparison.values["hv"].any() and said[0] == "robust is the best overall."
    assert said[-1].startswith("Measure: Continued relative hypervolume")
    assert [record[-1] for record in medians(comparison, shown).records[1:]] == ["", "best"]
    assert rank_sum_tests(comparison, shown)[1].rows[0][-1] == "robust"
    plain = autonsga.compare(["nsga2", "robust"], "ZDT4", runs=8, evaluations=3000, indicator="hv")
    assert verdict(plain)[0] == "No configuration is significantly better than another."


def test_nothing_is_called_better_with_the_worse_median():
    first, second = [0] * 49 + [2] * 52, [1] * 52 + [3] * 49
    [contest] = contests(np.array([[first], [second]], float))
    assert contest.p_holm < 1e-6 and contest.effect > 0.7 and contest.outcome == 0


def test_the_critical_difference_is_demsars():
    assert critical_difference(4, 14) == pytest.approx(1.25, abs=0.005)  # his example in section 3.2.2


def test_auto_is_resolved_for_each_problem():
    comparison = autonsga.compare(["auto"], ["ZDT1", "DTLZ2:m=3"], runs=1, evaluations=300)
    for problem, [showing] in zip(comparison.problems, comparison.showings, strict=True):
        assert np.array_equal(showing.typical, autonsga.run(problem, "auto", evaluations=300).objectives)


def test_a_lone_configuration_is_not_taken_for_a_mapping_of_names():
    [[showing]] = autonsga.compare(autonsga.Configuration("smpso"), "ZDT1", runs=1, evaluations=300).showings
    assert np.array_equal(showing.typical, autonsga.run("ZDT1", "smpso", evaluations=300).objectives)


def test_too_few_runs_are_not_taken_for_no_difference():
    said = verdict(autonsga.compare(["nsga2", "smpso"], "WFG", runs=5, evaluations=500))
    assert said[0] == "5 runs are too few for any difference to be significant. Make at least 6."
