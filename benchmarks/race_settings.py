"""Which statistical test and block size should irace use by default? About ten CPU-minutes."""

import numpy as np

import autonsga
from autonsga.problems.names import resolve
from autonsga.study.summaries import outcomes_between

SEEDS, EVALUATIONS = (1, 2, 3), 10_000

print("| Problems | Space | Runs | Test | Blocks | Mean cost | Better than the default | Worse |")
print("|---|---|---|---|---|---|---|---|")
for family, space, budget in (("WFG", "paper", 1000), ("WFG", "extended", 4000), ("DTLZ", "extended", 4000)):
    blocks = {"blockSize": len(resolve(family)), "firstTest": 2}
    for name, settings in {"no": {"blockSize": 1}, **({"yes": blocks} if budget > 1000 else {})}.items():
        for test in ("F-test", "t-test"):
            options = {
                "space": space,
                "budget": budget,
                "evaluations": EVALUATIONS,
                "start": ["nsga2"],
                "ablation_runs": 0,
                "early_stopping": False,
            }
            irace = settings | {"testType": test}
            results = [
                autonsga.tune([family], seed=seed, irace=irace, quiet=True, **options).validation for seed in SEEDS
            ]
            cost = np.mean([np.median(one.costs[0], axis=1) for one in results])
            better, worse = (np.mean([len(outcomes_between(one, 0, 1)[side]) for one in results]) for side in (1, -1))
            print(
                f"| {family} | {space} | {budget} | {test} | {name} | {cost:.4f} | {better:.1f} | {worse:.1f} |",
                flush=True,
            )
