import csv

import pytest
from conftest import command


def hypervolumes(*arguments):
    rows = csv.DictReader(command("indicators", *arguments).stdout.splitlines())
    return [(row["file"], row["run"], float(row["hv"])) for row in rows]


def test_each_run_of_each_file_gets_a_row(here):
    (here / "runs.dat").write_text("1 3\n3 1\n\n2 2\n")
    (here / "more").mkdir()
    (here / "more/10.csv").write_text("cost,mass\n1,3\n")
    (here / "more/9.csv").write_text("x1,MASS,cost\n7,1,3\n")
    assert hypervolumes("runs.dat", "more", "--reference-point", "4,5") == [
        ("runs.dat", "run=1", 8),
        ("runs.dat", "run=2", 6),
        ("more/9.csv", "", 6),  # the first header sets the order
        ("more/10.csv", "", 4),
    ]
    assert command("indicators", "runs.dat", "--pool", "--reference-point", "4,4").stdout == "6.0\n"
    assert [row[2] for row in hypervolumes("runs.dat")] == pytest.approx([0.21, 0.36])


def test_columns_and_signs_can_be_chosen(here):
    (here / "a.csv").write_text("width,gain,cost\n1,30,300\n2,40,500\n")
    chosen = "--objectives", "gain,cost", "--maximize", "gain"
    assert command("indicators", "a.csv", *chosen, "--reference-point", "0,600").stdout == "10000.0\n"
    command("indicators", "a.csv", "--reference-point", "0,600", fails="choose the columns with --objectives")
    command("indicators", "a.csv", "--objectives", "gain,cots", "--reference-point", "0,1", fails="Did you mean 'cost'")
    command("indicators", "a.csv", "--objectives", "gain", "--reference-front", "a.csv", fails="two or more")


def test_a_runs_folder_stands_for_its_front(here):
    gap = command("run", "--problem", "ZDT1", "--evaluations", 1000, "--out", "out").stdout
    assert command("indicators", "out", "--problem", "ZDT1", "--indicator", "relative_hv").stdout == gap
    assert 0 < float(gap) < 0.1


def test_the_most_objectives_can_be_measured(here):
    run = "--problem", "DTLZ2:n=41,m=32", "--config", "nsga2", "--evaluations", 200, "--front", "front.csv"
    gap = float(command("run", *run).stdout)
    measured = command("indicators", "front.csv", *run[:2], "--indicator", "relative_hv", AUTONSGA_CHECKED="1").stdout
    assert 0 < gap < 1 and float(measured) == pytest.approx(gap)
