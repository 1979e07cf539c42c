"""The manual's pages are run as a reader would: each `python` and `sh` block in turn, in one folder.

A `text` block lists what the block before it must print: each of its lines is part of a printed one.
"""

import os
import re
import subprocess
import sys

import pytest
from conftest import ROOT, SCRIPTS

BLOCK = re.compile(r"(?:Save this as `(\S+)`:\n\n)?```(\w+)\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.DOTALL)
PAGES = [path for path in sorted((ROOT / "docs").glob("*.md")) if path.stem not in ("paper", "metamodels", "presets")]


def commands_of(page, folder):
    """Each command with what it must print. The Python blocks are one script, which runs last."""
    commands, script, printed = [], "", ""
    for name, language, text, output in BLOCK.findall(page.read_text()):
        if name:
            (folder / name).write_text(text)
        elif language == "sh":
            commands.append((["bash", "-ec", text], output))
        elif language == "python":
            script, printed = script + text, printed + output
    return [*commands, ([sys.executable, "-c", script], printed)] if script else commands


@pytest.mark.parametrize("page", [page for page in PAGES if "```" in page.read_text()], ids=lambda page: page.stem)
def test_a_page_runs_and_prints_what_it_says(here, page):
    (here / "examples").symlink_to(ROOT / "examples")
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    commands = commands_of(page, here)
    assert commands
    for command, expected in commands:
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        for line in expected.splitlines():
            assert " ".join(line.split()) in " ".join((done.stdout + done.stderr).split())


def test_the_generated_page_is_current():
    command = [sys.executable, "-m", "autonsga.cli.listing"]
    generated = subprocess.run(command, capture_output=True, text=True).stdout
    assert generated == (ROOT / "docs" / "parameters.md").read_text(), "run `make docs`"
