"""`autonsga.explain`: which changes made the winner better than its rival."""

from collections.abc import Sequence
from itertools import accumulate, pairwise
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
NOTABLE, LARGEST_SWING = 0.05, 1.5
MOST_NAMED, MOST_SHOWN = 3, 10


class Explanation(NamedTuple):
    path: list[Step]
    importances: dict[str, float]
    runs: int  # of each step, on each problem
    indicator: str
    anytime: bool = False
    origin: str = "the default"  # where the path starts
    has_no_gain: bool = False  # on that, in the validation

    def shares(self) -> list[float]:
        """Each step's part of the whole gain. There are none if the gain is lost among larger swings.

        Only ground that is new counts, and none beyond the winner's cost, so the shares add up to 1.
        """
        costs = [step.cost for step in self.path]
        if not costs or not 0 < costs[0] - min(costs) <= LARGEST_SWING * (costs[0] - costs[-1]):
            return []
        reached = (max(cost, costs[-1]) for cost in accumulate(costs, min))
        return [(before - after) / (costs[0] - costs[-1]) for before, after in pairwise(reached)]

    def summary(self) -> str:
        if not self.path:
            return "No ablation was run. `autonsga explain` runs one."
        steps = sorted(zip(self.shares(), self.path[1:], strict=False), reverse=True)
        if not steps:
            return f"In the ablation's runs the winner gained too little on {self.origin} for a change to stand out."
        named = [
            f"{step.change.partition(' (')[0]} ({share:.0%} of the gain)"
            for share, step in steps[:MOST_NAMED]
            if share >= NOTABLE
        ]
        doubt = " The validation did not confirm that gain, so this may be chance." if self.has_no_gain else ""
        return f"What mattered most: {listed(named)}.{doubt}"

    def tables(self) -> dict[str, Table]:
        shares = {place: f"{share:.0%}" for place, share in enumerate(self.shares(), 1)}
        path = Table(
            f"From {self.origin} to the winner, by real runs",
            ["Change", "Mean cost", "Share of the gain"],
            [[step.change, f"{step.cost:.4g}", shares.get(place, "")] for place, step in enumerate(self.path)],
            f"Each row includes those above it. The cost is {cost_name(self.indicator, self.anytime)}, as a value to "
            f"minimise, over {self.runs} fresh seeds on each training problem. A share counts only how far a step "
            "gets below all the rows above it, and no further than the last row.",
        )
        importance = Table(
            "Importance of each parameter over its whole range (higher matters more)",
            ["Flag", "Share"],
            [[f"--{flag}", f"{share:.0%}"] for flag, share in self.importances.items() if share >= 0.005][:MOST_SHOWN],
            "From an additive model of the race's runs. A parameter can matter here although its default was right.",
            [("flag", "share"), *self.importances.items()],
        )
        return {name: table for name, table in {"ablation": path, "importance": importance}.items() if table.rows}


def cost_name(indicator: str, anytime: bool) -> str:
    title = INDICATORS[indicator].title
    title = title if title.isupper() else title[0].lower() + title[1:]
    return f"the mean over a run of the {title}" if anytime else f"the {title}"


def remembered(folder: Folder) -> Explanation | None:
    if (stored := folder.note(NOTE)) is None:
        return None
    fields = {name: stored[name] for name in Explanation._fields if name in stored}
    return Explanation(**fields)._replace(path=[Step(*step) for step in stored["path"]])


def remember(
    folder: Folder, job: Runs, explanation: Explanation, rivals: list[Configuration], seed: int, plugins: Sequence[str]
) -> None:
    """Store the explanation, and all that a later `explain` needs to make more runs."""
    problems = [[problem.address(), problem.identity()] for problem in job.problems]
    scales = [reference and scale_text(reference) for reference in job.references]
    stored = {"problems": problems, "scales": scales, "evaluations": job.budgets, "size": job.size, "seed": seed}
    folder.set_note(
        NOTE, stored | {"rivals": list(map(str, rivals)), "plugins": list(plugins), **explanation._asdict()}
    )


def explain(folder: str | Path, *, runs: int | None = None, **execution: Unpack[Execution]) -> Explanation:
    """The explanation of a finished tuning. With `runs`, the ablation is made anew with that many on each problem."""
    with Folder(folder, None) as opened:
        stored: dict[str, Any] = opened.note(NOTE)
        if (explanation := remembered(opened)) is None:
            raise UserError(f"{folder} holds no finished `autonsga tune`. Repeat that command to finish it.")
    if explanation.path and runs is None:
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
    job = Runs(
        problems, stored["evaluations"], stored["size"], stored["indicator"], scales, anytime=explanation.anytime
    )
    origin, winner = map(Configuration, stored["rivals"])
    with session(None, USUAL_CONFIGURATIONS * len(problems) * runs, execution | {"out": folder}) as runner:
        runner.progress.stage("Explaining")
        path = ablate(runner.map, job, explanation.origin, origin, winner, stored["seed"], runs)
    return explanation._replace(path=path, runs=runs)
