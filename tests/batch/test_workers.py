"""Workers that die, hang or differ, on local processes and on Dask."""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
from conftest import SCRIPTS
from distributed import Client, LocalCluster

import autonsga
from autonsga.batch import cluster
from autonsga.batch.parcels import pack
from autonsga.batch.processes import PACKAGE, Pool, TimedOutError, cause_of_death
from autonsga.batch.session import session

LOCAL = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}


@pytest.mark.parametrize(
    ("death", "message"),
    [
        (lambda _: ctypes.string_at(0), r"your code crashed \(SIGSEGV\) in <lambda>"),
        (lambda _: os._exit(7), "exit status 7"),
        (lambda _: os.kill(os.getpid(), signal.SIGKILL), r"was killed \(SIGKILL\), as happens when memory"),
    ],
)
def test_a_dead_worker_is_explained_and_replaced(death, message):
    with Pool(1) as pool:
        with pytest.raises(autonsga.UserError, match=message):
            pool.submit(pack(None), death).result()
        assert pool.submit(pack(-4), abs).result() == 4


def test_a_crash_of_the_engine_is_not_blamed_on_the_function():
    stack = f'File "{PACKAGE}/native/step.py", line 1 in run\nFile "/project/model.py", line 9 in main\n'
    assert "inside autonsga (SIGSEGV), and not in your function" in cause_of_death(-signal.SIGSEGV, stack)


def test_a_timeout_ends_all_that_the_call_started(here):
    def hang(_):
        children = [subprocess.Popen(["sleep", "60"], start_new_session=own) for own in (False, True)]
        Path("pids").write_text(" ".join(str(one) for one in (os.getpid(), *(child.pid for child in children))))
        time.sleep(60)

    with Pool(1) as pool:
        with pytest.raises(TimedOutError):
            pool.submit(pack(None), hang, timeout=1).result()
        left = [psutil.Process(pid) for pid in map(int, Path("pids").read_text().split()) if psutil.pid_exists(pid)]
        assert all(one.status() == psutil.STATUS_ZOMBIE for one in psutil.wait_procs(left, timeout=0.5)[1])


def test_dask_counts_late_workers_and_refuses_a_deadly_function_and_another_version(monkeypatch):
    deadly = autonsga.Problem(lambda x: os._exit(3), [(0, 1)] * 2, objectives=2)
    with LocalCluster(n_workers=0, processes=False, protocol="tcp", **LOCAL) as local, Client(local) as client:
        threading.Timer(0.5, local.scale, [2]).start()
        with session({}, 0, {"scheduler": client, "quiet": True}) as runner:
            assert runner.workers == 2
        with pytest.raises(autonsga.UserError, match="exit status 3"):
            autonsga.compare(["nsga2"], deadly, runs=1, evaluations=100, scheduler=client, quiet=True)
        with pytest.raises(autonsga.UserError, match="exit status 3"):
            autonsga.run(deadly, scheduler=client, workers=2)
        hung = autonsga.Problem(lambda x: (time.sleep(60 * (x[0] == 1)), x[0], -x[0])[1:], [(0, 1)], objectives=2)
        with pytest.warns(UserWarning, match="1 of 4 evaluations failed"):
            autonsga.run(hung, evaluations=4, start=[[1]], timeout=0.5, scheduler=client, workers=2)
        assert len(client.nthreads()) == 2
        digests = iter(["ours"])
        monkeypatch.setattr(cluster, "code_digest", lambda: next(digests, "theirs"))
        with pytest.raises(autonsga.UserError, match="another version of autonsga"):
            autonsga.compare(["nsga2"], "ZDT1", runs=1, scheduler=client, quiet=True)


def test_a_scheduler_that_dies_gets_one_line(here):
    serve = (
        "import distributed, time\n"
        f"local = distributed.LocalCluster(n_workers=1, processes=False, protocol='tcp', **{LOCAL})\n"
        "print(local.scheduler_address, flush=True)\ntime.sleep(100)"
    )
    Path("slow.py").write_text(
        "import autonsga, time\n"
        "problem = autonsga.Problem(lambda x: (open('begun', 'w'), time.sleep(60)), [(0, 1)], objectives=2)"
    )
    with subprocess.Popen([sys.executable, "-c", serve], stdout=subprocess.PIPE, text=True) as scheduler:
        try:
            words = f"compare --config nsga2 --problem slow.py --out out --scheduler {scheduler.stdout.readline()}"
            process = subprocess.Popen([SCRIPTS / "autonsga", *words.split()], stderr=subprocess.PIPE, text=True)
            while not Path("begun").exists() and process.poll() is None:
                time.sleep(0.05)
        finally:
            scheduler.kill()
    errors = process.communicate(timeout=60)[1]
    assert process.returncode == 1 and errors.startswith("Error: the connection to the Dask scheduler was lost")
    assert len(errors.splitlines()) == 1
