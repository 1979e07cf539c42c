"""A folder never mixes two pieces of work, never serves damaged results, and never loses its own."""

import errno
import fcntl
import sqlite3
from pathlib import Path

import numpy as np
import pytest

import autonsga
from autonsga.batch.journal import JOURNAL, Journal, peek
from autonsga.batch.session import session

HEAD = "import os, sqlite3, subprocess\nimport numpy as np\nimport autonsga\n"
TAIL = "\nproblem = autonsga.Problem(f, [(0, 1)] * 2, objectives=2)\n"


class Squares:
    name, holds_gil = "squares", False

    def __init__(self, fail_at=None):
        self.fail_at, self.made = fail_at, []

    def __call__(self, task, heartbeat):
        if task[0] == self.fail_at:
            raise ArithmeticError
        self.made.append(task[0])
        return {"front": np.full((40, 3), task[0] ** 2 + 0.123)}


def squares(job, subject=None, **options):
    growth = {key: options.pop(key) for key in ("may_grow", "free") if key in options}
    with session(subject or {}, 0, {"out": "out", "workers": 1, "quiet": True, **options}, **growth) as runner:
        fronts = [outcome["front"] for outcome in runner.map(job, [(number,) for number in range(30)])]
        runner.folder.write({"result.txt": repr(subject)})
    return fronts


def compared(problem, **options):
    return autonsga.compare(["nsga2"], problem, runs=2, evaluations=200, out="out", workers=1, quiet=True, **options)


def test_overwrite_resumes_its_own_unfinished_work_and_replaces_any_other(here):
    with pytest.raises(ArithmeticError):
        squares(Squares(fail_at=20))
    with pytest.raises(ArithmeticError):
        squares(first := Squares(fail_at=20), overwrite=True)
    squares(second := Squares(), overwrite=True)
    squares(third := Squares(), overwrite=True)
    assert first.made[0] == 0 and min(second.made) >= 10 and sorted(third.made) == list(range(30))


def test_zeroed_bytes_never_give_a_wrong_result(here):
    expected = squares(Squares())
    whole, repeated, refused = Path("out", JOURNAL).read_bytes(), 0, 0
    for start in range(0, len(whole), 1021):
        Path("out", JOURNAL).write_bytes(whole[:start] + bytes(len(whole[start : start + 64])) + whole[start + 64 :])
        try:
            fronts = squares(job := Squares())
            assert np.array_equal(fronts, expected)
            repeated += bool(job.made)
        except autonsga.UserError as error:
            assert "is damaged" in str(error)
            refused += 1
    assert repeated and refused


def test_an_emptied_journal_does_not_give_the_results_away(here):
    squares(Squares())
    Path("out/result.txt").write_text("edited")
    for content in (b"", b"not a journal"):
        Path("out", JOURNAL).write_bytes(content)
        with pytest.raises(autonsga.UserError, match="is damaged"):
            squares(Squares())
    assert Path("out/result.txt").read_text() == "edited"
    assert len(squares(Squares(), overwrite=True)) == 30


def test_a_file_of_the_users_is_not_replaced_by_a_result(here):
    with pytest.raises(ArithmeticError):
        squares(Squares(fail_at=20))
    Path("out/result.txt").write_text("mine")
    squares(Squares())
    assert Path("out/result.txt.1").read_text() == "mine"


def test_a_subject_may_grow_where_that_is_allowed(here):
    growth = {"may_grow": ("names", "runs"), "free": ("measure",)}
    squares(Squares(), {"names": ["a"], "runs": 2, "measure": "hv"}, **growth)
    squares(job := Squares(), larger := {"names": ["b", "a"], "runs": 3, "measure": "igd"}, **growth)
    assert not job.made and Path("out/result.txt").read_text() == repr(larger) and peek("out", "subject") == larger
    with pytest.raises(autonsga.UserError, match="in: names, runs"):
        squares(job, {"names": ["a"], "runs": 2}, **growth)


@pytest.mark.parametrize(
    ("code", "noticed"),
    [
        ("shift = float(open('data').read())\ndef f(x): return x[0], shift - x[0] + x[1]", "data file"),
        ("def f(x): return x[0], np.loadtxt('data') - x[0] + np.random.rand()", "data file"),
        ("def f(x): return x[0], float(os.environ['SHIFT']) - x[0]", "for the same designs"),
    ],
)
def test_changed_data_are_refused(here, monkeypatch, code, noticed):
    def set_data(text):
        Path("data").write_text(text)
        monkeypatch.setenv("SHIFT", text)

    Path("model.py").write_text(HEAD + code + TAIL)
    set_data("1")
    first = compared("model.py").costs
    set_data("1")
    assert np.array_equal(compared("model.py").costs, first)
    set_data("2")
    with pytest.raises(autonsga.UserError, match=noticed):
        compared("model.py")


def test_noise_scratch_files_and_counters_are_no_change(here):
    def made():
        generator, calls = np.random.default_rng(), []

        def noisy(x):
            calls.append(x)
            Path("scratch").write_text(str(x[0]))
            return float(Path("scratch").read_text()), 1 - x[0] + generator.random()

        return autonsga.Problem(noisy, [(0, 1)] * 2, objectives=2)

    first = compared(problem := made()).costs
    assert np.array_equal(compared(problem).costs, first) and np.array_equal(compared(made()).costs, first)


def test_a_file_system_without_locks_is_named(here, monkeypatch):
    def no_locks(*arguments):
        raise OSError(errno.ENOLCK, "No locks available")

    holder = sqlite3.connect(JOURNAL)  # SQLite reports both cases as busy
    holder.execute("BEGIN EXCLUSIVE")
    with pytest.raises(autonsga.UserError, match="another command"):
        Journal(here)
    monkeypatch.setattr(fcntl, "lockf", no_locks)
    with pytest.raises(autonsga.UserError, match="has no locks"):
        Journal(here)
    holder.close()
