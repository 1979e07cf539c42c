"""The figures of docs/tuning.md. Every winner is judged on seeds that its tuning never saw.

python benchmarks/tuning_pays.py stopping [BUDGET]          early stopping against whole runs; 4 CPU minutes
python benchmarks/tuning_pays.py families [BUDGET [NAME ...]]   tuning on some instances against auto on others
"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.stats import ttest_ind

import autonsga
from autonsga.batch.runs import Runs, Task, flags_of
from autonsga.problems.names import resolve

EVALUATIONS, SEEDS, FRESH_SEEDS = 5000, range(1, 6), range(10**12, 10**12 + 10)
ONLY_THE_SEARCH: dict[str, Any] = {"validation_runs": 0, "ablation_runs": 0, "quiet": True}


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*cells: str) -> None:
    row(*cells)
    row(*("---" for _ in cells))


def mean_cost(
    names: Sequence[str], configuration: autonsga.Configuration, evaluations: int, indicator: str = "continued_hv"
) -> float:
    problems, flags = resolve(names), flags_of(configuration)
    job = Runs(problems, evaluations, 100, indicator, [None] * len(problems))
    tasks = (Task(place, flags, seed) for place in range(len(problems)) for seed in FRESH_SEEDS)
    return float(np.mean([job.run(task).cost for task in tasks]))


def stopping(budget: str = "1000") -> None:
    """On families that the rule was not chosen on."""
    header("Family", "Cost with whole runs", "With early stopping", "Welch's p", "Evaluations")
    settings = {"space": "extended", "budget": int(budget), "evaluations": EVALUATIONS, "workers": 1}
    for family in ("ZDT", "MW", "LIRCMOP"):
        costs, calls = [], []
        for stops in (False, True):
            options = settings | ONLY_THE_SEARCH | {"early_stopping": stops, "start": ["nsga2", "robust"]}
            tunings = [autonsga.tune([family], seed=seed, **options) for seed in SEEDS]
            costs.append([mean_cost([family], one.winner, EVALUATIONS) for one in tunings])
            calls.append(sum(one.spent.calls for one in tunings))
        cells = (f"{np.mean(own):.3f} ({np.std(own, ddof=1):.3f})" for own in costs)
        row(family, *cells, f"{ttest_ind(*costs, equal_var=False).pvalue:.2f}", f"{calls[1] / calls[0]:.0%}")


if __name__ == "__main__":
    command = {"stopping": stopping}.get("".join(sys.argv[1:2]))
    sys.exit(command(*sys.argv[2:]) if command else __doc__)
