"""usage: autonsga-target-runner CONFIG_ID INSTANCE_ID SEED INSTANCE [BOUND] [--flag value ...]

irace's target runner: it makes one run, and prints its relative hypervolume and nothing else.
INSTANCE is any problem that `autonsga run` takes, or one of jMetal's class names.

  --evaluations N         the run's budget (25000)
  --indicator NAME        another cost; hv is printed negated, because irace minimises
  --anytime yes           the mean cost over the run, in place of that at its end
  --print-time yes        the run's seconds after the cost, for irace's maxTime
  --reference-front FILE  in place of the true front
  --scale FILE            a scale that `autonsga scenario` stored, in place of a front
  --points N              thin a larger result to this many points
  --directory DIR         the working directory for your function
  --config C              auto, a preset or a file, which the flags change (nsga2)
  --plugin FILE.py        a file that declares components

`autonsga list components` shows the algorithm's flags. jMetal's --problemName, --referenceFront,
--referenceFrontFileName, --randomGeneratorSeed and --maximumNumberOfEvaluations work too.

autonsga-target-runner --serve WORKERS

reads the arguments of one run from each line of its input. At each empty line it makes the runs
so far, on all cores if WORKERS is 0, and prints the cost and the time of each.
"""

import os
import sys

from autonsga.common.errors import ObjectiveError, UserError
from autonsga.common.starting import lasting_imports


def main() -> None:
    if sys.argv[1:] in (["--help"], ["-h"]):
        print(__doc__)
        return
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would cost more than the run
    # irace reads both streams, and takes anything but the cost for a failure. So nothing else may reach them.
    output, errors, nowhere = os.fdopen(os.dup(1), "w"), os.dup(2), os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 1)
    os.dup2(nowhere, 2)
    try:
        with lasting_imports():
            from autonsga.irace import experiments

        match sys.argv[1:]:
            case ["--serve", workers] if workers.isdecimal():
                requests = os.fdopen(os.dup(0))
                os.dup2(nowhere, 0)  # or a simulation could read them
                experiments.serve(requests, output, int(workers) or None)
            case words:
                print(experiments.run_one(words), file=output, flush=True)
    except (UserError, ObjectiveError, OSError) as error:
        os.write(errors, f"Error: {error}\n".encode())
        sys.exit(1)
    except Exception:
        os.dup2(errors, 2)
        raise
