"""The manual's pages are run as a reader would: each command in turn, in one folder, and then the Python blocks.

The `text` block after a block has some of the lines that it prints, in order, and one at least for each command that
prints a result. In them `...` stands for any text, and `~0.007` for a number within a factor of two of that.
"""

import os
import re
import subprocess
import sys

import pytest
from conftest import ROOT, SCRIPTS, rows_of

BLOCK = re.compile(r"(?:Save this as `(\S+)`:\n\n)?```(\w+)\n(.*?)```(?:\n\n```text\n(.*?)```)?", re.DOTALL)
ABOUT = re.compile(r"~([\d.]*\d)")
PAGES = [path for path in sorted((ROOT / "docs").glob("*.md")) if re.search("```(sh|python)", path.read_text())]

# What takes minutes runs on less work. Of an option that is given twice, the later counts.
FEW_FLOW_SHOPS = {"seed=1-10": "seed=1-2", "seed=11-20": "seed=11-12", "--evaluations 5000": "--evaluations 500"}
TWO_MODELS = "--model RF --model PR"
LESS_WORK = {
    "README": FEW_FLOW_SHOPS | {"--out shops": "--out shops --tuner random --budget 60"},
    "metamodels": {
        "--out zdt1": f"--out zdt1 --budget 200 --evaluations 1000 {TWO_MODELS}",
        "--out beam": f"--out beam --budget 150 --evaluations 100 {TWO_MODELS}",
        "--out study": f"--out study --problem ZDT1 --size 40 --designs 1 --runs 1 --holdouts 1 {TWO_MODELS}",
        "None})": 'None}, budget=100, evaluations=200, models=["PR"])',
        'out="small-study"': 'designs=1, runs=1, holdouts=1, evaluations=200, models=["RF", "PR"]',
    },
    "paper": {"--out paper": "--out paper --runs 2"},
    "presets": {"-tuning\n": "-tuning --problem ZDT1 --tuner random --budget 60 --evaluations 1000\n"},
    "tuning": FEW_FLOW_SHOPS,
}


def text_of(page):
    text = page.read_text()
    for full, less in LESS_WORK.get(page.stem, {}).items():
        assert full in text
        text = text.replace(full, less)
    return text


def is_shown_by(shown, line):
    parts = ABOUT.split(" ".join(shown.split()))
    pattern = r"(\d+\.?\d*(?:e-\d+)?)".join(".*?".join(map(re.escape, part.split("..."))) for part in parts[::2])
    match = re.fullmatch(pattern, " ".join(line.split()))
    return match and all(0.5 < float(a) / float(b) < 2 for a, b in zip(match.groups(), parts[1::2], strict=True))


def check(shown, outputs):
    """`outputs` has the notices and the result of each command."""
    left = shown.splitlines()
    for notices, result in outputs:
        before = len(left)
        for line in (notices + result).splitlines():
            if left and is_shown_by(left[0], line):
                del left[0]
        assert len(left) < before or not result, f"the page has {left[:1]} where this was printed:\n{notices}{result}"
    assert not left, f"{left[0]!r} was not printed:\n{''.join(notices + result for notices, result in outputs)}"


def output_of(*command):
    environment = os.environ | {"PATH": f"{SCRIPTS}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr, done.stdout


def follow(text, folder):
    (folder / "examples").symlink_to(ROOT / "examples")
    scripts = []
    for name, language, code, shown in BLOCK.findall(text):
        if name:
            (folder / name).write_text(code)
        elif language == "sh":
            check(shown, [output_of("bash", "-ec", line) for line in code.replace("\\\n", "").splitlines()])
        elif language == "python":
            scripts.append((code, shown))
    if scripts:
        _, printed = output_of(sys.executable, "-c", "print(end='\\f')\n".join(code for code, _ in scripts))
        for (_, shown), result in zip(scripts, printed.split("\f"), strict=True):
            check(shown, [("", result)])


@pytest.mark.parametrize("page", [page for page in PAGES if page.stem != "paper"], ids=lambda page: page.stem)
def test_a_page_prints_what_it_says(here, page):
    follow(text_of(page), here)


def test_the_paper_in_one_command(here):
    follow(text_of(ROOT / "docs" / "paper.md"), here)
    assert len(rows_of("paper/tables/table4.csv")) == 48 and len(rows_of("paper/tables/table8-hv.csv")) == 12


# The README has its commands in a table, and no room for what they print. The irace page runs a scenario.txt.
README_AS_A_PAGE = """```python
{python}```

```text
[0.4... 0.3...]
... {{'x1': 0.2..., 'f1': 0.2..., 'f2': ~0.5}}
```

```sh
{commands}
```

```text
See beam/report.html, or choose a design with: autonsga pick beam
Design ... of 100 is the knee, for low cost and low deflection.
cost = ~11
deflection = ~0.0016
On the test problems, which the tuner never saw, ...
shops/best.txt holds: --...
```"""


def test_the_readme(here):
    text = text_of(ROOT / "README.md")
    python, commands = BLOCK.search(text)[3], re.findall(r"`(autonsga \w+ (?!scenario.txt)[^`]*)`", text)
    follow(README_AS_A_PAGE.format(python=python, commands="\n".join(commands)), here)


def test_the_demo_is_the_first_tuning_of_the_manual():
    demo = re.search(r"autonsga tune .*(?= --out)", (ROOT / "Makefile").read_text())[0]
    assert demo in (ROOT / "docs" / "tuning.md").read_text()


def test_the_generated_page_is_current():
    _, generated = output_of(sys.executable, "-m", "autonsga.cli.listing")
    assert generated == (ROOT / "docs" / "parameters.md").read_text(), "run `make docs`"
