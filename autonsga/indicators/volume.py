"""The hypervolume: exact where that is quick, and otherwise estimated to a known error."""

import math

import moocore

from autonsga.native.kernel import Matrix, Vector

# The most points whose hypervolume is computed exactly, by objectives.
EXACT_POINTS = {2: math.inf, 3: math.inf, 4: 50_000, 5: 10_000, 6: 250, 7: 100, 8: 50, 9: 35, 10: 25}
FEW_POINTS, MOST_EXACT_OBJECTIVES = 12, 31  # the latter is moocore's limit


def volume(points: Matrix, corner: float | Vector) -> float:
    """What the minimised points dominate, up to the corner."""
    points = points[(points < corner).all(axis=1)]
    if len(points) == 0:
        return 0.0
    most = EXACT_POINTS.get(points.shape[1], FEW_POINTS)
    if len(points) > most:
        points = moocore.filter_dominated(points)
    if len(points) <= most and points.shape[1] <= MOST_EXACT_OBJECTIVES:
        return float(moocore.hypervolume(points, ref=corner))
    from autonsga.indicators.sampling import union_of_boxes

    return union_of_boxes(corner - points)
