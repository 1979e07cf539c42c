"""A run's report.html: one file that needs nothing else, made from the other files of the run's folder."""

import json
import shlex
from pathlib import Path
from typing import Any

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from autonsga import __version__
from autonsga.files.csv_text import as_typed
from autonsga.solving.report import obstacles
from autonsga.solving.report.calls import Calls
from autonsga.solving.report.convergence import percent, progress
from autonsga.solving.report.designs import Front

HERE = Path(__file__).parent
SCRIPTS = ("drawing.js", "selection.js", "scatter.js", "parallel.js", "table.js", "page.js")
MOST_REASONS, MOST_ROWS = 8, 200


def run_report(folder: Path) -> str:
    run = json.loads((folder / "run.json").read_text(encoding="utf-8"))
    signs = np.where(run["maximize"], -1.0, 1.0)
    tolerance_of = dict(zip(run["equalities"], run["tolerances"], strict=True))
    tolerances = np.array([tolerance_of.get(name, np.nan) for name in run["constraints"]])
    calls = Calls(folder / "evaluations.csv", len(signs), len(run["variables"]), tolerances, len(run["extras"]))
    front = Front(folder / "front.csv", signs, len(run["variables"]), len(run["constraints"]))
    trend = progress(calls, signs)
    data: dict[str, Any] = {
        "front": front.for_page(calls) if len(front) else None,
        "progress": trend and trend._asdict(),
        "folder": shlex.quote(str(folder)),
    }
    environment = Environment(
        loader=FileSystemLoader(HERE), autoescape=True, trim_blocks=True, undefined=StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"percent": percent, "count": "{:,}".format, "duration": _duration}
    return environment.get_template("page.jinja").render(
        run=run,
        calls=calls,
        designs=len(front),
        has_all_columns=not data["front"] or len(data["front"]["columns"]) == len(front.header),
        progress=trend,
        constraints=obstacles.constraints(run["constraints"], calls, front.constraints),
        reasons=calls.reasons.most_common(MOST_REASONS),
        suspects=obstacles.suspects(run["variables"], calls),
        nearest=[] if len(front) else _nearest(run, calls),
        most_rows=MOST_ROWS,
        data=data,
        version=__version__,
        style=Markup((HERE / "page.css").read_text(encoding="utf-8")),
        script=Markup("\n".join((HERE / name).read_text(encoding="utf-8") for name in SCRIPTS)),
    )


def _nearest(run: dict[str, Any], calls: Calls) -> list[tuple[str, str]]:
    """The design that came nearest to meeting the constraints."""
    if not (run["constraints"] and calls.nearest):
        return []
    names = ["call", *run["objectives"], *run["variables"], *run["constraints"]]
    return list(zip(names, map(as_typed, calls.nearest), strict=False))


def _duration(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("h", 3600), ("min", 60), ("s", 1)):
        if seconds >= 2 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1000:.0f} ms"
