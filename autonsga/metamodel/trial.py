"""The trial in which real runs on fresh seeds decide between the proposals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from autonsga.batch.runs import fresh_seeds
from autonsga.metamodel.bilevel import MOST_SEEDS, TRIAL_SEEDS
from autonsga.metamodel.scoring import Scorer
from autonsga.metamodel.search import Proposal
from autonsga.metamodel.space import Point

FINALISTS = 4


class Candidate(NamedTuple):
    """`predicted` and `measured` are costs, and `runs` counts the seeds on each problem."""

    source: str
    point: Point | None
    predicted: float | None
    measured: float
    runs: int


def hold_trial(scorer: Scorer, proposals: Sequence[Proposal], runs: int, seed: int) -> list[Candidate]:
    """The winner first. Half of the `runs` on each problem go to all proposals, and the rest to the best few.

    Where the runs are too few for all, the first proposals enter.
    """
    scorer.runner.progress.stage("Running the optima")
    distinct: dict[Point | None, Proposal] = {}
    for proposal in proposals:
        distinct.setdefault(proposal.point, proposal)

    def ranked(entrants: Sequence[Proposal | Candidate], count: int) -> list[Candidate]:
        costs = scorer.costs([one.point for one in entrants], fresh_seeds(TRIAL_SEEDS, seed, count))
        return [
            Candidate(entrants[at].source, entrants[at].point, entrants[at].predicted, float(costs[at]), count)
            for at in np.argsort(costs, kind="stable")
        ]

    entered = list(distinct.values())[:runs]
    first = min(max(runs // 2 // len(entered), 1), MOST_SEEDS)
    heat = ranked(entered, first)
    finalists = heat[:FINALISTS]
    more = (runs - first * len(entered)) // len(finalists)
    return ranked(finalists, min(first + more, MOST_SEEDS)) + heat[FINALISTS:]
