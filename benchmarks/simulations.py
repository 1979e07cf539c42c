"""One run of an expensive function: how busy its workers are, what recording costs, and how long resuming takes.

python benchmarks/simulations.py [busy | recording | resuming] [CONFIGURATION]
"""

import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from measuring import SCRIPTS

import autonsga

WORKERS, CALLS, MANY_CALLS = 8, 320, 1_000_000
CHEAP = """import autonsga
def cheap(x):
    return {"a": x[0], "b": 1 - x[0] ** 0.5 + x[1:].sum(), "side": x[1]}
problem = autonsga.Problem(cheap, [(0, 1)] * 10, objectives=["a", "b"])
"""


def busy(configuration):
    """The share of the time from the first call's start to the last one's end that the workers spend in calls."""
    from distributed import Client, LocalCluster

    log = Path("calls.log").absolute()

    def uneven(x):
        started = time.time()
        time.sleep(random.uniform(0.1, 1))
        with log.open("a") as file:
            print(started, time.time(), file=file)
        return x[0], 1 - x[0] ** 0.5 + x[1:].sum()

    def share(out, **where):
        log.write_text("")
        problem = autonsga.Problem(uneven, [(0, 1)] * 6, objectives=2)
        result = autonsga.run(problem, configuration, evaluations=CALLS, out=out, quiet=True, **where)
        starts, ends = np.loadtxt(log).T
        print(f"{out}: {(ends - starts).sum() / (ends.max() - starts.min()) / WORKERS:.1%} busy")
        return result.objectives

    local = share("processes", workers=WORKERS)
    options = {"processes": False, "protocol": "tcp", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=4, threads_per_worker=2, **options) as cluster, Client(cluster) as client:
        print("the same front:", np.array_equal(share("dask", scheduler=client), local))


def recording(configuration, calls=20_000):
    """The same run with a folder, its report included, and without."""
    Path("cheap.py").write_text(CHEAP)
    seconds = []
    for out in (None, None, "out"):  # the first loads the engine
        started = time.process_time()
        autonsga.run("cheap.py", configuration, evaluations=calls, out=out, quiet=True)
        seconds.append(time.process_time() - started)
    print(f"recording: {(seconds[2] - seconds[1]) / calls * 1000:.3f} ms of CPU a call")


def resuming(configuration):
    """A folder of a million calls is given 100 more, which includes writing its report again."""
    chosen = configuration.split() if configuration.startswith("--") else ["--config", configuration]
    for budget in (MANY_CALLS, MANY_CALLS, MANY_CALLS + 100):
        words = ["run", "--problem", "ZDT1:n=10", *chosen, "--evaluations", str(budget)]
        child = subprocess.Popen(
            [SCRIPTS / "autonsga", *words, "--out", "many"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        )
        _, child.returncode, usage = os.wait4(child.pid, 0)
        assert child.returncode == 0
        print(f"to {budget:,} calls: {usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for measure in [globals()[name] for name in sys.argv[1:2]] or [busy, recording, resuming]:
            measure(sys.argv[2] if len(sys.argv) > 2 else "auto")
