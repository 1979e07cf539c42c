"""The trial in which real runs on fresh seeds decide between the proposals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from autonsga.batch.runs import fresh_seeds
from autonsga.tuning.tuners.metamodel.scoring import MOST_SEEDS, TRIAL_SEEDS, Asking, Scorer
from autonsga.tuning.tuners.metamodel.search import Proposal
from autonsga.tuning.tuners.metamodel.space import Point

FINALISTS = 4


class Candidate(NamedTuple):
    """`predicted` and `measured` are costs, and `runs` counts the seeds on each problem."""

    source: str
    point: Point | None
    predicted: float | None
    measured: float
    runs: int


def hold_trial(scorer: Scorer, proposals: Sequence[Proposal], runs: int, seed: int) -> Asking[list[Candidate]]:
    """The winner first. Half of the `runs` on each problem go to all proposals, and the rest to the best few.

    Where the runs are too few for all, the first proposals enter.
    """
    distinct: dict[Point | None, Proposal] = {}
    for proposal in proposals:
        distinct.setdefault(proposal.point, proposal)

    def ranked(entrants: Sequence[Proposal | Candidate], count: int) -> Asking[list[Candidate]]:
        costs = yield from scorer.costs([one.point for one in entrants], fresh_seeds(TRIAL_SEEDS, seed, count))
        return [
            Candidate(entrants[at].source, entrants[at].point, entrants[at].predicted, float(costs[at]), count)
            for at in np.argsort(costs, kind="stable")
        ]

    entered = list(distinct.values())[:runs]
    first = min(max(runs // 2 // len(entered), 1), MOST_SEEDS)
    heat = yield from ranked(entered, first)
    finalists = heat[:FINALISTS]
    more = (runs - first * len(entered)) // len(finalists)
    final = yield from ranked(finalists, min(first + more, MOST_SEEDS))
    return final + heat[FINALISTS:]
