"""An ablation path (Fawcett and Hoos, 2016): from a rival to the winner, always by the change that helps most."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from autonsga.algorithms.configuration import Configuration
from autonsga.batch.runs import ABLATION_SEEDS, Run, Runs, Task, flags_of, fresh_seeds
from autonsga.common.errors import UserError
from autonsga.parameters.declaration import Value

MOST_STEPS, RETRIED, MOST_NAMED = 8, 3, 3
ENOUGH = 0.97  # of the whole gain; the changes that remain then are one last step
USUAL_CONFIGURATIONS = 40  # once so many are tried, the changes that remain are one last step too


class Step(NamedTuple):
    change: str
    cost: float  # the mean, after this change and all before it


def ablate(
    run: Run, job: Runs, label: str, origin: Configuration, winner: Configuration, seed: int, runs: int
) -> list[Step]:
    """Every change is tried on the `origin`, named `label`. After that, those that looked best are tried again.

    If none of them brings an even share of the remaining gain, all are: a change may help only after another.
    """
    seeds, target = fresh_seeds(ABLATION_SEEDS, seed, runs), winner.active()
    known: dict[str, float] = {}

    def costs(trials: Sequence[dict[str, Value]]) -> list[float]:
        all_flags = [flags_of(Configuration(values)) for values in trials]
        new = [flags for flags in dict.fromkeys(all_flags) if flags not in known and _can_run(flags, job)]
        tasks = [Task(place, flags, one) for flags in new for place in range(len(job.problems)) for one in seeds]
        measured = np.reshape([record.cost for record in job.records(run, tasks)], (-1, len(job.problems) * runs))
        known.update(zip(new, measured.mean(axis=1).tolist(), strict=True))
        return [known.get(flags, np.inf) for flags in all_flags]

    def changes(values: dict[str, Value]) -> list[str]:
        return [flag for flag, value in Configuration(values).active().items() if target.get(flag, value) != value]

    # A component that is switched on comes with the winner's values of its own parameters.
    current = target | origin.active()
    first, last = costs([current, target])
    path = [Step(label, first)]
    gains: dict[str, float] = {}
    while waiting := changes(current):
        is_spent = len(path) > MOST_STEPS or len(known) >= USUAL_CONFIGURATIONS
        if is_spent or first - path[-1].cost >= ENOUGH * (first - last):
            break
        promising = [flag for flag in waiting if flag not in gains]
        promising += sorted((flag for flag in waiting if flag in gains), key=lambda flag: -gains[flag])[:RETRIED]
        for tried in (promising, waiting):
            measured = dict(zip(tried, costs([current | {flag: target[flag]} for flag in tried]), strict=True))
            if path[-1].cost - min(measured.values()) >= (path[-1].cost - last) / len(waiting):
                break
        gains |= {flag: path[-1].cost - cost for flag, cost in measured.items()}
        chosen = min(measured, key=lambda flag: measured[flag])
        if measured[chosen] == np.inf:
            break
        before, current = Configuration(current).active(), current | {chosen: target[chosen]}
        moved = [f"--{flag} {value}" for flag, value in Configuration(current).items() if before.get(flag) != value]
        path.append(Step(moved[0] + (f" (with {' '.join(moved[1:])})" if moved[1:] else ""), measured[chosen]))
    if waiting:
        named = " with ".join(f"--{flag} {target[flag]}" for flag in waiting)
        path.append(Step(named if len(waiting) <= MOST_NAMED else f"the other {len(waiting)} changes", last))
    return path


def _can_run(flags: str, job: Runs) -> bool:
    """Halfway between two configurations, a component may lack what another gave it."""
    try:
        Configuration(flags).algorithm().start(job.problems[0], evaluations=job.evaluations)
    except UserError:
        return False
    return True
