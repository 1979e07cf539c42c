"""Stock irace in an exported folder, beside `autonsga tune`: python benchmarks/stock_irace.py [BUDGET [REPEATS]]

Both race the same space on all cores. `tune` makes no validation or ablation and stops no run early, so that both
make the same number of whole runs.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import cli, process, row, table

from autonsga.irace.environment import installed

SCENARIO = """
format = 2
problems = ["WFG"]
space = "paper"
budget = {budget}
validation_runs = 0
ablation_runs = 0
early_stopping = false
"""


def stock_irace(budget=2000, repeats=3):
    Path("race.toml").write_text(SCENARIO.format(budget=budget))
    cli("scenario race.toml --out exported --overwrite")
    prefix = installed()
    environment = os.environ | {"PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    irace = prefix / "lib/R/library/irace/bin/irace"
    turns = [
        (
            cli(f"tune race.toml --seed {seed} --out tuned-{seed}"),
            process(irace, "--seed", seed, cwd="exported", env=environment),
        )
        for seed in range(1, repeats + 1)
    ]
    table(f"{budget:,} runs", "autonsga tune (s)", "irace (s)", "irace over tune")
    for clock, tune, stock in zip(("Wall", "CPU"), *np.median(turns, axis=0), strict=True):
        row(clock, f"{tune:.1f}", f"{stock:.1f}", f"{stock / tune:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        stock_irace(*map(int, sys.argv[1:]))
