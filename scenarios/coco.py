"""COCO's bi-objective suite (Brockhoff et al., 2022), on which `auto` is tuned. It needs coco-experiment."""

import csv
import re
from functools import cache
from pathlib import Path
from typing import Any

import cocoex
import numpy as np

import autonsga

FUNCTIONS, SIZES = range(1, 56), (5, 10, 20)


@cache
def _volumes() -> dict[tuple[int, int], list[float]]:
    lines = Path(__file__).with_name("coco-volumes.csv").read_text(encoding="utf-8").splitlines()[2:]
    return {(int(row[0]), int(row[1])): [float(cell) for cell in row[2:]] for row in csv.reader(lines)}


@cache
def _suite(variables: int) -> Any:
    return cocoex.Suite("bbob-biobj", "instances:1-5", f"dimensions:{variables}")


def scale(function: int, variables: int, instance: int) -> dict[str, Any]:
    """The ideal, the nadir, and the best known hypervolume between them."""
    theirs = _suite(variables).get_problem_by_function_dimension_instance(function, variables, instance)
    parts = re.findall(r"f(\d+)_i(\d+)", theirs.name)
    ideal = [cocoex.BareProblem("bbob", int(number), variables, int(shift)).best_value() for number, shift in parts]
    volume = _volumes()[function, variables][instance - 1]
    return {"ideal": ideal, "nadir": theirs.largest_fvalues_of_interest.tolist(), "hypervolume": volume}


def problem(function: int, variables: int, instance: int) -> autonsga.Problem:
    theirs = _suite(variables).get_problem_by_function_dimension_instance(function, variables, instance)
    return autonsga.Problem(
        lambda points: np.array([theirs(point) for point in points]),
        [(-5, 5)] * variables,
        objectives=2,
        vectorized=True,
        name=f"coco-f{function}-n{variables}-i{instance}",
        reference_front=scale(function, variables, instance),
    )


# Every function once, in one of the sizes and one of the instances 1 to 3. Instances 4 and 5 are kept for judging.
training = [problem(function, SIZES[function % 3], 1 + function // 3 % 3) for function in FUNCTIONS]
