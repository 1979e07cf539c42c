"""Time and memory of long runs with the unbounded archive: python benchmarks/archives.py [EVALUATIONS]"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor

from measuring import row, table

from autonsga.algorithms.configuration import Configuration

CASES = ["DTLZ2:m=3", "DTLZ2:m=5", "DTLZ2:m=15", "DTLZ2:m=5,n=10000"]


def measure(name, evaluations):
    """CPU seconds of a tenth of the run, of all of it and of one more look at its result, and the peak in MB."""
    algorithm, seconds = Configuration("--algorithmResult unboundedArchive").algorithm(), []
    algorithm.run(name, evaluations=1000)
    for budget in (evaluations // 10, evaluations):
        started, evolution = time.process_time(), algorithm.start(name, evaluations=budget)
        evolution.finish()
        seconds.append(time.process_time() - started)
    started = time.process_time()
    evolution.result()
    return *seconds, time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    evaluations = int(sys.argv[1]) if sys.argv[1:] else 1_000_000
    table("Problem", "A tenth (s)", f"{evaluations:,} evaluations (s)", "Ratio", "A look (s)", "Peak (MB)")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for name in CASES:
            tenth, whole, look, peak = pool.submit(measure, name, evaluations).result()
            row(name, f"{tenth:.2f}", f"{whole:.2f}", f"{whole / tenth:.1f}x", f"{look:.2f}", f"{peak:.0f}")
