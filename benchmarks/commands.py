"""Whole commands, as users start them."""

import compileall
import json
import os
import shutil
import sqlite3
import sys
from pathlib import Path

import numpy as np
from measuring import SCRIPTS, cli, cli_with_memory, process, row, side_by_side, table

import autonsga

ONE_GENOXIDE_RUN = """
import genoxide as gx
problem, operators = gx.problems.Zdt1(), (gx.SimulatedBinaryCrossover(20), gx.PolynomialMutation(20, rate=1 / 30))
gx.Nsga2(problem.genome, objectives=problem.objectives, population_size=100, crossover=operators[0],
         mutation=operators[1], eliminate_duplicates=False, seed=1).run(problem, evaluations=25000)
"""
BEAM = Path(__file__).parent.parent / "examples" / "beam.py"
# As our commands do for themselves, the peer keeps OpenBLAS from starting idle threads.
ONE_THREAD = os.environ | {"OPENBLAS_NUM_THREADS": "1"}


def start_up():
    for part in ("", "components", "irace"):  # pip does this for an installed package, and has done it for the peer
        compileall.compile_dir(Path(autonsga.__file__).parent / part, quiet=1)
    first = cli("run --problem ZDT1 --config nsga2", env=os.environ | {"AUTONSGA_CACHE": "empty-cache"})
    print(f"The first run compiles for {first[0]:.0f} s ({first[1]:.0f} CPU-seconds).")
    lines = {
        "a script with one genoxide run": [sys.executable, "-c", ONE_GENOXIDE_RUN],
        "autonsga-target-runner": [SCRIPTS / "autonsga-target-runner", 1, 1, 1, "ZDT1"],
        "autonsga run": [SCRIPTS / "autonsga", "run", "--problem", "ZDT1", "--config", "nsga2"],
        "autonsga parameters": [SCRIPTS / "autonsga", "parameters"],
        "autonsga --help": [SCRIPTS / "autonsga", "--help"],
    }
    wall, cpu = np.median([[process(*line, env=ONE_THREAD) for line in lines.values()] for _ in range(15)], axis=0).T
    table("Process", "Wall (ms)", "CPU (ms)", "CPU over genoxide's")
    for name, seconds, used in zip(lines, wall, cpu, strict=True):
        row(name, f"{seconds * 1e3:.0f}", f"{used * 1e3:.0f}", f"{used / cpu[0]:.2f}x")


def seconds_in_runs(folder):
    journal = sqlite3.connect(Path(folder, "journal.sqlite"))
    return sum(json.loads(numbers)["seconds"] for (numbers,) in journal.execute("SELECT numbers FROM runs"))


def tuning():
    table("Tuning", "Two workers (s)", "In runs", "Peak (MB)", "One worker", "Same winner")
    shutil.copy(BEAM, ".")
    for turn, line in enumerate(("wfg --budget 10000", "--problem beam.py:problem --evaluations 5000")):
        (two, peak), (one, _) = (
            cli_with_memory(f"tune {line} --workers {workers} --out tuning-{turn}-{workers}") for workers in (2, 1)
        )
        same = len({Path(f"tuning-{turn}-{workers}/elites.csv").read_text() for workers in (2, 1)}) == 1
        share = seconds_in_runs(f"tuning-{turn}-2") / 2 / two
        row(f"tune {line}", f"{two:.0f}", f"{share:.0%}", f"{peak:.0f}", f"{one / two:.2f}x", same)


def other_commands():
    shutil.copy(BEAM, ".")
    table("Command, on all cores", "Wall (s)", "CPU (s)")
    presets = "--config nsga2-paper --config smpso --config auto-nsga2"
    for line in (
        f"compare {presets} --problem WFG --problem DTLZ --out paper",
        "compare --config nsga2 --config robust --problem ZDT1 --out small",
        "compare --config nsga2 --config nsga3 --problem DTLZ2:m=10 --out many",
        "compare --config nsga2 --config robust --problem beam.py:problem --out own",
        "indicators small/fronts/nsga2/ZDT1/1.csv --problem ZDT1",
        "indicators many/fronts/nsga3/DTLZ2_n_19_m_10/1.csv --problem DTLZ2:m=10",
        "tune --problem ZDT1 --budget 1000 --evaluations 5000 --out tuned",
        "explain tuned",
        "explain tuned --runs 25",
        "metamodel tune --problem ZDT1 --out modelled",
        "metamodel tune --problem beam.py:problem --evaluations 2000 --out modelled-beam",
    ):
        wall, cpu = cli(line)
        row(line.partition(" --out")[0], f"{wall:.1f}", f"{cpu:.1f}")
    calls = {
        'compare(["nsga2", "robust"], "ZDT1")': lambda seed: autonsga.compare(["nsga2", "robust"], "ZDT1", quiet=True),
        'tune("ZDT1", budget=1000, evaluations=5000)': lambda seed: autonsga.tune(
            "ZDT1", budget=1000, evaluations=5000, quiet=True
        ),
        'metamodel.tune("ZDT1")': lambda seed: autonsga.metamodel.tune("ZDT1", quiet=True),
    }
    for name, wall in zip(calls, side_by_side(*calls.values(), repeats=1), strict=True):
        row(f"autonsga.{name}", f"{wall:.1f}", "")
