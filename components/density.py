"""Density estimators set `density[front]` for the rows of one front. A larger value is less crowded, and better.

They are run on each front in turn, from the best. `ranked[0]` is the number of rows in all the fronts.
"""

import numpy as np

from autonsga.common.errors import UserError
from autonsga.components._geometry.kth_neighbor import by_kth_neighbor
from autonsga.engine.python import PythonCall
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, IndexMatrix, Matrix, Vector, kernel
from autonsga.native.step import Rows, Step
from autonsga.parameters.declaration import Component, Role


def _in_python(run: Run, component: Component, fronts: IndexMatrix, ranked: Counts) -> Step:
    call = PythonCall(run, component, {"front": Rows(fronts[0]), "candidates": run.candidates})
    kept = run.need("density", call.asker)

    def estimate(start: int, stop: int) -> None:
        front, given = fronts[0, start:stop], np.full(run.rows, np.nan)
        returned = call(start, stop, density=given)
        values = given[front] if returned is None else np.asarray(returned, float)
        if values.shape != front.shape or np.isnan(values).any():
            raise UserError("the density must set density[front] to a number for each row of the front.")
        # Compiled code compares densities by their bits, which keep the order only from 0 up.
        kept[front] = np.searchsorted(np.unique(values), values) if np.signbit(values).any() else values

    return run.callback(estimate)


density = Role("density", reads=("front", "candidates"), writes=("density",), adapter=_in_python)


@density("crowdingDistance", space="paper")
@kernel
def crowding(start: int, stop: int, fronts: IndexMatrix, fitness: Matrix, density: Vector) -> None:
    """Add up the gaps between a solution's neighbours, as shares of each objective's range (Deb et al., 2002)."""
    members = fronts[0][start:stop]
    last = len(members) - 1
    if len(fronts) == 1:
        first, second = fitness[0], fitness[1]
        width, height = first[members[last]] - first[members[0]], abs(second[members[0]] - second[members[last]])
        per_width, per_height = 1.0 / max(width, 1e-300), 1.0 / max(height, 1e-300)
        for position in range(last - 1):
            before, after = members[position], members[position + 2]
            across, down = first[after] - first[before], abs(second[before] - second[after])
            density[members[position + 1]] = across * per_width + down * per_height
        density[members[0]] = density[members[last]] = np.inf
        return
    for position in range(len(members)):
        density[members[position]] = 0.0 if last else np.inf
    for axis in range(len(fronts)):
        members, values = fronts[axis][start:stop], fitness[axis]
        width = values[members[last]] - values[members[0]]
        if width > 1e-300:
            per_width = 1.0 / width
            for position in range(last - 1):
                gap = values[members[position + 2]] - values[members[position]]
                density[members[position + 1]] += gap * per_width
            density[members[0]] = density[members[last]] = np.inf


@density("knn", space="full")
def kth_nearest_neighbor(run: Run, fronts: IndexMatrix, ranked: Counts) -> Step:
    """The distance to the k-th nearest solution, where k is the square root of their number (Zitzler et al., 2001)."""
    return by_kth_neighbor(run, fronts, ranked)
