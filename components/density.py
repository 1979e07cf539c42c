"""Density estimators set `density[front]` for the rows of one front. A larger value is less crowded, and better."""

import numpy as np

from autonsga.native.kernel import IndexMatrix, Matrix, Vector, kernel
from autonsga.parameters.declaration import Role

density = Role("density")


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
