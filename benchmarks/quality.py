"""How good `auto` is, on seeds that no tuning saw: python benchmarks/quality.py [SECTION ...]"""

import csv
import os
import resource
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product
from multiprocessing import get_context
from pathlib import Path

import moocore
import numpy as np
import peers
from measuring import row, table
from presets import CEILINGS, CONCAVE, SEED

import autonsga
from autonsga.indicators.volume import volume
from autonsga.problems.names import resolve, resolve_one
from autonsga.study.summaries import outcomes_between

TARGETS = np.concatenate([10 ** np.linspace(0, -5, 51), [0], -(10 ** np.linspace(-5, -4, 6))])
# HMO-CMA-ES's published shares after 20, 100, 1,000 and 10,000 evaluations for each variable (numbbo/ppdata-archive).
PUBLISHED = {5: (0.179, 0.258, 0.382, 0.504), 10: (0.184, 0.256, 0.372, 0.499), 20: (0.18, 0.25, 0.367, 0.509)}
EACH_VARIABLE = (20, 100, 1000, 10_000)
LINES = Path(__file__).with_name("scales.csv").read_text().splitlines()[2:]
SCALES = {record["problem"]: record for record in csv.DictReader(LINES)}
warnings.simplefilter("ignore")


@cache
def workers():
    return ProcessPoolExecutor(len(os.sched_getaffinity(0)))


def each(function, *values):
    """The function on every combination of the values, as an array with an axis for each."""
    found = list(workers().map(function, *zip(*product(*values), strict=True)))
    return np.reshape(found, [*map(len, values), *np.shape(found[0])])


def coco_share(configuration, variables, evaluations, function, instance):
    from autonsga.scenarios import coco

    problem, scale = coco.problem(function, variables, instance), coco.scale(function, variables, instance)
    chosen = autonsga.Configuration(configuration).changed({"populationSize": 100_000})  # all that it evaluated
    front = autonsga.run(problem, chosen, seed=SEED + 10 * function + instance, evaluations=evaluations).objectives
    unit = (front - scale["ideal"]) / np.subtract(scale["nadir"], scale["ideal"])
    value = moocore.hypervolume(unit, ref=1) or -np.linalg.norm(np.maximum(unit - 1, 0), axis=1).min()
    return np.mean(scale["hypervolume"] - value <= TARGETS)


def coco(sizes=(10, 5, 20)):
    table("COCO's share, instances 4 and 5", *(f"{count:,} n" for count in EACH_VARIABLE))
    for size in sizes:
        shares = each(coco_share, ["auto"], [size], [count * size for count in EACH_VARIABLE], range(1, 56), (4, 5))
        row(f"`auto`, n = {size}", *(f"{share:.3f}" for share in shares[0, 0].mean(axis=(1, 2))))
        row(f"HMO-CMA-ES, n = {size}", *PUBLISHED[size])


def by_tpe(problem, evaluations, seed):
    import optuna

    def objectives(trial):
        bounds = enumerate(zip(problem.lower, problem.upper, strict=True))
        return problem.evaluate([trial.suggest_float(f"x{place}", *pair) for place, pair in bounds])[0].tolist()

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=seed % 2**32)
    study = optuna.create_study(directions=["minimize"] * problem.objective_count, sampler=sampler)
    study.optimize(objectives, n_trials=evaluations)
    return np.array([trial.values for trial in study.trials])


def by_pymoo(problem, evaluations, seed):
    from pymoo.core.problem import Problem

    class Wrapped(Problem):
        def _evaluate(self, points, out):
            out["F"], out["G"] = problem.measure(np.ascontiguousarray(points))

    sizes = {"n_var": len(problem.lower), "n_obj": problem.objective_count, "n_ieq_constr": problem.constraint_count}
    front = peers.pymoo_run(Wrapped(xl=problem.lower, xu=problem.upper, **sizes), 100, evaluations)(seed % 2**32).F
    return np.empty((0, problem.objective_count)) if front is None else front


PEERS = {"Optuna's TPE": by_tpe, "pymoo's NSGA-II": by_pymoo}


def front_of(optimiser, problem, evaluations, seed):
    if optimiser in PEERS:
        return PEERS[optimiser](problem, evaluations, SEED + seed)
    return autonsga.run(problem, optimiser, seed=SEED + seed, evaluations=evaluations).objectives


def gap(optimiser, evaluations, name, seed):
    """The gap, and the hypervolume as Evolver measures it."""
    front = front_of(optimiser, resolve_one(f"{name}:n=10" if name.startswith("MW") else name), evaluations, seed)
    ideal, nadir = (np.array(SCALES[name][corner].split(), float) for corner in ("ideal", "nadir"))
    unit = (front - ideal) / (nadir - ideal)
    return (1 - volume(unit, 1.1) / float(SCALES[name]["hv"]), volume(unit, 1.0)) if len(unit) else (1, 0)


def mean_gap(optimiser, evaluations, family, seeds):
    names = [name for name in SCALES if name.startswith(family)]
    return f"{each(gap, [optimiser], [evaluations], names, range(seeds))[..., 0].mean():.4f}"


def engineering():
    budgets = (200, 1000, 10_000)
    table("Mean gap on RE", *(f"{count:,}" for count in budgets))
    for optimiser, seeds in {"auto": 15, "robust": 15, "nsga2": 15, "pymoo's NSGA-II": 3}.items():
        row(optimiser, *(mean_gap(optimiser, count, "RE", seeds) for count in budgets))
    row("Optuna's TPE", mean_gap("Optuna's TPE", 200, "RE", 2), "", "")
    names = [name for name in SCALES if SCALES[name]["evolver"]]
    medians = np.median(each(gap, ["auto"], [10_000], names, range(15))[0, 0, ..., 1], axis=1)
    table("Median hypervolume at 10,000", *names)
    row("auto", *(f"{median:.3f}" for median in medians))
    row("Evolver", *(SCALES[name]["evolver"] for name in names))


def picture():
    """Saves savings.png, which the README shows."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(6, 3.2), layout="constrained")
    axes, budgets = figure.subplots(), [25, 50, 100, 200, 500, 1000, 3000, 10_000]
    lines = {"auto": (budgets, 5), "Optuna's TPE": (budgets[:4], 2), "pymoo's NSGA-II": (budgets[2:], 2)}
    for optimiser, (counts, seeds) in lines.items():
        gaps = [float(mean_gap(optimiser, count, "RE", seeds)) for count in counts]
        axes.loglog(counts, gaps, "o-", label="autonsga" if optimiser == "auto" else optimiser)
    axes.set(xlabel="Evaluations", ylabel="Hypervolume missing", title="Mean over 11 engineering problems (RE)")
    axes.legend(frameon=False)
    axes.grid(alpha=0.3)
    figure.savefig("savings.png", dpi=130)


def constrained():
    table("Mean gap at 100,000", "LIRCMOP", "MW")
    for optimiser in ("auto", "robust", "nsga2"):
        row(optimiser, *(mean_gap(optimiser, 100_000, family, 10) for family in ("LIRCMOP", "MW")))


def paper():
    compared = autonsga.compare(["auto", "robust"], ["WFG", "DTLZ"], seed=SEED, quiet=True)
    ceilings = [CEILINGS.get(name, CONCAVE) for name in compared.problem_names]
    table("The paper's 16 problems", "Loss", "Where it loses more than 0.005")
    for name, losses in zip(compared.algorithms, 1 - np.median(compared.values["hv"], axis=2) / ceilings, strict=True):
        named = zip(compared.problem_names, losses, strict=True)
        row(name, f"{losses.mean():.4f}", ", ".join(f"{problem} {loss:.3f}" for problem, loss in named if loss > 0.005))


def contest(title, rival, problems, evaluations, runs=10):
    compared = autonsga.compare(["auto", rival], problems, evaluations=evaluations, runs=runs, seed=SEED, quiet=True)
    found, means = outcomes_between(compared, 0, 1), np.median(compared.values["hv"], axis=2).mean(axis=1)
    worse = ", ".join(name.partition(":")[0] for name in found[-1]) or 0
    row(title, f"{evaluations:,}", rival, len(found[1]), len(found[0]), worse, *(f"{mean:.3f}" for mean in means))


CONTESTS = ("Evaluations", "Rival", "Better", "No different", "Worse", "Mean hypervolume", "The rival's")


def many():
    table("Problems", *CONTESTS)
    for objectives in (5, 10):
        names = [
            f"{name}:m={objectives}"
            for name in ["DTLZ1", "DTLZ2", "DTLZ3", "DTLZ4", "DTLZ7", "WFG1", "WFG2", "WFG4", "WFG6", "WFG9"]
        ]
        contest(f"DTLZ and WFG in {objectives} objectives", "robust-many", names, 25_000)


def aside():
    """Families and sizes that no scenario holds, and that were not looked at while `auto` was made."""
    from pymoo.problems import get_problem

    named = ["bnh", "osy", "tnk", "srn", "truss2d", "kursawe", "ctp2", "ctp4", "ctp6", "ctp7", "ctp8"]
    theirs = [*map(get_problem, named), *(get_problem(f"dascmop{number}", 5) for number in range(1, 7))]
    table("Problems kept aside", *CONTESTS)
    for evaluations in (300, 2000, 25_000):
        contest("UF", "robust", resolve("UF"), evaluations)
        contest("17 of pymoo's", "robust", theirs, evaluations)
    contest("WFG in 60 variables", "robust", "WFG:k=12,l=48", 25_000)
    contest("ZDT in 2,000 variables", "robust", "ZDT:n=2000", 25_000, runs=6)
    shares = each(coco_share, ["auto"], [3], [count * 3 for count in EACH_VARIABLE], range(1, 56), (4,))
    print(f"\nCOCO's share in 3 variables: {', '.join(f'{one:.3f}' for one in shares[0, 0].mean(axis=(1, 2)))}")


def cpu_seconds(optimiser, name, evaluations):
    front_of(optimiser, resolve_one(name), 20 if optimiser in PEERS else evaluations, 0)
    started = time.process_time()
    front_of(optimiser, resolve_one(name), evaluations, 1)
    return time.process_time() - started


def peak_megabytes(name):
    autonsga.run(name, evaluations=10**6)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def cost():
    table("Problem", "Evaluations", "auto (microseconds each)", "Peer", "Its time over auto's")
    cases = [(name, count, "Optuna's TPE") for name, count in (("RE21", 200), ("RE37", 200), ("ZDT1:n=10", 500))]
    cases += [
        (name, 25_000, "pymoo's NSGA-II") for name in ("ZDT1", "WFG4", "DTLZ2:m=3", "MW7", "DTLZ2:m=5", "DTLZ2:m=10")
    ]
    for name, count, peer in cases:
        ours, theirs = (cpu_seconds(optimiser, name, count) for optimiser in ("auto", peer))
        row(name, f"{count:,}", f"{ours / count * 1e6:.0f}", peer, f"{theirs / ours:.1f}x")
    with ProcessPoolExecutor(2, get_context("spawn"), max_tasks_per_child=1) as fresh:
        names = ("ZDT1", "DTLZ2:m=15")
        for name, peak in zip(names, fresh.map(peak_megabytes, names), strict=True):
            print(f"\nA million evaluations of {name}: {peak:.0f} MB")


SECTIONS = {one.__name__: one for one in (coco, engineering, picture, constrained, paper, many, aside, cost)}

if __name__ == "__main__":
    for name in sys.argv[1:] or SECTIONS:
        SECTIONS[name]()
