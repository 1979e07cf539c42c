"""Filtering of dominated points, outside the compiled loop."""

import numpy as np
from numpy.typing import NDArray


def non_dominated(points: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which points nothing dominates. Of equal points, only one counts."""
    import moocore

    return moocore.is_nondominated(points) if len(points) > 1 else np.ones(len(points), bool)
