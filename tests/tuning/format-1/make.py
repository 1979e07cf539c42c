"""Writes folders.tar.xz. Run it with the Python of an environment that has autonsga 0.1.0, in an empty folder."""

import json
import shutil
import sys
import tarfile
from pathlib import Path

from autonsga.batch.folder import Folder
from autonsga.cli import main

HERE = Path(__file__).parent
KEPT = ("journal.sqlite", "best.txt", "runs.csv", "elites.csv", "samples.csv")
record = Folder.record


def write(out, arguments, entries=None):
    """Run a command, and interrupt it once the journal has this many entries."""
    seen = []

    def counting(folder, finished):
        finished = list(finished)
        seen.extend(finished)
        record(folder, finished)
        if entries and len(seen) >= entries:
            raise KeyboardInterrupt

    Folder.record, sys.argv = counting, ["autonsga", *arguments.split(), "--workers", "1", "--out", out]
    try:
        main()
    except SystemExit as end:
        assert bool(end.code) == bool(entries)


for name in ("wells.py", "wells.toml"):
    shutil.copy(HERE / name, name)
with tarfile.open(HERE / "folders.tar.xz", "w:xz") as archive:
    for kind, (arguments, entries) in json.loads((HERE / "commands.json").read_text()).items():
        write(f"{kind}-finished", arguments)
        write(f"{kind}-interrupted", arguments, entries)
        for path in sorted(Path().glob(f"{kind}-*/*")):
            # The paper's finished journal has megabytes of fronts.
            if path.name in KEPT and str(path) != "paper-finished/journal.sqlite":
                archive.add(path)
