from pathlib import Path

import pytest
from conftest import command

import autonsga
from autonsga.variables import Category, Real

SHEET = """Beams of March;;;;
Name;Cost;Stiffness;Offset;Feasible
thin;1;0;0;yes
broken;3;800;0;no
ribbed;3;800;-0,5;yes
middle;2;500;0;yes
solid;11;1000;0;yes
"""
OWN = ["--objective", "cost", "--objective", "stiffness", "--maximize", "stiffness"]


def picked(*arguments):
    lines = command("pick", *arguments).stdout.splitlines()
    return dict(map(str.strip, line.split(" = ")) for line in lines)


def test_a_spreadsheets_front(here):
    Path("beams.csv").write_text(SHEET)
    row = {"Cost": "3.0", "Stiffness": "800.0", "Name": "ribbed", "Offset": "-0.5", "Feasible": "yes"}
    assert picked("beams.csv", *OWN) == row
    assert picked("beams.csv", *OWN, "--at-most", "cost=2", "--at-most", "cost=20")["Name"] == "middle"
    assert picked("beams.csv", *OWN, "--weights", "stiffness=1,cost=0")["Name"] == "solid"
    assert command("pick", "beams.csv", *OWN, "--csv").stdout == f"{','.join(row)}\n{','.join(row.values())}\n"


def test_bare_points(here):
    Path("points.txt").write_text("0 9\n2 2\n9 0\n")
    assert picked("points.txt") == {"f1": "2.0", "f2": "2.0"}


def test_a_runs_folder_gives_what_its_result_does(here):
    def plate(design):
        grade = {"plain": 1, "=steel, 3": 2}[design["alloy"]]
        return {"mass": design["size"] ** 2, "load": grade * design["size"], "heat": -design["size"]}

    variables = {"size": Real(0, 2), "alloy": Category(["plain", "=steel, 3"])}
    problem = autonsga.Problem(plate, variables, objectives=["mass", "load"], maximize="load")
    result = autonsga.run(problem, "nsga2", evaluations=300, out="plate")
    shown = picked("plate", "--weights", "1,2", "--at-least", "heat=-1.2")
    assert shown["alloy"] == "=steel, 3" and 1.1 < float(shown["size"]) <= 1.2
    assert float(shown["size"]) == result.pick(weights=[1, 2], at_least={"heat": -1.2})["size"]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["."], "has no front.csv"),
        (["a.csv", "--weights", "1;2"], "is not a number"),
        (["a.csv", "--at-most", "10"], "names no column"),
        (["a.csv", "--at-most", "f1=-1"], "the nearest has 0"),
        (["a.csv", "--objective", "f1", "--objective", "F1"], "repeat a column"),
        (["empty.csv"], "front is empty"),
    ],
)
def test_refusals(here, arguments, message):
    Path("a.csv").write_text("f1,f2\n0,1\n1,0\n")
    Path("empty.csv").write_text("f1,f2,x1\n")
    command("pick", *arguments, fails=message)
