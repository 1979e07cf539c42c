"""What ten times as much costs."""

import numpy as np
from measuring import cli_with_memory, row, side_by_side, table
from runs import ours

import autonsga
from autonsga.files.front_reader import read_front
from autonsga.indicators import measure
from autonsga.problems.names import resolve_one

ARCHIVES = ("crowdingDistanceArchive", "hypervolumeArchive", "unboundedArchive")


def measuring_a_file(objectives, rows):
    points = np.abs(np.random.default_rng(1).standard_normal((rows, objectives)))
    np.savetxt(f"{objectives}-{rows}.csv", points / np.linalg.norm(points, axis=1, keepdims=True), delimiter=",")
    reference = resolve_one(f"DTLZ2:m={objectives}").true_front()
    return lambda seed: measure(read_front(f"{objectives}-{rows}.csv").points, reference)


def comparing(runs):
    options = {"runs": runs, "evaluations": 2000, "quiet": True, "out": f"runs-{runs}"}
    return lambda seed: autonsga.compare(["nsga2", "smpso"], "ZDT1", **options)


def cases():
    """The name of each, and a function from 1 or 10 to the work."""
    for name in ("DTLZ2", "DTLZ2:m=3", "DTLZ2:m=5"):
        for archive in ARCHIVES:
            flags = {"algorithmResult": "externalArchive", "externalArchive": archive}
            yield f"evaluations from 25,000: {name}, {archive}", lambda size, at=(name, flags): ours(*at, 25_000 * size)
    for name in ("ZDT1:n=", "DTLZ2:m=3,n=", "WFG9:l="):
        yield (
            f"variables from 200: {name.partition(':')[0]}",
            lambda size, name=name: ours(f"{name}{200 * size}", "robust", 5000),
        )
    for objectives in (2, 3, 5, 10):
        yield (
            f"rows of a front file from 5,000: {objectives} objectives",
            lambda size, count=objectives: measuring_a_file(count, 5000 * size),
        )
    yield "runs of a comparison from 200, with its report", lambda size: comparing(100 * size)
    yield "the same, resumed", lambda size: comparing(100 * size)


def growth():
    table("Ten times the", "Before (s)", "After (s)", "Ratio")
    for name, make in cases():
        small, large = side_by_side(make(1), make(10), repeats=1)
        row(name, f"{small:.3f}", f"{large:.3f}", f"{large / small:.1f}x")


def long_tuning():
    table("Runs of 1,000 evaluations in a tuning", "Wall (s)", "Peak (MB)", "Resumed (s)")
    for budget in (10_000, 100_000):
        line = f"tune wfg --budget {budget} --evaluations 1000 --out long-{budget}"
        (fresh, peak), (resumed, _) = cli_with_memory(line), cli_with_memory(line)
        row(budget, f"{fresh:.0f}", f"{peak:.0f}", f"{resumed:.0f}")
