"""How good the robust presets are, on seeds that no tuning saw: python benchmarks/presets.py"""

import numpy as np
from measuring import row, table
from pymoo.problems import get_problem

import autonsga
from autonsga.study.statistics import contests
from autonsga.study.summaries import in_words, outcomes_between

SEED = 10**10  # irace's seeds lie below this, and those of a tuning's validation far above
RIVALS = ["nsga2", "smpso", "auto-nsga2", "auto-nsga2-b"]
# The greatest normalised hypervolume that 100 points can have. The concave fronts share the last.
CEILINGS, CONCAVE = {"WFG1": 0.634513, "WFG2": 0.557864, "WFG3": 0.49505, "DTLZ1": 0.49505, "DTLZ7": 0.334908}, 0.211103
PYMOO = ["bnh", "osy", "tnk", "srn", "truss2d", "welded_beam", "kursawe", "ctp2", "ctp7", "mw1", "mw3", "mw7"]
UNSEEN = {
    "robust": ["ZDT", "WFG:k=4,l=20", *map(get_problem, PYMOO)],
    "robust-many": [
        *("DTLZ2:m=3", "DTLZ5:m=3", "DTLZ6:m=3", "WFG4:m=3,l=20", "WFG5:m=3,l=20", "DTLZ2:m=4", "WFG7:m=4,l=20"),
        *("WFG3:m=4,l=20", "DTLZ2:m=5", "WFG4:m=5,l=20", "WFG5:m=5,l=20"),
        *map(get_problem, ["carside", "c2dtlz2", "c3dtlz4", "mw4", "mw8"]),
    ],
}

if __name__ == "__main__":
    paper = autonsga.compare(["robust", *RIVALS], ["WFG", "DTLZ"], seed=SEED, quiet=True)
    volumes = paper.values["hv"]
    losses = 1 - np.median(volumes, axis=2) / [CEILINGS.get(name, CONCAVE) for name in paper.problem_names]
    table("Preset", "Loss", "Where it loses more than 0.02")
    for name, own in zip(paper.algorithms, losses, strict=True):
        row(
            name,
            f"{own.mean():.4f}",
            ", ".join(
                f"{problem} {loss:.2f}" for problem, loss in zip(paper.problem_names, own, strict=True) if loss > 0.02
            ),
        )
    # Each problem is tested alone, without a correction, which would make ties easier to come by.
    best = 1 + losses[1:].argmin(axis=0)
    outcomes = [contests(-volumes[[0, rival]][:, [problem]])[0].outcome for problem, rival in enumerate(best)]
    found = {side: np.compress(np.equal(outcomes, side), paper.problem_names).tolist() for side in (1, 0, -1)}
    print(f"\nAgainst the best rival on each problem, robust is {in_words(found)}.")

    table("Against nsga2 on unseen problems", "Problems", "Better", "No different", "Worse")
    for preset, problems in UNSEEN.items():
        found = outcomes_between(autonsga.compare([preset, "nsga2"], problems, seed=SEED, quiet=True), 0, 1)
        row(preset, sum(map(len, found.values())), len(found[1]), *(", ".join(found[side]) or 0 for side in (0, -1)))
