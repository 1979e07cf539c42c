"""Nothing is lost and nothing differs: on threads, processes and Dask, and after any interruption."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import psutil
import pytest
from conftest import ROOT, SCRIPTS, command
from distributed import Client, LocalCluster

import autonsga
from autonsga.batch.session import session

# It notes each evaluation, so that runs can be counted.
PROBLEM = f"""
{(ROOT / "examples" / "beam.py").read_text()}
import os, time
def slow(x):
    with open(os.environ["CALLS"], "ab") as log:
        log.write(b".")
    if x[0] > float(os.environ.get("FAIL_ABOVE", 9)):
        raise ArithmeticError("the solver diverged")
    return beam(x)
problem = autonsga.Problem(slow, [(0.125, 5), (0.1, 10), (0.1, 10), (0.125, 5)], objectives=2, constraints=4)
"""
SCENARIO = (
    'problems = ["slow.py:problem"]\nbudget = 200\nevaluations = 250\n'
    'space = "extended"\nablation_runs = 2\nvalidation_runs = 6\n[irace]\nnbIterations = 2\nminNbSurvival = 2\n'
)
TUNE = ["tune", "slow.toml", "--workers", "2"]
RESULTS = ("best.txt", "runs.csv", "elites.csv", "front.csv", "validation/runs.csv", "explanation/ablation.csv")


def project_in(folder):
    """Returns the file that has a byte for each call."""
    (folder / "slow.py").write_text(PROBLEM)
    (folder / "slow.toml").write_text(SCENARIO)
    (folder / "calls").touch()
    return folder / "calls"


@pytest.fixture
def calls(here, monkeypatch):
    monkeypatch.setenv("CALLS", str(log := project_in(here)))
    return lambda: log.stat().st_size


def results(folder):
    return [Path(folder, name).read_text() for name in RESULTS]


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    """The results and the number of calls of the tuning on one worker."""
    folder = tmp_path_factory.mktemp("unbroken")
    log = project_in(folder)
    command("tune", folder / "slow.toml", "--workers", 1, "--out", folder / "out", CALLS=str(log))
    return results(folder / "out"), log.stat().st_size


def started(arguments, until):
    process = subprocess.Popen(
        [SCRIPTS / "autonsga", *arguments], stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
    )
    while not until():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)
    return process


def test_a_tuning_killed_twice_and_interrupted_ends_like_an_unbroken_one(here, calls, unbroken):
    expected, whole = unbroken
    for share, sign in ((0.15, signal.SIGKILL), (0.4, signal.SIGINT), (0.65, signal.SIGKILL)):
        process = started([*TUNE, "--out", "out"], lambda share=share: calls() > share * whole)
        children = psutil.Process(process.pid).children(recursive=True)
        process.send_signal(sign)
        errors = process.communicate()[1]
        assert len(children) >= 3 and process.returncode and "Traceback" not in errors
        assert sign != signal.SIGINT or "To resume: autonsga tune" in errors
        assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(children, timeout=2)[1])
    command(*TUNE, "--out", "out")
    assert results("out") == expected
    assert calls() - whole <= 3 * 5 * 250  # two workers hold five runs at a time, and only those are repeated

    (here / "slow.py").write_text(PROBLEM.replace("13600", "13000"))
    command(*TUNE, "--out", "out", fails="differs from them in: problems")


def test_threads_processes_and_dask_agree_although_a_worker_is_killed(calls, unbroken):
    scale = 3.0
    in_memory = autonsga.Problem(lambda x: (x[0], scale * (1 - x[0]) + x[1]), [(0, 1)] * 2)

    def compared(**where):
        return autonsga.compare(["nsga2", "smpso"], [in_memory, "WFG4"], runs=4, evaluations=500, **where).costs

    expected = compared(backend="threads")
    assert np.array_equal(compared(backend="processes"), expected)
    tuned, whole = unbroken
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster,
        Client(cluster) as client,
    ):
        assert np.array_equal(compared(scheduler=client), expected)
        victim = next(iter(client.run(os.getpid).values()))
        process = started(
            [*TUNE[:2], "--scheduler", cluster.scheduler_address, "--out", "dask"], lambda: calls() > 0.3 * whole
        )
        os.kill(victim, signal.SIGKILL)
        errors = process.communicate()[1]
    assert process.returncode == 0, errors
    assert results("dask") == tuned


class Breaking:
    """A job whose tasks 300 to 319 take `seconds`. The eleventh of those to start fails, once."""

    name = "breaking"

    def __init__(self, holds_gil, seconds):
        self.holds_gil, self.seconds, self.started = holds_gil, seconds, []

    def __call__(self, task, heartbeat):
        if 300 <= task[0] < 320:
            self.started.append(task)
            if len(self.started) == 11:
                raise ArithmeticError
            time.sleep(self.seconds)
        return {"number": task[0]}


@pytest.mark.parametrize(("holds_gil", "seconds"), [(False, 0.04), (True, 0)])
def test_slow_runs_after_quick_ones_and_all_runs_of_python_are_journalled_one_by_one(here, holds_gil, seconds):
    job, tasks = Breaking(holds_gil, seconds), [(number,) for number in range(2000)]
    execution = {"out": "out", "workers": 1, "quiet": True}
    with pytest.raises(ArithmeticError), session({}, 0, execution) as runner:
        runner.map(job, tasks)
    with session({}, 0, execution) as runner:
        assert [outcome["number"] for outcome in runner.map(job, tasks)] == list(range(2000))
    assert [job.started.count(task) for task in job.started[:11]] == [1] * 10 + [2]


def test_two_commands_cannot_share_a_folder(calls):
    process = started([*TUNE, "--out", "out"], calls)
    process.send_signal(signal.SIGSTOP)
    command(*TUNE, "--out", "out", "--overwrite", fails="another command is writing")
    process.kill()
    process.communicate()


def test_a_full_disk_loses_nothing(here):
    arguments = ["compare", "--config", "nsga2", "--problem", "ZDT1", "--evaluations", "3000", "--runs", "60"]
    limited = subprocess.run(
        [SCRIPTS / "autonsga", *arguments, "--out", "out"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000)),
        capture_output=True,
        text=True,
    )
    assert limited.returncode == 1 and "Free some space" in limited.stderr and "Traceback" not in limited.stderr
    assert "Resuming" in command(*arguments, "--out", "out").stderr
    command(*arguments, "--out", "unbroken")
    assert Path("out/runs.csv").read_text() == Path("unbroken/runs.csv").read_text()


def test_an_exception_in_a_worker_shows_the_users_traceback_and_input(calls):
    errors = command(*TUNE, "--out", "out", fails=True, FAIL_ABOVE="4.9").stderr
    assert "slow raised an exception at x1=4.9" in errors and 'slow.py", line' in errors and "diverged" in errors
    assert "worker.py" not in errors and "calling.py" not in errors
