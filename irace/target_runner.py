"""usage: autonsga-target-runner CONFIG_ID INSTANCE_ID SEED INSTANCE [BOUND] [--flag value ...]

irace's target runner: it makes one run, and prints its relative hypervolume and nothing else.
INSTANCE is a problem such as WFG4, DTLZ2:n=12,m=3, file.py:name, or one of jMetal's class names.

  --evaluations N         the run's budget (25000)
  --indicator NAME        another cost; hv is printed negated, because irace minimises
  --reference-front FILE  in place of the true front
  --scale FILE            a scale that `autonsga scenario` stored, in place of a front
  --points N              thin a larger result to this many points
  --directory DIR         the working directory for your function
  --config C              a preset or file that the flags change
  --plugin FILE.py        a file that declares components

`autonsga list components` shows the algorithm's flags. jMetal's --problemName, --referenceFront,
--referenceFrontFileName, --randomGeneratorSeed and --maximumNumberOfEvaluations work too.
"""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from autonsga.common import limits
from autonsga.common.errors import ObjectiveError, UserError

if TYPE_CHECKING:
    from autonsga.indicators import Reference
    from autonsga.problems.base import BaseProblem

OWN: tuple[str, ...] = (
    "--evaluations",
    "--indicator",
    "--reference-front",
    "--scale",
    "--config",
    "--plugin",
    "--problem",
    "--seed",
)
OWN += ("--points", "--directory")
JMETAL = {
    "--problemname": "--problem",
    "--referencefront": "--reference-front",
    "--referencefrontfilename": "--reference-front",
    "--randomgeneratorseed": "--seed",
    "--maximumnumberofevaluations": "--evaluations",
}
JMETAL_FRONTS = Path("resources", "referenceFrontsCSV")


def _number(what: str, text: str, least: int, most: int) -> int:
    return limits.whole(what, int(text) if text.isascii() and text.isdigit() else text, least, most)


def cost_of(arguments: Sequence[str]) -> float:
    from autonsga.algorithms.configuration import DEFAULT, Configuration, pairs
    from autonsga.components.subset import thinned
    from autonsga.indicators import cost, indicator_named
    from autonsga.problems.names import USER_FILE, resolve_one

    first_flag = next((place for place, word in enumerate(arguments) if word.startswith("--")), len(arguments))
    options, flags = dict(zip(("--seed", "--problem"), arguments[2:first_flag], strict=False)), {}
    for flag, value in pairs(arguments[first_flag:]):
        option = JMETAL.get(flag.lower(), flag)
        if option == "--plugin":
            from autonsga.files.usercode import load_plugins

            load_plugins([unquote(value)])
        elif option in OWN:
            options[option] = value
        else:
            flags[flag] = value
    if first_flag > 5 or not {"--seed", "--problem"} <= options.keys():
        raise UserError("expected CONFIG_ID INSTANCE_ID SEED INSTANCE [BOUND], then flags. See --help.")

    # irace pastes instances into a shell, so `autonsga scenario` percent-encodes paths. It also prefixes a folder.
    if "--directory" in options:
        options |= {key: os.path.abspath(options[key]) for key in ("--scale", "--reference-front") if key in options}
        os.chdir(unquote(options["--directory"]))
    name = options["--problem"]
    problem = resolve_one(unquote(name) if USER_FILE.fullmatch(name) else name.rpartition("/")[2])
    evaluations = _number("--evaluations", options.get("--evaluations", "25000"), 1, limits.EVALUATIONS)
    indicator = indicator_named(options.get("--indicator", "relative_hv"))
    configuration = Configuration(options.get("--config", DEFAULT)).changed(flags, OWN)
    seed = _number("the seed", options["--seed"], 0, limits.SEED)
    reference = _reference(problem, options, evaluations)
    result = configuration.algorithm().run(problem, seed=seed, evaluations=evaluations)
    points = _number("--points", options.get("--points", str(limits.POPULATION)), 1, limits.POPULATION)
    measured = reference.measure(
        thinned(result.objectives * problem.signs, problem.objective_count, points), [indicator]
    )
    return cost(indicator, measured[indicator], result.least_violation)


def _reference(problem: "BaseProblem", options: dict[str, str], evaluations: int) -> "Reference":
    from autonsga.indicators import references
    from autonsga.problems.base import Benchmark

    if "--scale" in options:
        return references.read_scale(options["--scale"])
    if "--reference-front" in options:
        path = Path(options["--reference-front"])
        return references.from_file(
            JMETAL_FRONTS / path if not path.exists() and (JMETAL_FRONTS / path).exists() else path, problem
        )
    if reference := references.true_reference(problem):
        return reference
    if isinstance(problem, Benchmark):
        raise UserError(f"{references.no_reference(problem)}. Give one with --reference-front FILE.")
    from autonsga.batch.pilot import cached_scale

    return cached_scale(problem, evaluations)


def main() -> None:
    if sys.argv[1:] in (["--help"], ["-h"]):
        print(__doc__)
        return
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would cost more than the run
    # irace reads both streams, and takes anything but the cost for a failure. So nothing else may reach them.
    output, errors, nowhere = os.dup(1), os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    try:
        os.write(output, f"{float(cost_of(sys.argv[1:]))!r}\n".encode())
    except (UserError, ObjectiveError, OSError) as error:
        os.write(errors, f"Error: {error}\n".encode())
        sys.exit(1)
    except Exception:
        os.dup2(errors, 2)
        raise
