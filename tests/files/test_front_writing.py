"""What we write reads back, and replaces nothing of the user's."""

import os
import stat
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import autonsga
from autonsga import UserError
from autonsga.files.front_reader import read_front
from autonsga.files.fronts import check_front_path, write_front
from autonsga.variables import Bits, Category, Permutation

POINTS = np.array([[0.5, 1.25], [2, -0.001]])
AWKWARD = [
    "f0",
    "f1",
    "F1",
    "f2",
    "f3",
    "x1",
    "run",
    "seed",
    "cv",
    "id",
    "1",
    "0.5",
    "#",
    "=a",
    "'=a",
    "<html>",
    "a\nb",
]
NAMES = st.sampled_from(AWKWARD) | st.text("af1 ,;\t|\"'#%=-é", min_size=1, max_size=5).map(str.strip).filter(bool)


def named(objectives=("f1", "f2"), variables=("x1", "x2"), signs=(1, 1)):
    encoding = SimpleNamespace(names=list(variables), is_plain=True)
    return SimpleNamespace(objective_names=list(objectives), signs=np.array(signs), encoding=encoding)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(NAMES, min_size=4, max_size=4, unique=True), st.sampled_from([1, -1]), st.integers(0, 2))
def test_our_front_reads_back_whatever_the_names(tmp_path_factory, names, sign, count):
    path = tmp_path_factory.getbasetemp() / "front.csv"
    write_front(path, named(names[:2], names[2:], (1, sign)), POINTS[:count], POINTS[:count] + 7)
    front = read_front(path)
    assert front.points.tolist() == POINTS[:count].tolist() and list(front.runs) == [""]
    assert front.names == names[:2] and front.maximize == [False, sign < 0]


def test_the_users_own_values_read_back_and_stay_text(tmp_path):
    labels = ["=1+1", "-x", 'Pd, "fine"', "#3; 0,5"]
    variables = {"metal": Category(labels), "on": Bits(2), "order": Permutation(3)}

    def spread(design):
        place = labels.index(design["metal"])
        return place, -place + design["on"][0] / 9 + design["order"][0] / 9

    problem = autonsga.Problem(spread, variables, objectives=2)
    result = autonsga.run(problem, "nsga2", evaluations=60)
    write_front(tmp_path / "front.csv", problem, result.objectives, result.variables, {"note": ["@a"] * 4})
    front, text = read_front(tmp_path / "front.csv"), (tmp_path / "front.csv").read_text()
    assert front.sheet.texts(2) == labels and ",'=1+1," in text and ",'@a\n" in text
    cells = zip(*(front.sheet.texts(front.sheet.column(name)) for name in problem.variable_names), strict=True)
    genes = np.array([problem.encoding.encode_cells(row) for row in cells])
    assert np.array_equal(problem.decode(genes), result.variables) and np.array_equal(front.points, result.objectives)


def test_a_link_stays_a_link_and_a_file_keeps_its_permissions(tmp_path):
    (target := tmp_path / "target.csv").touch(0o600)
    (link := tmp_path / "link.csv").symlink_to(target)
    with pytest.raises(UserError, match="--overwrite"):
        check_front_path(link, overwrite=False)
    write_front(link, named(signs=(1, -1)), POINTS, POINTS)
    assert link.is_symlink() and stat.S_IMODE(target.stat().st_mode) == 0o600
    assert read_front(link).maximize == read_front(target).maximize == [False, True]
    write_front(link, named(), POINTS, POINTS)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["link.csv", "target.csv"]


def test_a_pipe_gets_the_front_and_no_note(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    check_front_path(pipe, overwrite=False)
    write_front(pipe, named(["cost", "mass"]), POINTS, POINTS)
    assert os.read(reader, 1000).startswith(b"cost,mass,x1,x2\n0.5,") and list(tmp_path.iterdir()) == [pipe]
    assert pipe.is_fifo()
    os.close(reader)


def test_the_users_files_beside_a_front_are_left_alone(tmp_path):
    theirs = [tmp_path / "front.csv.json", tmp_path / ".front.csv.partial"]
    for path in theirs:
        path.write_text('{"objectives": ["f1", "f2"], "maximize": [true, true], "mine": 1}')
    with pytest.raises(UserError, match="not a file of autonsga's"):
        check_front_path(tmp_path / "front.csv", overwrite=True)
    write_front(tmp_path / "front.csv", named(), POINTS, POINTS)
    with pytest.raises(UserError, match="not a file of autonsga's"):
        write_front(tmp_path / "front.csv", named(["cost", "mass"]), POINTS, POINTS)
    assert all("mine" in path.read_text() for path in theirs)
