"""A run's report: what it costs for a million calls, and how often its advice on more evaluations is right."""

import json
import resource
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from types import SimpleNamespace

import moocore
import numpy as np

import autonsga
from autonsga.problems.names import resolve
from autonsga.solving.report import run_report
from autonsga.solving.report.convergence import progress


def write_folder(folder, objectives, calls=1_000_000, variables=10, block=20_000):
    """Calls that close in on a sphere, with a constraint, and a region in which they fail."""
    random, names = np.random.default_rng(1), [f"f{n}" for n in range(objectives)] + [f"x{n}" for n in range(variables)]
    facts = {"problem": "sphere", "objectives": names[:objectives], "variables": names[objectives:], "extras": []}
    facts |= {"maximize": [False] * objectives, "constraints": ["g"], "evaluations": calls, "seed": 1, "flags": ""}
    facts |= {"equalities": [], "tolerances": []}
    (folder / "run.json").write_text(json.dumps(facts))
    designs = random.random((block, variables))
    cells = [",".join(map(repr, [*x, x[0] - 0.8])) for x in designs.tolist()]
    ends = np.where(designs[:, 1] > 0.95, "exit status 3", "")
    with (folder / "evaluations.csv").open("w") as file:
        print("call", *names, "g", "seconds", "failure", sep=",", file=file)
        for start in range(0, calls, block):
            points = np.abs(random.standard_normal((block, objectives)))
            points *= (1 + random.random((block, 1)) * block / (start + block)) / np.hypot.reduce(points, 1)[:, None]
            rows = [f"{','.join(map(repr, f))},{x}" for f, x in zip(points.tolist(), cells, strict=True)]
            file.writelines(f"{start + n + 1},{row},0.001,{ends[n]}\n" for n, row in enumerate(rows))
    front = np.flatnonzero(moocore.is_nondominated(points))
    (folder / "front.csv").write_text("\n".join([",".join([*names, "g"]), *(rows[n] for n in front)]) + "\n")


def cost():
    for objectives in (2, 3, 6):
        with tempfile.TemporaryDirectory() as folder:
            write_folder(Path(folder), objectives)
            start = time.process_time()
            size = len(run_report(Path(folder))) / 1e6
            seconds, memory = time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            print(f"{objectives} objectives: {seconds:.1f} s of CPU, at most {memory:.0f} MB, a page of {size:.1f} MB")


def every_call(problem, evaluations):
    calls = []

    def recorded(points):
        calls.append(problem.evaluate(points))
        return calls[-1]

    bounds = list(zip(problem.lower, problem.upper, strict=True))
    watched = autonsga.Problem(recorded, bounds, objectives=problem.objective_count, vectorized=True)
    autonsga.run(watched, "nsga2", seed=2, evaluations=evaluations)
    return np.vstack(calls)[-evaluations:]


def advice():
    """What twice the evaluations then gained, as a share of the true front's hypervolume."""
    gains = defaultdict(list)
    for problem in resolve(["ZDT", "DTLZ:m=3", "WFG", "UF", "RE"]):
        points, front = every_call(problem, 40_000), problem.true_front()
        is_finite = np.isfinite(points).all(axis=1)

        def volume(some, front=front):
            return moocore.hypervolume((some - front.min(axis=0)) / np.ptp(front, axis=0), ref=1.1)

        for count in (100, 200, 500, 2000, 5000, 20_000):
            calls = SimpleNamespace(count=count, known=0, objectives=points[:count], is_feasible=is_finite[:count])
            before, after = (volume(points[:end][is_finite[:end]]) / volume(front) for end in (count, 2 * count))
            if after > 0:
                gains[progress(calls, problem.signs).advice].append(after - before)
    for words, found in gains.items():
        print(
            f"{words} {len(found)} cases, median gain {np.median(found):.2%}, over 1% in {sum(g > 0.01 for g in found)}"
        )


if __name__ == "__main__":
    cost()
    advice()
