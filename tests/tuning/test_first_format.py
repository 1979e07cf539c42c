"""Folders that autonsga 0.1.0 wrote open and resume whole. format-1/make.py says how they were made."""

import json
import shutil
import sqlite3
import sys
import tarfile
from contextlib import closing
from pathlib import Path

import pytest
from conftest import rows_of

import autonsga
from autonsga.batch.runs import Runs
from autonsga.cli import main

SOURCE = Path(__file__).with_name("format-1")
COMMANDS = {kind: words.split() for kind, (words, _) in json.loads((SOURCE / "commands.json").read_text()).items()}


@pytest.fixture
def command(here, monkeypatch):
    """Runs a command among the old folders, and gives its exit status and how many runs it made."""
    with tarfile.open(SOURCE / "folders.tar.xz") as archive:
        archive.extractall(here, filter="data")
    for name in ("wells.py", "wells.toml"):
        shutil.copy(SOURCE / name, here)
    made, make = [], Runs.__call__
    monkeypatch.setattr(Runs, "__call__", lambda job, task, heartbeat: made.append(task) or make(job, task, heartbeat))

    def run(*words):
        made.clear()
        monkeypatch.setattr(sys, "argv", ["autonsga", *words, "--workers", "1"])
        try:
            main()
        except SystemExit as end:
            return end.code or 0, len(made)
        return 0, len(made)

    return run


def runs_in(folder):
    with closing(sqlite3.connect(f"{folder}/journal.sqlite")) as journal:
        numbers = [json.loads(text) for (text,) in journal.execute("SELECT numbers FROM runs")]
    return sum("violation" in one or "igd" in one for one in numbers)


def assert_same_rows(ours, theirs):
    """Later versions may add columns."""
    ours, theirs = rows_of(ours), rows_of(theirs)
    assert len(ours) == len(theirs)
    for new, old in zip(ours, theirs, strict=True):
        for name, value in old.items():
            assert new[name] == value or float(new[name]) == pytest.approx(float(value))


@pytest.mark.parametrize(
    ("kind", "results"),
    [("tune", ["runs.csv", "elites.csv"]), ("metamodel", ["samples.csv"]), ("study", ["samples.csv"])],
)
def test_no_finished_run_is_repeated_and_the_results_are_those_of_the_release(command, kind, results):
    assert command(*COMMANDS[kind], "--out", f"{kind}-finished") == (0, 0)
    before = runs_in(f"{kind}-interrupted")
    assert not command(*COMMANDS[kind], "--out", f"{kind}-interrupted")[0]
    # A run that was not found would be stored a second time. Ablations have become shorter.
    assert before < runs_in(f"{kind}-interrupted") <= runs_in(f"{kind}-finished")
    for name in results:
        assert_same_rows(f"{kind}-interrupted/{name}", f"{kind}-finished/{name}")
    for folder in (Path(f"{kind}-finished"), Path(f"{kind}-interrupted")):
        assert (folder / "report.html").exists()
    if kind != "study":
        assert Path(f"{kind}-interrupted/best.txt").read_text() == Path(f"{kind}-finished/best.txt").read_text()


def test_the_paper_resumes(command):
    assert command(*COMMANDS["paper"], "--out", "paper-interrupted") == (0, 16 * 3 + 3 - 2)
    hypervolumes = (
        [float(row["hv"]) for row in rows_of(f"paper-{end}/runs.csv")] for end in ("interrupted", "finished")
    )
    assert next(hypervolumes) == pytest.approx(next(hypervolumes), abs=1e-3)


@pytest.mark.parametrize("change", [["--space", "paper"], ["--space", "full"], ["--anytime"], ["--seed", "2"]])
def test_another_tuning_is_not_mixed_with_the_old_one(command, change):
    error, made = command(*COMMANDS["tune"], *change, "--out", "tune-interrupted")
    assert "holds earlier results" in error and not made


def test_a_tuning_that_replaces_an_old_one_meets_auto(command):
    assert not command(*COMMANDS["tune"], "--seed", "2", "--overwrite", "--out", "tune-interrupted")[0]
    assert "auto" in {row["algorithm"] for row in rows_of("tune-interrupted/validation/runs.csv")}


def test_the_old_explanation_opens(command):
    explanation = autonsga.explain("tune-finished")
    assert explanation.path[0].change == "the default" and sum(explanation.importances.values()) == pytest.approx(
        1, 0.01
    )
