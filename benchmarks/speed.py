"""Every speed figure, each beside its peer in one run: python benchmarks/speed.py [SECTION ...]"""

import os
import sys
import tempfile

import commands
import corners
import growth
import runs
import stock_irace

SECTIONS = {
    "engine": runs.engine,
    "steady": runs.steady_state,
    "python": runs.python_objectives,
    "space": runs.random_configurations,
    "corners": corners.corners,
    "start": commands.start_up,
    "tune": commands.tuning,
    "commands": commands.other_commands,
    "stock": stock_irace.stock_irace,
    "growth": growth.growth,
    "long": growth.long_tuning,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in sys.argv[1:] or SECTIONS:
            print(f"\n## {name}")
            SECTIONS[name]()
