"""The best front that a tuning came across, which for a single problem may be all that its user needs."""

import numpy as np

from autonsga.common.naming import distinct, file_name
from autonsga.components.subset import thinned
from autonsga.files.fronts import front_files
from autonsga.indicators.references import pooled
from autonsga.native.kernel import Matrix
from autonsga.study.plots import front_file
from autonsga.tuning.ledger import Ledger
from autonsga.tuning.setup import Setup

MOST_POINTS = 1000


def keep_best_fronts(setup: Setup, ledger: Ledger) -> dict[str, tuple[Matrix, Matrix]]:
    """Pool the runs that kept their fronts, for a single problem or for each that has no reference front."""
    folder, names, fronts = ledger.runner.folder, distinct(problem.name for problem in setup.problems), {}
    places = [place for place, known in enumerate(setup.references) if known is None or len(names) == 1]
    places = [place for place in places if ledger.has_fronts(place)]
    for place in places:
        problem, width = setup.problems[place], setup.problems[place].objective_count
        front = thinned(pooled(ledger.fronts(place), width), width, MOST_POINTS)
        front = front[np.argsort(front[:, 0] * problem.signs[0], kind="stable")]
        objectives, variables = fronts[names[place]] = front[:, :width] * problem.signs, front[:, width:]
        if folder.keeps_results:
            stem = "front" if len(places) == 1 else f"front-{distinct(map(file_name, names))[place]}"
            folder.write(front_files(f"{stem}.csv", problem, objectives, variables))
            folder.write({f"{stem}.png": front_file(problem, objectives, None)})
    return fronts
