"""Folders of comparisons: those that version 0.1.0 wrote, and adding to a finished one."""

import shutil
from pathlib import Path

import pytest
from conftest import rows_of

import autonsga
from autonsga.batch.runs import Runs
from autonsga.study import comparing

CONFIGURATIONS, PROBLEMS = ["small.txt", "blend.txt"], ["DTLZ2:n=3", "wells.py:problem"]


@pytest.fixture
def made(here, monkeypatch):
    """The runs that are made. The folders `finished` and `interrupted` are of format 1, with 12 runs and 7."""
    shutil.unpack_archive(Path(__file__).with_name("comparisons-0.1.0.tar.xz"), here, filter="data")
    tasks, run = [], Runs.__call__
    monkeypatch.setattr(Runs, "__call__", lambda job, task, heartbeat: tasks.append(task) or run(job, task, heartbeat))
    monkeypatch.setattr(comparing, "comparison_report", lambda *_: [])  # the figures take longer than all the rest
    return tasks


def compare(out, configurations=CONFIGURATIONS, problems=PROBLEMS, runs=3, **more):
    return autonsga.compare(configurations, problems, runs=runs, evaluations=100, workers=1, out=out, **more)


def scores(folder):
    return {(row["algorithm"], row["problem"], row["seed"]): float(row["hv"]) for row in rows_of(f"{folder}/runs.csv")}


@pytest.mark.parametrize(("folder", "missing"), [("finished", 0), ("interrupted", 5)])
def test_a_folder_of_format_1_resumes_whole(made, folder, missing):
    expected, front = scores("finished"), Path("finished/fronts/blend.txt/wells/3.csv").read_text()
    shutil.rmtree("finished/fronts")
    Path("finished/runs.csv").unlink()
    compare(folder)
    assert len(made) == missing and scores(folder) == pytest.approx(expected)
    written = [float(cell) for row in rows_of(f"{folder}/fronts/blend.txt/wells/3.csv") for cell in row.values()]
    assert written == pytest.approx([float(cell) for line in front.split()[1:] for cell in line.split(",")])


def test_adding_to_a_finished_folder_runs_only_what_is_new(made):
    configurations, problems = ["smpso", *CONFIGURATIONS], ["ZDT1", *PROBLEMS]
    for added, new in [({"configurations": configurations}, 6), ({"problems": problems}, 9), ({"runs": 4}, 9)]:
        made.clear()
        compare(
            "finished", **{"configurations": configurations, "problems": PROBLEMS if new == 6 else problems} | added
        )
        assert len(made) == new
    made.clear()
    compare("finished", configurations, problems, 4, results={"again": "finished/fronts/smpso"}, indicator="igd")
    assert not made and len(scores("finished")) == 48
    compare("fresh", configurations, problems, 4, results={"again": "finished/fronts/smpso"})
    assert scores("finished") == pytest.approx(scores("fresh"))
    with pytest.raises(autonsga.UserError, match="differs from them in: configurations"):
        compare("finished", CONFIGURATIONS, problems, 4)
