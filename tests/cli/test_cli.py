import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import ROOT, command, rows_of

import autonsga
from autonsga.algorithms.spaces import DEFAULT_SPACE
from autonsga.indicators import INDICATORS, relative_hypervolume
from autonsga.parameters.declaration import SPACES
from autonsga.problems.names import resolve_one

NOISY = """
import atexit, os, warnings
import autonsga
print("loading")
atexit.register(print, "leaving")
def noisy(x):
    print(1.5)
    os.write(2, b"from C")
    warnings.warn("careful")
    return x[0], 1 - x[0] + x[1]
problem = autonsga.Problem(noisy, [(0, 1)] * 2)
"""


def runner(*arguments, **options):
    return command(*arguments, program="autonsga-target-runner", **options)


def test_the_runner_run_and_python_agree(here):
    flags = ["--crossover", "BLX_ALPHA", "--sbxDistributionIndex", "9"]
    result = autonsga.run("WFG4", "--crossover BLX_ALPHA", seed=7)
    expected = f"{relative_hypervolume(result.objectives, resolve_one('WFG4').true_front())}\n"
    jmetal = "org.uma.jmetal.problem.multiobjective.wfg.WFG4"
    for start in (
        ["1t", 2, 7, "WFG4"],
        [1, 2, 7, f"./Instances/{jmetal}", 60],
        ["--problemName", jmetal, "--randomGeneratorSeed", 7],
    ):
        done = runner(*start, *flags)
        assert (done.stdout, done.stderr) == (expected, "")
    done = command("run", "--problem", "wfg4", "--seed", 7, *flags, "--front", "front.csv", "--plot", "front.png")
    assert done.stdout == expected and "--sbxCrossoverDistributionIndex has no effect" in done.stderr
    assert list(rows_of("front.csv")[0]) == ["f1", "f2", "x1", "x2", "x3", "x4", "x5", "x6"]
    assert (here / "front.png").read_bytes().startswith(b"\x89PNG")
    assert command("indicators", "front.csv", "--problem", "WFG4", "--indicator", "relative_hv").stdout == expected
    assert runner(1, 1, 7, "WFG4", "--referenceFront", "front.csv", *flags).stdout == "0.0\n"
    command("run", "--problem", "ZDT1", "--front", "front.csv", fails="exists")


def test_an_overwritten_front_keeps_no_sign_of_the_earlier_problem(here):
    (here / "gain.py").write_text(
        "import autonsga\nproblem = autonsga.Problem(lambda x: (x[0], 1 - x[0]), [(0, 1)], maximize=True)"
    )

    def volume(problem, corner):
        command("run", "--problem", problem, "--front", "front.csv", "--overwrite")
        return float(command("indicators", "front.csv", "--reference-point", corner).stdout)

    assert volume("gain.py", "0,0") == pytest.approx(1 / 2, abs=0.02)
    assert volume("ZDT1", "1,1") == pytest.approx(2 / 3, abs=0.02)


def test_nothing_that_an_objective_prints_reaches_irace(here):
    (here / "noisy.py").write_text(NOISY)
    done = runner(1, 1, 1, "noisy.py:problem", "--evaluations", 300)
    assert -1 < float(done.stdout) < 1 and done.stderr == ""
    assert command("run", "--problem", "noisy.py", "--evaluations", 300, "--front", "front.csv").stdout == ""


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --problem ZDT1 --evaluatons 5", "Did you mean '--evaluations'"),
        ("run --problem ZDT1 --crossoverProbability -1", "from 0 to 1"),
        ("run --problem ZDT1 --seed x", "--seed"),
        ("run --problem DTLZ2:m=3 --reference-front two.csv", "has 2 columns"),
        ("run --problem WFG3:m=3 --indicator hv", "no true front is known"),
        ("run --problem none.py:problem", "cannot read"),
        ("run --problem ZDT1 --front a.svg --plot ./a.svg", "both --front and --plot"),
        ("run", "--problem"),
        ("tune wfg --budget 100 --out out", "at least 504"),
        ("tune wgf --out out", "unknown scenario"),
        ("compare --config nsga2 --problem ZDT1 --out .", "is not empty"),
        ("explain .", "holds no results"),
        ("list preset5", "Did you mean 'presets'"),
    ],
)
def test_mistakes_get_one_line(here, arguments, message):
    (here / "two.csv").write_text("0,1\n0.5,0.5\n1,0\n")
    assert len(command(*arguments.split(), fails=message).stderr.splitlines()) == 1
    assert os.listdir() == ["two.csv"]


@pytest.mark.parametrize("arguments", ["--help", "run --help", "parameters", "list components", "run --problem ZDT1"])
def test_quick_commands_import_no_heavy_library(arguments):
    imported = command(*arguments.split(), PYTHONPROFILEIMPORTTIME="1").stderr
    assert "autonsga.cli" in imported and not any(f" {name}\n" in imported for name in ("numba", "scipy", "matplotlib"))


def test_the_help_names_every_space_and_indicator():
    shown = " ".join(command("tune", "--help").stdout.split())
    assert f"{DEFAULT_SPACE} (the default)" in shown and {*SPACES, *INDICATORS} <= set(re.findall(r"\w+", shown))


def test_a_read_only_copy_with_an_edited_kernel_compiles_once_for_many_runners(tmp_path):
    shutil.copytree(ROOT / "autonsga", tmp_path / "autonsga", ignore=shutil.ignore_patterns("__pycache__"))
    source = tmp_path / "autonsga" / "problems" / "benchmarks" / "zdt.py"
    source.write_text(source.read_text().replace("first, distance - drop", f"first, distance - drop + 9  # {tmp_path}"))
    subprocess.run(["chmod", "-R", "a-w", tmp_path / "autonsga"], check=True)
    # The cache starts with the engine of the unedited sources, which must not be used.
    cache = tmp_path / "cache"
    runner(1, 1, 1, "ZDT1")
    shutil.copytree(autonsga.common.system.cache_folder() / "kernels", cache / "kernels")
    before = len(list(cache.glob("kernels/*.bin")))
    environment = {"PYTHONPATH": str(tmp_path), "AUTONSGA_CACHE": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
    shift = "ZDT1", "--indicator", "epsilon"
    with ThreadPoolExecutor(6) as threads:
        runs = list(threads.map(lambda seed: runner(1, 1, seed, *shift, **environment), range(6)))
    subprocess.run(["chmod", "-R", "u+w", tmp_path / "autonsga"], check=True)
    assert all(9 < float(done.stdout) < 9.05 and not done.stderr for done in runs)
    assert len(list(cache.glob("kernels/*.bin"))) == before + 1


@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("numba_objective", r"100 points, from .* to \[-14\.\d* +-11\.6"),
        ("by_hand", "10000 evaluations: 40 points"),
        ("own_operator", r"(?s)is better than the default.*--gaussianDeviation"),
    ],
    ids=["numba_objective", "by_hand", "own_operator"],
)
def test_examples(here, name, output):
    done = subprocess.run([sys.executable, ROOT / "examples" / f"{name}.py"], capture_output=True, text=True)
    assert re.search(output, done.stdout), done.stdout + done.stderr
