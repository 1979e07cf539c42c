"""The kernels have no bounds checks, so random runs are made on a build that has."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

CHECKED = os.environ | {"AUTONSGA_CHECKED": "1"}
RUNS = 1500


@pytest.mark.parametrize("first", [0, RUNS])
def test_random_runs_keep_every_property(first):
    script = Path(__file__).with_name("random_runs.py")
    done = subprocess.run([sys.executable, script, str(first), str(RUNS)], env=CHECKED, capture_output=True, text=True)
    assert done.returncode == 0, f"seed {done.stdout.split()[-1:]}\n{done.stderr[-3000:]}"
    assert len(done.stdout.split()) == RUNS


def test_kernels_that_random_runs_seldom_reach():
    tests = Path(__file__).parents[1]
    chosen = [
        tests / "engine" / "test_packing.py",
        tests / "components" / "test_survival.py",
        "-k",
        "packing or outliers",
    ]
    done = subprocess.run([sys.executable, "-m", "pytest", "-qs", *chosen], env=CHECKED, capture_output=True, text=True)
    assert done.returncode == 0, f"{done.stdout[-3000:]}\n{done.stderr[-3000:]}"


def test_the_checked_build_notices_an_access_out_of_range():
    script = """
import numpy as np
from autonsga.components.repair import bounds_repair
from autonsga.native.step import compiled_step
compiled_step(bounds_repair.function, dict(children=np.ones((2, 3)), lowers=np.ones(5), uppers=np.ones(6))).run(0, 0)
"""
    done = subprocess.run([sys.executable, "-c", script], env=CHECKED, capture_output=True, text=True)
    assert done.returncode != 0 and "access out of range" in done.stderr and "bounds_repair" in done.stderr
