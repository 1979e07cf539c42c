"""The paper's tuning under two installations, in turns: python benchmarks/versions.py OTHER/bin/autonsga

A race costs what its leading configurations cost, so it is made from several seeds.
"""

import sys
import tempfile

from measuring import SCRIPTS, process, row, table

SEEDS = range(1, 5)


def seconds(command, *options):
    with tempfile.TemporaryDirectory() as folder:
        return process(command, "tune", "wfg", *options, "--out", f"{folder}/tuning")[0]


if __name__ == "__main__":
    commands = [SCRIPTS / "autonsga", sys.argv[1]]
    for command in commands:
        seconds(command, "--budget", 1000, "--evaluations", 200)  # compiles
    table("Seed", "This one (s)", "The other (s)", "Ratio")
    for seed in SEEDS:
        ours, theirs = (seconds(command, "--budget", 10_000, "--seed", seed) for command in commands)
        row(seed, f"{ours:.0f}", f"{theirs:.0f}", f"{ours / theirs:.2f}")
