"""Our presets against jMetal's runs and the paper's tables: python benchmarks/reproduction.py RUNS TABLES FRONTS

RUNS is a CSV of algorithm,problem,hv from jMetal, scored against true fronts. TABLES is a CSV of
algorithm,problem,indicator,median,iqr from the paper. FRONTS is the folder of jMetal's reference fronts.
"""

import csv
import sys
from pathlib import Path

import numpy as np
from measuring import row, table
from scipy.stats import mannwhitneyu

import autonsga

PRESETS = ["nsga2", "nsga2-paper", "auto-nsga2", "auto-nsga2-b"]


def records(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def our_runs(presets, fronts=None):
    made = autonsga.compare(presets, ["WFG", "DTLZ"], reference_fronts=fronts, quiet=True)
    return made.problem_names, lambda preset, problem, name: made.values[name][
        presets.index(preset), made.problem_names.index(problem)
    ]


def against_jmetal(runs):
    (problems, ours), matches = our_runs(PRESETS), 0
    table("Preset", "Problem", "Our hypervolume", "jMetal's")
    for preset, problem in ((preset, problem) for preset in PRESETS for problem in problems):
        theirs = [float(run["hv"]) for run in runs if (run["algorithm"], run["problem"]) == (preset, problem)]
        own = ours(preset, problem, "hv")
        if (
            abs(np.median(own) - np.median(theirs)) <= 0.005 * np.median(theirs)
            or mannwhitneyu(own, theirs).pvalue >= 0.001
        ):
            matches += 1
        else:
            row(preset, problem, f"{np.median(own):.3f}", f"{np.median(theirs):.3f}")
    print(f"\n{matches} of {len(PRESETS) * len(problems)} pairs match.")


def against_the_paper(cells, fronts):
    (_, ours), matches = our_runs(sorted({cell["algorithm"] for cell in cells}), fronts), 0
    table("Preset", "Problem", "Indicator", "Ours", "The paper's", "Match")
    for cell in cells:
        where, published = (cell["algorithm"], cell["problem"], cell["indicator"]), float(cell["median"])
        low, median, high = np.percentile(ours(*where), [25, 50, 75])
        rounding = 0.005 * 10 ** np.floor(np.log10(published)) if published else 0
        matches += (match := abs(median - published) <= max(high - low, float(cell["iqr"])) + rounding)
        if not match or cell["indicator"] == "hv":
            row(*where, f"{median:.3g}", published, match)
    print(f"\n{matches} of {len(cells)} cells match.")


if __name__ == "__main__":
    against_jmetal(records(sys.argv[1]))
    against_the_paper(records(sys.argv[2]), sys.argv[3])
