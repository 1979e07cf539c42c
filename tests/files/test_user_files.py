"""The user's own Python files: their neighbours, and noticing when they change."""

import subprocess
import sys
from collections import deque
from dataclasses import dataclass

import numpy as np
import pytest
from conftest import command

import autonsga
from autonsga.common.digest import value_digest
from autonsga.problems.names import resolve, resolve_one

PROBLEM = """
import autonsga, {0}
problem = autonsga.Problem(lambda x: ({0}.SHIFT + x[0], 1 - x[0]), [(0, 1)])
"""


def project(folder, shift, module="neighbour"):
    folder.mkdir(exist_ok=True)
    (folder / f"{module}.py").write_text(f"SHIFT = {shift}")
    (folder / "main.py").write_text(PROBLEM.format(module))
    return f"{folder / 'main.py'}:problem"


def test_each_file_gets_its_own_neighbours_as_they_are_now(here):
    first, second = project(here / "a", 1), project(here / "b", 200)
    assert [resolve_one(name).evaluate([0])[0, 0] for name in (first, second, first)] == [1, 200, 1]
    before = resolve_one(first).identity()
    edited = resolve_one(project(here / "a", 30))
    assert edited.evaluate([0])[0, 0] == 30 and edited.identity() != before
    with pytest.raises(autonsga.UserError, match="a module named neighbour"):
        resolve([first, second])


def test_a_neighbour_goes_before_the_standard_library(here):
    printed = command("run", "--problem", project(here, 7, "profile"), "--evaluations", 100).stdout
    assert printed.splitlines()[1].startswith("7.")


def test_an_exported_problem_finds_its_data_files(here):
    name = project(here, "float(open('shift.txt').read())")
    (here / "shift.txt").write_text("2")
    command("scenario", "--problem", name, "--evaluations", 200, "--out", "out")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir("out")
        instance = (here / "out" / "instances.txt").read_text().split()
        assert abs(float(command(1, 1, 1, *instance, program="autonsga-target-runner").stdout)) < 0.1


CACHED = """
import autonsga, numba

@numba.njit(cache=True)
def square(value):
    return value * value

problem = autonsga.Problem(lambda x: (square(x[0]), square(x[0] - 1)), [(0, 1)], objectives=2)
"""


def test_numbas_cache_beside_the_users_file_stays_theirs(here):
    (here / "cached.py").write_text(CACHED)
    command("run", "--problem", "cached.py:problem", "--config", "nsga2", "--evaluations", 100)
    assert not list(here.rglob("*.nbi"))
    script = "import cached; print(cached.square(3.0))"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "9.0\n"


def test_a_kernel_in_the_users_file_is_refused_every_time(here):
    (here / "marked.py").write_text("from autonsga.native.kernel import kernel\n@kernel\ndef mine() -> None: ...\n")
    for _ in range(2):
        command("run", "--problem", "ZDT1", "--plugin", "marked.py", fails="marked.py is marked as a kernel")
        with pytest.raises(autonsga.UserError, match="is marked as a kernel"):
            resolve_one("marked.py:problem")


def test_a_digest_sees_into_classes_and_containers():
    def digests(value):
        class Model:
            def __init__(self):
                self.value = value

        class Derived:
            @property
            def twice(self):
                return 2 * value

        @dataclass(slots=True)
        class Slotted:
            field: int

        return [value_digest(one) for one in (Model, Derived, Slotted(value), deque([value]), np.ma.array([value]))]

    assert digests(1) == digests(1) and not set(digests(1)) & set(digests(2))
