"""How the benchmarks take times and print tables."""

import os
import statistics
import subprocess
import sysconfig
import time
from pathlib import Path

SCRIPTS = Path(sysconfig.get_path("scripts"))


def side_by_side(*contenders, repeats=5):
    """The median seconds of each `contender(seed)`. They take turns, so that a busy machine slows all of them alike."""
    seconds = [[] for _ in contenders]
    for seed in range(1, repeats + 1):
        for own, contender in zip(seconds, contenders, strict=True):
            started = time.perf_counter()
            contender(seed)
            own.append(time.perf_counter() - started)
    return [statistics.median(own) for own in seconds]


def process(*arguments, **options):
    """The wall seconds, the CPU seconds and the peak megabytes of one command."""
    started = time.perf_counter()
    child = subprocess.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    assert status == 0, arguments
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def cli(line, **options):
    return process(SCRIPTS / "autonsga", *line.split(), **options)


def table(*header):
    print()
    row(*header)
    row(*["---"] * len(header))


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
