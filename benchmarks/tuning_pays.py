"""The figures of docs/tuning.md. Every winner is judged on seeds that its tuning never saw.

python benchmarks/tuning_pays.py stopping [BUDGET]   early stopping against whole runs, in about 4 CPU minutes
python benchmarks/tuning_pays.py families [TIME]     auto against a tuning of this time (35s) on other instances
python benchmarks/tuning_pays.py tuners [BUDGET]     the four tuners at equal runs, in about 2 CPU minutes
"""

import os
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist, squareform
from scipy.stats import ttest_ind

import autonsga
from autonsga.batch.runs import Runs, Task, flags_of, score
from autonsga.indicators.references import estimate
from autonsga.metamodel.choosing import SIX_PARAMETERS
from autonsga.problems.names import resolve
from autonsga.variables import Permutation

EVALUATIONS, SEEDS, FRESH_SEEDS = 5000, range(1, 6), range(10**12, 10**12 + 10)
NSGA2 = autonsga.Configuration("nsga2")
ONLY_THE_SEARCH: dict[str, Any] = {"validation_runs": 0, "ablation_runs": 0, "quiet": True}


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*cells: str) -> None:
    row(*cells)
    row(*("---" for _ in cells))


def mean_cost(names: Sequence[str], configuration: autonsga.Configuration) -> float:
    problems, flags = resolve(names), flags_of(configuration)
    job = Runs(problems, EVALUATIONS, 100, "continued_hv", [None] * len(problems))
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
            costs.append([mean_cost([family], one.winner) for one in tunings])
            calls.append(sum(one.spent.calls for one in tunings))
        cells = (f"{np.mean(own):.3f} ({np.std(own, ddof=1):.3f})" for own in costs)
        row(family, *cells, f"{ttest_ind(*costs, equal_var=False).pvalue:.2f}", f"{calls[1] / calls[0]:.0%}")


def tuners(budget: str = "600", repeats: str = "3") -> None:
    """In the six numbers that all the tuners can vary, and in a space with components to choose."""
    cases = {"Six numbers, ZDT": ("ZDT", SIX_PARAMETERS), "`extended`, WFG": ("WFG", "extended")}
    header("Tuner", *cases, "CPU seconds")
    row("None: `nsga2`", *(f"{mean_cost([name], NSGA2):.3f}" for name, _ in cases.values()), "")
    for tuner in ("irace", "optuna", "metamodel", "random"):
        options = ONLY_THE_SEARCH | {"tuner": tuner, "budget": int(budget), "evaluations": EVALUATIONS, "workers": 1}
        options |= {"early_stopping": False, "start": ["nsga2"]}
        cells, seconds = [], 0.0
        for name, space in cases.values():
            started = sum(os.times()[:4])
            winners = [
                autonsga.tune([name], space=space, seed=seed, **options).winner for seed in SEEDS[: int(repeats)]
            ]
            seconds += (sum(os.times()[:4]) - started) / len(winners) / len(cases)
            costs = [mean_cost([name], winner) for winner in winners]
            cells.append(f"{np.mean(costs):.3f} ({max(costs):.3f})")
        row(f"`{tuner}`", *cells, f"{seconds:.0f}")


def portfolio(seed: int, assets: int = 40) -> autonsga.Problem:
    """The variance and the return of a mix of assets that follow three common factors."""
    generator = np.random.default_rng(seed)
    loadings, own = generator.normal(0.1, 0.1, (assets, 3)), generator.uniform(0.05, 0.4, assets)
    returns = 0.3 * own + generator.normal(0, 0.03, assets)

    def risk_and_return(stakes: np.ndarray) -> np.ndarray:
        weights = (stakes + 1e-12) / (stakes + 1e-12).sum(axis=1, keepdims=True)
        variance = ((weights @ loadings) ** 2).sum(axis=1) + weights**2 @ own**2
        return np.column_stack([variance, -weights @ returns])

    return autonsga.Problem(risk_and_return, [(0, 1)] * assets, objectives=2, vectorized=True, name=f"portfolio{seed}")


def assignment(seed: int, sites: int = 25) -> autonsga.Problem:
    """The quadratic assignment problem with two kinds of flow (Knowles and Corne, 2003)."""
    generator = np.random.default_rng(seed)
    flows, distances = (
        generator.exponential(size=(sites * sites, 2)) ** 2,
        squareform(pdist(generator.random((sites, 2)))),
    )

    def traffic(places: np.ndarray) -> np.ndarray:
        return distances[places[:, :, None], places[:, None, :]].reshape(len(places), -1) @ flows

    return autonsga.Problem(traffic, Permutation(sites), objectives=2, vectorized=True, name=f"assignment{seed}")


def gaps(problem: autonsga.Problem, configurations: Sequence[autonsga.Configuration]) -> list[float]:
    """1 - HV / HV(best known front), which pools these runs with some of ten times the budget."""
    fronts = [
        [autonsga.run(problem, one, seed=seed, evaluations=EVALUATIONS).objectives for seed in FRESH_SEEDS[:5]]
        for one in configurations
    ]
    longer = [autonsga.run(problem, one, evaluations=10 * EVALUATIONS).objectives for one in configurations]
    best = estimate(problem, [*longer, *(front for own in fronts for front in own)])
    return [float(np.mean([score(front, 0, best, "relative_hv") for front in own])) for own in fronts]


def families(time: str = "35s") -> None:
    """Neither family is among those that auto was chosen on. Five instances train, and three others test."""
    header("Family", "Runs in the tuning", "auto's gap", "The winner's gap", "Cut")
    for family in (portfolio, assignment):
        tuning = autonsga.tune(list(map(family, range(5))), time=time, evaluations=EVALUATIONS, **ONLY_THE_SEARCH)
        rivals = autonsga.Configuration("auto"), tuning.winner
        auto, tuned = np.mean([gaps(family(seed), rivals) for seed in range(5, 8)], axis=0)
        row(family.__name__, tuning.spent.runs, f"{auto:.4f}", f"{tuned:.4f}", f"{1 - tuned / auto:.0%}")


if __name__ == "__main__":
    command = {"stopping": stopping, "families": families, "tuners": tuners}.get("".join(sys.argv[1:2]))
    sys.exit(command(*sys.argv[2:]) if command else __doc__)
