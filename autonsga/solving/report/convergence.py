"""How the front grew, and whether more evaluations are likely to help."""

from typing import NamedTuple

import numpy as np

from autonsga.common.dominance import non_dominated
from autonsga.native.kernel import Counts, Matrix, Vector
from autonsga.solving.report.calls import Calls

CHECKPOINTS, CORNER = 48, 1.1
RAYS, MOST_FOR_RAYS = 1024, 1000  # directions, and the points that each checkpoint may add
FEW_CALLS = 20
# Gains over the last half of the run. A shorter span would miss a search that advances in rare jumps.
LARGE_GAIN, SMALL_GAIN = 0.02, 0.005


class Progress(NamedTuple):
    measure: str
    evaluations: list[int]
    values: list[float]
    advice: str
    reason: str
    is_worth_more: bool


def progress(calls: Calls, signs: Vector) -> Progress | None:
    """None if no call gave a result."""
    counts = np.unique(np.ceil(np.linspace(0, calls.count, CHECKPOINTS + 1)[1:]).astype(int))
    half = int(np.searchsorted(counts, calls.count // 2))
    last = f"the last {calls.count - counts[half]:,} of {calls.count:,} evaluations"
    if calls.is_feasible.any():
        points = np.where(calls.is_feasible[:, None], calls.objectives * signs, np.nan)
        measure, values = "Hypervolume, % of the final", 100 * hypervolume_shares(points, calls.known + counts)
        gain = float(1 - values[half] / 100)
        reason = f"Of the front's hypervolume, {percent(gain)} came in {last}."
    elif (calls.violations > 0).any():
        violations = np.where(calls.violations > 0, calls.violations, np.inf)
        measure, values = "Least total violation", np.minimum.accumulate(violations)[calls.known + counts - 1]
        gain = float(1 - values[-1] / values[half]) if values[-1] < values[half] else 0
        reason = f"The least violation of the constraints is {values[-1]:.4g}, and fell by {percent(gain)} in {last}."
    else:
        return None
    if calls.count < FEW_CALLS or 0 < calls.is_feasible.sum() < FEW_CALLS:
        advice, reason, gain = (
            "More evaluations are likely to help.",
            "Too few calls gave a feasible result to show a trend.",
            1,
        )
    elif gain >= LARGE_GAIN:
        advice = "More evaluations are likely to help."
    elif not calls.is_feasible.any():
        advice, gain = "More evaluations are unlikely to help: check the constraints and the bounds.", 0
    elif gain >= SMALL_GAIN:
        advice = "More evaluations may help a little."
    else:
        advice = "More evaluations are unlikely to help."
        reason += " A run with another seed would show whether the search is stuck."
    is_shown = np.isfinite(values)
    return Progress(measure, counts[is_shown].tolist(), values[is_shown].tolist(), advice, reason, gain >= SMALL_GAIN)


def percent(share: float) -> str:
    """Nothing between none and all is rounded to either."""
    if 0 < share < 0.0001:
        return "under 0.01%"
    if 0.995 <= share < 1:
        return "over 99%"
    return f"{100 * share:.2g}%" if share < 0.1 else f"{share:.0%}"


def hypervolume_shares(points: Matrix, counts: Counts) -> Vector:
    """The hypervolume of the first `counts` points, as shares of the last. Rows of NaN do not count."""
    batches = [batch[~np.isnan(batch[:, 0])] for batch in np.split(points, counts[:-1])]
    is_exact = points.shape[1] <= 3
    batches = [batch[non_dominated(batch)] if is_exact else _some_of_the_best(batch) for batch in batches]
    front = np.concatenate(batches)
    front = front[non_dominated(front)]
    # Where the front has no width, the other points give the scale.
    width = np.ptp(front, axis=0)
    width = np.where(width > 0, width, np.nanmedian(points, axis=0) - front.min(axis=0))
    batches = [(batch - front.min(axis=0)) / np.where(width > 0, width, 1) for batch in batches]
    batches = [batch[(batch < CORNER).all(axis=1)] for batch in batches]
    volumes = np.array(_exact(batches) if is_exact else _along_rays(batches))
    return volumes / volumes[-1]


def _some_of_the_best(batch: Matrix) -> Matrix:
    """In many objectives, most points are non-dominated and filtering is slow."""
    batch = batch[:: len(batch) // (4 * MOST_FOR_RAYS) + 1]
    batch = batch[non_dominated(batch)]
    return batch[:: len(batch) // MOST_FOR_RAYS + 1]


def _exact(batches: list[Matrix]) -> list[float]:
    import moocore

    volumes, front = [], batches[0][:0]
    for batch in batches:
        front = np.concatenate([front, batch])
        front = front[non_dominated(front)]
        volumes.append(moocore.hypervolume(front, ref=np.full(front.shape[1], CORNER)) if len(front) else 0.0)
    return volumes


def _along_rays(batches: list[Matrix]) -> list[float]:
    """In proportion to the volumes (Deng and Zhang, 2019). Keeping the same rays keeps noise out of the gains."""
    objectives = batches[0].shape[1]
    rays = np.abs(np.random.default_rng(0).standard_normal((objectives, RAYS)))
    rays /= np.linalg.norm(rays, axis=0)
    volumes, reach = [], np.zeros(RAYS)
    for batch in batches:
        room = CORNER - batch
        lengths = np.full((len(room), RAYS), np.inf)
        for objective in range(objectives):
            np.minimum(lengths, room[:, [objective]] / rays[objective], out=lengths)
        reach = np.maximum(reach, lengths.max(axis=0, initial=0))
        volumes.append(float((reach**objectives).sum()))
    return volumes
