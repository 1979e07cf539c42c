"""How the benchmarks take times and print tables."""

import contextlib
import os
import statistics
import subprocess
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import psutil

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
    """The wall seconds and the CPU seconds of one command."""
    started = time.perf_counter()
    child = subprocess.Popen(list(map(str, arguments)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    _, status, usage = os.wait4(child.pid, 0)
    child.returncode = status
    assert status == 0, arguments
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime


def cli(line, **options):
    return process(SCRIPTS / "autonsga", *line.split(), **options)


def cli_with_memory(line):
    """The wall seconds of a command, and the most megabytes that all its processes held together.

    It samples, because ru_maxrss covers one process and starts from the peak of the benchmark that forked it.
    """
    benchmark, peak = psutil.Process(), 0
    others = set(benchmark.children(recursive=True))
    with ThreadPoolExecutor(1) as pool:
        command = pool.submit(cli, line)
        while not wait([command], timeout=0.1).done:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, sum(one.memory_info().rss for one in set(benchmark.children(recursive=True)) - others))
    return command.result()[0], peak / 2**20


def table(*header):
    print()
    row(*header)
    row(*["---"] * len(header))


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
