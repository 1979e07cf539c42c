"""`autonsga.explain`: which changes made the winner better than the default."""

from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Unpack

from autonsga.algorithms.configuration import Configuration
from autonsga.batch.folder import Folder
from autonsga.batch.runs import Runs
from autonsga.batch.session import Execution, session
from autonsga.common import limits
from autonsga.common.errors import UserError
from autonsga.common.naming import listed
from autonsga.files.table import Table
from autonsga.files.usercode import load_plugins
from autonsga.indicators import INDICATORS
from autonsga.indicators.references import parse_scale, scale_text
from autonsga.problems.names import resolve
from autonsga.tuning.ablation import USUAL_CONFIGURATIONS, Step, ablate

NOTE = "explanation"
DEFAULT_RUNS = 10
NOTABLE, LARGEST_SHARE = 0.05, 1.25
MOST_NAMED, MOST_SHOWN = 3, 10


class Explanation(NamedTuple):
    path: list[Step]
    importances: dict[str, float]
    runs: int  # of each step, on each problem
    indicator: str

    def shares(self) -> list[float]:
        """Each step's part of the whole gain. There are none if the gain is lost among larger swings."""
        gains = [before.cost - after.cost for before, after in pairwise(self.path)]
        whole = sum(gains)
        return [gain / whole for gain in gains] if whole > 0 and max(gains) <= LARGEST_SHARE * whole else []

    def summary(self) -> str:
        if not self.path:
            return "No ablation was run. `autonsga explain` runs one."
        steps = sorted(zip(self.shares(), self.path[1:], strict=False), reverse=True)
        if not steps:
            return "In the ablation's runs the winner gained little or nothing on the default, so no change stands out."
        named = [
            f"{step.change.partition(' (')[0]} ({share:.0%} of the gain)"
            for share, step in steps[:MOST_NAMED]
            if share >= NOTABLE
        ]
        return f"What mattered most: {listed(named)}."

    def tables(self) -> dict[str, Table]:
        shares = ["", *(f"{share:.0%}" for share in self.shares()), *[""] * len(self.path)]
        path = Table(
            "From the default to the winner, by real runs",
            ["Change", "Mean cost", "Share of the gain"],
            [[step.change, f"{step.cost:.4g}", share] for step, share in zip(self.path, shares, strict=False)],
            f"Each row includes those above it. The cost is {INDICATORS[self.indicator].title.lower()}, as a value to "
            f"minimise, over {self.runs} fresh seeds on each training problem.",
        )
        importance = Table(
            "Importance of each parameter over its whole range (higher matters more)",
            ["Flag", "Share"],
            [[f"--{flag}", f"{share:.0%}"] for flag, share in self.importances.items() if share >= 0.005][:MOST_SHOWN],
            "From an additive model of the race's runs. A parameter can matter here although its default was right.",
            [("flag", "share"), *self.importances.items()],
        )
        return {name: table for name, table in {"ablation": path, "importance": importance}.items() if table.rows}


def remember(
    folder: Folder, job: Runs, explanation: Explanation, rivals: list[Configuration], seed: int, plugins: list[str]
) -> None:
    """Store the explanation, and all that a later `explain` needs to make more runs."""
    problems = [[problem.address(), problem.identity()] for problem in job.problems]
    scales = [reference and scale_text(reference) for reference in job.references]
    stored = {"problems": problems, "scales": scales, "evaluations": job.evaluations, "size": job.size, "seed": seed}
    folder.set_note(NOTE, stored | {"rivals": list(map(str, rivals)), "plugins": plugins, **explanation._asdict()})


def explain(folder: str | Path, *, runs: int | None = None, **execution: Unpack[Execution]) -> Explanation:
    """The explanation of a finished tuning. With `runs`, the ablation is made anew with that many on each problem."""
    with Folder(folder, None) as opened:
        stored: dict[str, Any] = opened.note(NOTE)
        if stored is None:
            raise UserError(f"{folder} holds no finished `autonsga tune`. Repeat that command to finish it.")
    path = [Step(*step) for step in stored["path"]]
    explanation = Explanation(path, stored["importances"], stored["runs"], stored["indicator"])
    if path and runs is None:
        return explanation
    runs = limits.whole("runs", DEFAULT_RUNS if runs is None else runs, 1, 10_000)
    addresses, identities = zip(*stored["problems"], strict=True)
    if None in addresses:
        raise UserError("this tuning's problem lived in another Python session. Tune again with ablation_runs=N.")
    load_plugins(stored["plugins"])
    problems = resolve(addresses)
    if tuple(problem.identity() for problem in problems) != identities:
        raise UserError(f"a problem has changed since the tuning in {folder}. Restore it, or tune again.")
    scales = [text and parse_scale(text) for text in stored["scales"]]
    job = Runs(problems, stored["evaluations"], stored["size"], stored["indicator"], scales)
    default, winner = map(Configuration, stored["rivals"])
    with session(None, USUAL_CONFIGURATIONS * len(problems) * runs, execution | {"out": folder}) as runner:
        return explanation._replace(
            path=ablate(runner, job, len(problems), default, winner, stored["seed"], runs), runs=runs
        )
