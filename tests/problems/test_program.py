"""External programs as problems."""

import os
import random
import shutil
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from conftest import ROOT, SCRIPTS, command, rows_of

import autonsga
from autonsga.problems.names import resolve_one
from autonsga.problems.printed import ProgramFailedError, ResultReader

pytestmark = pytest.mark.filterwarnings("ignore::autonsga.solving.single.RunWarning")


def described(script, words="{x}", more="", variables="x = [0, 1]"):
    Path("solve.sh").write_text(script)
    Path("model.toml").write_text(
        f'command = "sh solve.sh {words}"\nobjectives = ["a", "b"]\n{more}\n[variables]\n{variables}\n'
    )
    return "model.toml"


@pytest.mark.parametrize(
    "text",
    [
        'starting\n{"cost": 1.5,\n "mass": -200}\ndone',
        "cost = 9\nmass = 9\n  Cost : 1.5 EUR\nMASS=-2.0D+02\nelapsed time: 3",
        "step,mass,cost\n1,9,9\n2,-200,1.5\n",
        "mass\tcost\r\n-200\t1.5\r\n",
        "solver 3.1\n1.5 -2e2\n",
        "(1.5, -200)",
        "1.5\n-200\n",
    ],
)
def test_results_are_read_in_their_usual_forms(here, text):
    Path("out").write_text(text)
    values = ResultReader(["cost", "mass"], {}).read(here, "out")
    assert (values["cost"], values["mass"]) == (1.5, -200)


@pytest.mark.parametrize(
    "text", ["", "cost = 1", "cost = 1,5\nmass = 2", "1 2 3", "1,5 2,5", "cost = 1\nmass = 2\ncost = ****"]
)
def test_doubtful_results_fail_the_call(here, text):
    Path("out").write_text(text)
    with pytest.raises(ProgramFailedError):
        ResultReader(["cost", "mass"], {}).read(here, "out")


def test_templates_patterns_and_values_that_look_like_code(here):
    Path("deck.in").write_text("x {x} {other}\n")
    more = 'templates."deck" = "deck.in"\nresults = { file = "log", patterns = { a = "A is (.*)", seen = "<(.*)>" } }'
    hostile = "$(touch hacked); `touch hacked` {x}"
    script = 'read _ x rest < deck; printf "A is $x\\nb = -$x\\n<%s>\\n" "$1 $rest" > log'
    path = described(script, "{word}", more + "\nkeep = true", f"x = [0, 1]\nword = {{ category = ['{hostile}'] }}")
    result = autonsga.run(path, evaluations=4, out="out")
    assert result.objectives.tolist() == [[design["x"], -design["x"]] for design in result.designs]
    assert result.extras[0] == {"seen": f"{hostile} {{other}}"} and not list(here.glob("**/hacked"))
    Path(path).write_text(Path(path).read_text().replace("sh solve.sh {word}", "sh -c 'echo {word}'"))
    with pytest.raises(autonsga.UserError, match="would be run as code"):
        autonsga.run(path)


def test_a_program_that_never_works_stops_early_with_its_output_and_can_be_mended(here):
    words = "run", "--problem", described("echo no licence >&2; exit 3"), "--evaluations", 40, "--out", "out"
    errors = command(*words, fails=True).stderr
    assert "first 20 calls" in errors and "exit status 3" in errors and "\nno licence\n" in errors
    described('echo "$1 -$1"')
    command(*words)
    assert [row["failure"] for row in rows_of("out/evaluations.csv")] == [""] * 40 and not os.listdir("out/calls")


def test_the_files_timeout_ends_a_call_with_what_it_started(here):
    script = '[ "$1" = 1 ] && { sleep 600 & echo $! > "$2"; wait; }; echo "$1 2"'
    variables = "x = { lower = 0, upper = 1, integer = true }"
    hasty, patient = (resolve_one(described(script, "{x} {here}/pid", f"timeout = {s}", variables)) for s in (0.5, 600))
    assert np.isnan(hasty.evaluate([1])).all() and patient.evaluate([0]).tolist() == [[0, 2]]
    assert hasty.identity() == patient.identity()
    with suppress(psutil.NoSuchProcess, FileNotFoundError):  # it is gone, or on a busy machine never began
        sleeper = psutil.Process(int(Path("pid").read_text()))
        assert sleeper.status() == psutil.STATUS_ZOMBIE or not psutil.wait_procs([sleeper], 10)[1]


def test_a_changed_script_or_input_is_refused_but_not_a_log(here):
    Path("data").write_text("1")
    Path("log").touch()
    path = described('echo >> "$2"; echo "$1 -$1"', "{x} {here}/log {here}/data")
    autonsga.run(path, evaluations=3, out="out")
    autonsga.run(path, evaluations=5, out="out")
    for name in ("data", "solve.sh"):
        text = Path(name).read_text()
        Path(name).write_text(text + "\n")
        with pytest.raises(autonsga.UserError, match=f"the data file .*/{name}"):
            autonsga.run(path, evaluations=7, out="out")
        Path(name).write_text(text)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (("{x}", "{xx}"), "Did you mean {x}"),
        (("{x}", "{x} > log"), "no shell runs it"),
        (("sh solve.sh", "./none"), "cannot start ./none"),
        (("[0, 1]", "[1, 2, 3]"), "for the variable x: write"),
        (("[0, 1]", '[0, 1]\nmaximize = ["a"]'), "Move it above"),
        (("objectives", 'timeout = "soon"\nobjectives'), "not a time"),
        (("objectives", "objective"), "Did you mean 'objectives'"),
        (("[0, 1]", "[0, 1"), "not valid TOML"),
    ],
)
def test_mistakes_in_the_description(here, change, message):
    path = Path(described(""))
    path.write_text(path.read_text().replace(*change))
    with pytest.raises(autonsga.UserError, match=message):
        autonsga.run(str(path), evaluations=5)


def test_a_run_killed_at_random_moments_ends_like_an_unbroken_one(here):
    kills, calls = int(os.environ.get("AUTONSGA_KILLS", 3)), here / "calls"
    shutil.copytree(ROOT / "examples" / "reactor", here, dirs_exist_ok=True)
    solver = Path("solver.py").read_text().replace("range(25)", "range(8)")  # so that some calls are sure to fail
    Path("solver.py").write_text(f"open({str(calls)!r}, 'a').write('.')\n" + solver)
    Path("reactor.toml").write_text(Path("reactor.toml").read_text().replace("python3", f"{SCRIPTS}/python -S"))
    budget = 20 * (kills + 1)
    words = f"run --problem reactor.toml --evaluations {budget} --workers 2 --overwrite --out".split()
    command(*words, "unbroken")
    assert calls.stat().st_size == budget
    chance = random.Random(1)
    for moment in sorted(chance.sample(range(budget + 1, 2 * budget - 10), kills)):
        process = subprocess.Popen([SCRIPTS / "autonsga", *words, "out"], stderr=subprocess.DEVNULL)
        while calls.stat().st_size < moment and process.poll() is None:
            time.sleep(0.005)
        time.sleep(chance.random() / 50)
        process.kill()
        process.wait()
    command(*[word for word in words if word != "--overwrite"], "out")
    assert Path("out/front.csv").read_text() == Path("unbroken/front.csv").read_text()
    assert 0 <= calls.stat().st_size - 2 * budget <= 2 * kills
    failed = [row["call"] for row in rows_of("out/evaluations.csv") if row["failure"]]
    assert failed and sorted(os.listdir("out/calls")) == sorted(failed)
    assert "did not converge" in Path("out/calls", failed[0], "stderr.txt").read_text()
