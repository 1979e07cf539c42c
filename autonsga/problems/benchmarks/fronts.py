"""Generating the fronts that have no formula."""

import hashlib
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from autonsga.common.dominance import non_dominated
from autonsga.common.system import cache_folder, write_whole
from autonsga.native.kernel import Indices, Matrix, Vector, source_of
from autonsga.problems.base import BaseProblem
from autonsga.problems.benchmarks.shapes import front_size

Rays = Callable[[Vector, Vector], tuple[Matrix, Matrix]]
RAYS, SCAN_STEPS, HALVINGS = 2001, 160, 30
TOLERANCE = 1e-12
SEARCH_ROUNDS, SEARCH_CHILDREN = 60, 10_000


def first_feasible(measure: Rays, reach: float, isolated: Sequence[tuple[float, float]] = ()) -> Matrix:
    """The front of a constrained problem in two objectives, from the first feasible point of each ray.

    `measure(shares, steps)` gives the objectives and constraints at `steps`, from 0 to `reach`, behind the points
    that lie at `shares`, from 0 to 1, along the unconstrained front.
    """
    shares = np.linspace(0, 1, RAYS)
    shares, points = _along_rays(measure, shares, reach)
    # A second pass spends its rays where the front is, and at the tips of its pieces.
    useful = shares[non_dominated(points)]
    closer = np.add.outer(useful, np.linspace(-1, 1, min(2 * RAYS // len(useful), 200) | 1) / (RAYS - 1))
    points = _along_rays(measure, np.unique(closer.clip(0, 1)), reach)[1]
    points = np.vstack([points, *isolated]).round(12)
    points = points[non_dominated(points)]
    return points[np.argsort(points[:, 0])]


def _along_rays(measure: Rays, shares: Vector, reach: float) -> tuple[Vector, Matrix]:
    def holds(shares: Vector, steps: Vector) -> NDArray[np.bool_]:
        return measure(shares, steps)[1].max(axis=1) <= TOLERANCE

    stride, far = reach / SCAN_STEPS, np.full(len(shares), np.nan)
    for step in np.arange(SCAN_STEPS + 1) * stride:
        waiting = np.flatnonzero(np.isnan(far))
        if len(waiting) == 0:
            break
        far[waiting[holds(shares[waiting], np.full(len(waiting), step))]] = step
    shares, far = shares[~np.isnan(far)], far[~np.isnan(far)]
    near = np.maximum(far - stride, 0)
    for _ in range(HALVINGS):
        middle = (near + far) / 2
        feasible = holds(shares, middle)
        near, far = np.where(feasible, near, middle), np.where(feasible, middle, far)
    return shares, measure(shares, far)[0]


def searched(problem: BaseProblem, module: str) -> Matrix:
    """The front that a long search finds for a problem of a few variables. It is cached until the code changes."""
    key = hashlib.sha256(problem.name.encode() + source_of(module) + source_of(__name__)).hexdigest()[:32]
    path = cache_folder() / f"front-{key}.bin"
    stored = path.read_bytes() if path.exists() else b""
    checksum, content = stored[:32], stored[32:]
    if hashlib.sha256(content).digest() != checksum:
        content = _search(problem).tobytes()
        write_whole(path, hashlib.sha256(content).digest() + content)
    return np.frombuffer(content).reshape(-1, problem.objective_count).copy()


def _search(problem: BaseProblem) -> Matrix:
    """Keep a grid of non-dominated designs, and move them by steps of every size, in some variables at a time."""
    random, lower, upper = np.random.default_rng(0), problem.lower, problem.upper
    shape = SEARCH_CHILDREN, len(lower)
    designs, points = np.empty((0, len(lower))), np.empty((0, problem.objective_count))
    children = random.uniform(lower, upper, shape)
    for _ in range(SEARCH_ROUNDS):
        designs, points = np.vstack([designs, children]), np.vstack([points, problem.measure(children)[0]])
        kept = np.flatnonzero(np.isfinite(points).all(axis=1))
        kept = kept[non_dominated(points[kept])]
        kept = kept[_one_to_a_cell(points[kept])]
        designs, points = designs[kept], points[kept]
        parents = designs[random.integers(len(designs), size=SEARCH_CHILDREN)]
        sizes = 10 ** random.uniform(-5, 0.5, (SEARCH_CHILDREN, 1)) * (upper - lower)
        steps = np.where(random.random(shape) < 0.5, sizes * random.standard_normal(shape), 0)
        children = (parents + steps).clip(lower, upper)
    return points[np.argsort(points[:, 0])]


def _one_to_a_cell(points: Matrix) -> Indices:
    """The ends of a front, and in each cell of a grid the point nearest to the ideal."""
    objectives = points.shape[1]
    side = front_size(2) if objectives == 2 else 64
    scaled = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), TOLERANCE)
    order = np.argsort(scaled.sum(axis=1), kind="stable")
    cells = np.ravel_multi_index(tuple((scaled[order] * side).astype(int).T), (side + 1,) * objectives)
    firsts = order[np.unique(cells, return_index=True)[1]]
    return np.unique(np.concatenate([firsts, points.argmin(axis=0), points.argmax(axis=0)]))
