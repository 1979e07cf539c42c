"""Each parameter's importance, from an additive model of how the configurations of a race fared."""

import numpy as np

from autonsga.tuning.record import Record

BINS = 5
RIDGE = 2.0


def importances(record: Record) -> dict[str, float]:
    """The share of the explained variation that is lost without each parameter, the largest first.

    A parameter is coded only among the configurations in which it is active, so it takes no credit for its parent.
    """
    numbers = list(record.rows_of)
    # A race compares configurations on the same problem and seed, so each is judged against those that ran there.
    _, instance = np.unique([(entry.problem, entry.seed) for entry in record.entries], axis=0, return_inverse=True)
    instance = instance.reshape(-1)  # numpy 2.0.0 gives a column
    relative = record.percentiles - (np.bincount(instance, record.percentiles) / np.bincount(instance))[instance]
    response = np.array([relative[record.rows_of[number]].mean() for number in numbers])
    values = [dict(record.configurations[number]) for number in numbers]
    blocks = {}
    for flag in dict.fromkeys(flag for one in values for flag in one):
        rows = [row for row, one in enumerate(values) if flag in one]
        own = np.array([values[row][flag] for row in rows])
        if own.dtype.kind != "U" and len(np.unique(own)) > 2 * BINS:
            own = np.searchsorted(np.quantile(own, np.arange(1, BINS) / BINS), own)
        levels = own[:, None] == np.unique(own)
        if levels.shape[1] > 1:
            blocks[flag] = np.zeros((len(values), levels.shape[1]))
            blocks[flag][rows] = levels - levels.mean(axis=0)
    if not blocks:
        return {}
    design, owner = (
        np.hstack(list(blocks.values())),
        np.repeat(list(blocks), [block.shape[1] for block in blocks.values()]),
    )
    inverse = np.linalg.inv(design.T @ design + RIDGE * np.eye(design.shape[1]))
    weights = inverse @ design.T @ (response - response.mean())
    noise = np.var(response - design @ weights)
    losses = {}
    for flag in blocks:
        own = owner == flag
        # The rise in squared error without these columns, less what columns of pure noise would have fitted.
        rise = weights[own] @ np.linalg.solve(inverse[np.ix_(own, own)], weights[own])
        losses[flag] = max(0.0, float(rise - noise * (own.sum() - 1)))
    total = sum(losses.values()) or 1.0
    return {
        flag: round(losses[flag] / total, 4)
        for flag in sorted(losses, key=lambda flag: -round(losses[flag] / total, 4))
    }
