"""Stock irace in an exported folder, beside `autonsga tune`: python benchmarks/stock_irace.py [BUDGET [REPEATS]]

Both race the same space on all cores. `tune` makes no validation or ablation and stops no run early, so that both
make the same number of whole runs.
"""

import os
import sys
import tempfile
from pathlib import Path

from measuring import cli, process, row, side_by_side, table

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
    tune, stock = side_by_side(
        lambda seed: cli(f"tune race.toml --seed {seed} --out tuned-{seed}"),
        lambda seed: process(prefix / "lib/R/library/irace/bin/irace", "--seed", seed, cwd="exported", env=environment),
        repeats=repeats,
    )
    table("Runs", "autonsga tune (s)", "irace (s)", "irace over tune")
    row(f"{budget:,}", f"{tune:.1f}", f"{stock:.1f}", f"{stock / tune:.2f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        stock_irace(*map(int, sys.argv[1:]))
