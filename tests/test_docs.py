"""The manual's pages are run as a reader would: each `python` and `sh` block in turn, in one folder."""

import os
import re
import subprocess
import sys

import pytest
from conftest import ROOT, SCRIPTS

BLOCK = re.compile(r"(?:Save this as `(\S+)`:\n\n)?```(python|sh|toml|r)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize("page", ["tuning", "irace", "comparing", "components", "python"])
def test_a_page_runs(here, page):
    blocks, script = BLOCK.findall((ROOT / "docs" / f"{page}.md").read_text()), ""
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    commands = []
    for name, language, text in blocks:
        if name:
            (here / name).write_text(text)
        elif language == "sh":
            commands.append(["bash", "-ec", text])
        else:
            script += text
    assert commands or script
    for command in [*commands, [sys.executable, "-c", script]]:
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr


def test_the_generated_page_is_current():
    generated = subprocess.run(
        [sys.executable, "-m", "autonsga.algorithms.catalogue"], capture_output=True, text=True
    ).stdout
    assert generated == (ROOT / "docs" / "parameters.md").read_text(), "run `make docs`"
