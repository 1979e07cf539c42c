"""Front files and spreadsheets, as people and other libraries save them."""

import os
import random
import threading
from contextlib import suppress

import numpy as np
import pytest

from autonsga import UserError
from autonsga.files.front_reader import read_front
from autonsga.files.sheets import read_sheet


def saved(folder, text, name="file.txt"):
    (folder / name).write_bytes(text.encode())
    return folder / name


@pytest.mark.parametrize(
    "text",
    [
        "0.5,1.25\n2,-0.001",
        "0.5, 1.25,\n2, -1e-3,\n",
        "  0.5   1.25 \n2 -0.001\n\n\n",
        "0,5 1,25\n2 -0,001\n",
        "\ufefff1;f2\r\n0,5;1,25\r\n;\r\n2;-0,001\r\n",
        "cost\tmass\n0,5\t1,25\n2\t-1E-03\n",
        'My front, from 3 runs, in 2026\n\n"F1","F2"\n"0,5","1,25"\n"2","-0,001"\n',
        "# f1 f2\n0.5 1.25 # the knee\n# later\n2 -0.001\n",
        "x1,f2,x2,f1\n7,1.25,7,0.5\n7,-0.001,7,2\n",
        "run,f1,f2,note\nfirst,0.5,1.25,good\nsecond,2,-0.001,fair\n",
        "f0,f1,x0\n0.5,1.25,7\n2,-0.001,7\n",
        "cost,mass,run\nEUR,[kg],-\n0.5,1.25,1\n2,-0.001,1\n",
        "```\nf1,f2\n-,m/s\n0.5,1.25\n2,-0.001\n```\n",
        "f1,f2,f0\n0.5,1.25,7\n2,-0.001,7\n",
        "number,values_0,values_1,params_a,state\n0,0.5,1.25,7,COMPLETE\n1,2,-0.001,7,COMPLETE\n",
        "generation,cost,mass,rank,CV\n9,0.5,1.25,0,0\n9,0,0,1,0.3\n9,nan,nan,2,inf\n9,2,-0.001,0,0\n",
        'design,cost,mass\n"two\nlines",0.5,1.25\n#3,2,-0.001\nTotal,2.5,1.249\n\nSaved on 4 May\n',
        "5.0D-01 1.25D+00\n\n2 \u22120.001\n",
        ",0,1\n0,0.5,1.25\n1,2,-0.001\n",
        '"a" "b"\n"1" 0.5 1.25\n"2" 2 -0.001\n',
    ],
)
def test_front_files(tmp_path, text):
    assert read_front(saved(tmp_path, text)).points.tolist() == [[0.5, 1.25], [2, -0.001]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("f1,f2\n1,2\n\n3\n4,5\n", "line 4 has 1 values"),
        ("1 2\n3 4 5\n", "line 2 has 3 values"),
        ("1,2\nnan,4\n", "line 2 has 'nan'"),
        ("NaN,2\n3,4\n", "line 1 has 'NaN'"),
        ("f1,f2\n,2\n3,4\n", "line 2"),
        ("1,2\n#DIV/0!,2\n3,4\n", "line 2 has '#DIV/0!'"),
        ("1,2o\n3,4\n", "line 1"),
        ("1,234;5.5\n2;3\n", "commas and points"),
        ('f1,f2\n"1,234",5\n', "thousands or decimals"),
        ("f1,f2\n0,5,1,25\n", "line 2 has 4 values"),
        ("0,1\n0.5,1.25\n", "numbers of the columns"),
        ("f1,f2,F1\n1,2,3\n", "two columns for objective 1"),
        ("1,3\n3,1\n\n2,4\n4,2\n", "line 4 may start another run"),
        pytest.param('<!DOCTYPE html><a href="x">' + "1 " * 100_000, "web page", id="page"),
        pytest.param('<div id="1">' + "9" * 200_000 + "x", "far too long|no row of numbers", id="part of a page"),
        pytest.param("9" * 200_000 + "x", "no row of numbers", id="digits"),
        ("cost,mass,time,run\n1,2 kg,3,1\n", "line 2 has '2 kg'"),
        ("just words\n", "no row of numbers"),
    ],
)
def test_bad_front_files(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read_front(saved(tmp_path, text))


@pytest.mark.parametrize(
    "text",
    [
        "1 3\n3 1\n\n2 2\n",
        "# first\n1\t3\n3\t1\n# second\n2\t2\n\n",
        "method,time,cost,run\nA,1,3,1\nA,2,2,2\nA,3,1,1\n",
        "Seed;f1;f2\n7;1;3\n;3;1\n8;2;2\n",
        "algorithm,a,b\nours,1,3\nours,3,1\ntheirs,2,2\n",
        "# Version=5\n# NumberOfVariables=1\n# NumberOfObjectives=2\n//NFE=5\n9 1 3\n9 3 1\n#\n//NFE=9\n9 2 2 0\n#\n",
        "# Problem = Mine\n# Variables = 2\n# Objectives = 2\n0110 a 1 3\n1 b 3 1\n#\n0 c 2 2\n#\n",
    ],
)
def test_runs_in_one_file_are_told_apart(tmp_path, text):
    path = saved(tmp_path, text)
    assert [run.tolist() for run in read_front(path).runs.values()] == [[[1, 3], [3, 1]], [[2, 2]]]
    assert len(read_front(path, pool=True).runs) == 1


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        ("1,3\n3,1\n\n2,2\n", "gaps"),
        ("1 3 1\n3 1 1\n2 2 2\n", "Column 3"),
        ("cost,mass,width\n1,3,7\n3,1,7\n2,2,8\n", "taken to be cost, mass and width"),
    ],
)
def test_another_possible_reading_is_named(tmp_path, text, remark):
    front = read_front(saved(tmp_path, text))
    assert list(front.runs) == [""] and len(front.points) == 3 and remark in front.remarks[0]


def test_moeaframework_gives_the_directions_and_empty_entries(tmp_path):
    head = "# NumberOfVariables=0\n# NumberOfObjectives=2\n# Objective.1.Definition=Minimize\n"
    front = read_front(saved(tmp_path, head + "# Objective.2.Definition=Maximize\n//NFE=1\n#\n//NFE=2\n1 2\n#\n"))
    assert front.maximize == [False, True] and [len(run) for run in front.runs.values()] == [0, 1]


def test_a_known_objective_is_not_read_in_the_place_of_another(tmp_path):
    with pytest.raises(UserError, match="not all of cost and mass"):
        read_front(saved(tmp_path, "mass,price\n1,2\n"), objective_names=["cost", "mass"])


def test_a_device_is_refused_and_a_pipe_is_read(tmp_path):
    with pytest.raises(UserError, match="is a device"):
        read_front("/dev/zero")
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=["1 2\n"], daemon=True).start()
    assert read_front(pipe).points.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ('wall_size,metal,cost\n0.5,"Pd, fine",3\n2,#3,\n', [2, 3]),
        ("Metal, cost and more\r\n;;\r\nMETAL;Wall size;Cost\r\nPd, fine;0,5;3\r\n;;\r\n\r\n#3;2\r\n", [4, 7]),
        ("# a remark\n\tcost\tmetal\twall_size\n\t3\tPd, fine\t0,5\n\tNA\t#3\t2\n", [3, 4]),
    ],
)
def test_a_sheet_gives_columns_by_name_and_rows_by_number(tmp_path, text, lines):
    sheet = read_sheet(saved(tmp_path, text), "start file", ["wall_size", "metal", "cost"])
    size, metal, cost = map(sheet.column, ["wall_size", "metal", "cost"])
    assert sheet.texts(metal) == ["Pd, fine", "#3"] and sheet.values(size) == ["0.5", "2"] and sheet.lines == lines
    assert np.array_equal(sheet.numbers([size, cost], missing=True), [[0.5, 3], [2, np.nan]], equal_nan=True)
    with pytest.raises(UserError, match=f"in the start file .*, line {lines[1]} has"):
        sheet.numbers([cost])


def test_any_text_gives_finite_fronts_or_a_message(tmp_path):
    cells = ["1", "2", "0", "0.5", "0,5", "nan", "", " ", '"', '"1"', "#", "-", "f1", "f2", "run", "cv", "Total", "a b"]
    cells += ["feasible", "x1", "\0", "# Variables = 1\n# Objectives = 2", "method"]
    generator, read = random.Random(1), 0
    for _ in range(3000):
        separator, width = generator.choice(",; \t"), generator.randint(1, 4)
        rows = [
            generator.choices(generator.choice([cells, cells[:4]]), k=width) for _ in range(generator.randint(0, 4))
        ]
        path = saved(tmp_path, "\n".join(map(separator.join, rows)))
        with suppress(UserError):
            front = read_front(path, objective_names=generator.choice([[], ["a b", "f2"]]))
            assert np.isfinite(front.points).all() and front.points.shape[1] == len(front.maximize) > 1
            read += 1
    assert read > 300
