import csv
import os
import subprocess
import sysconfig
from pathlib import Path

import pytest

from autonsga.native import library

ROOT = Path(__file__).parent.parent
SCRIPTS = Path(sysconfig.get_path("scripts"))


@pytest.fixture(scope="session", autouse=True)
def compiled_engine():
    library.load()


@pytest.fixture
def here(tmp_path, monkeypatch):
    """A working directory whose path needs quoting."""
    folder = tmp_path / "my work (1)"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


def command(*arguments, program="autonsga", fails=False, **environment):
    """Run an installed command. A failure must be one line without a traceback."""
    done = subprocess.run(
        [SCRIPTS / program, *map(str, arguments)], capture_output=True, text=True, env=os.environ | environment
    )
    assert (done.returncode != 0) == bool(fails), done.stderr
    if isinstance(fails, str):
        assert done.stderr.splitlines()[-1].startswith("Error: ") and "Traceback" not in done.stderr, done.stderr
        assert fails in done.stderr.splitlines()[-1]
    return done


def rows_of(path):
    with open(path, newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
