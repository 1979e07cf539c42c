"""The parts of a tuning's report that show the race and explain its winner."""

from itertools import accumulate

from autonsga.files.table import Table
from autonsga.study.plots import REFERENCE_COLOUR, Picture, colour
from autonsga.study.report import Block, Section
from autonsga.tuning.explaining import Explanation
from autonsga.tuning.record import Record

MOST_DOTS = 1500


def race_sections(record: Record, explanation: Explanation) -> list[Section]:
    numbers = list(record.rows_of)
    leaders = [elites[0] for elites in record.elites]
    picture = Picture("The race's progress", (5.2, 3.0))
    with picture.axes() as axes:
        shown = numbers[:: 1 + len(numbers) // MOST_DOTS]
        entered = [record.rows_of[number][0] for number in shown]
        axes.plot(entered, list(map(record.standing, shown)), ".", color=REFERENCE_COLOUR, ms=3)
        # Each leader counts from when it entered, and the last one to the end.
        entered = [*accumulate((record.rows_of[number][0] for number in leaders), max), len(record.entries)]
        axes.step(entered, [*map(record.standing, [*leaders, leaders[-1]])], where="post", color=colour(0))
        axes.set(xlabel="runs", ylabel="mean percentile (lower is better)")
    elites = Table(
        "The last elites, as irace ranked them",
        ["Rank", "ID", "Runs", "Mean cost", "Flags"],
        [
            [str(rank), str(number), str(runs), f"{cost:.4g}", flags]
            for rank, number, runs, cost, flags in record.elite_rows()
        ],
        "A lower cost is better. Elites may have run on different problems, so their means need not be in order.",
    )
    legend = [
        ("the best after each iteration", colour(0)),
        ("other configurations, where they entered", REFERENCE_COLOUR),
    ]
    text = (
        f"irace tried {len(numbers):,} configurations in {len(record.entries):,} runs. "
        "A run's percentile is its place among all the race's runs on the same problem."
    )
    return [
        Section("What mattered", explanation.summary(), [Block(tables=list(explanation.tables().values()))]),
        Section(
            "The race", text, [Block(pictures=[picture], legend=legend), Block("The elites", [elites], folded=True)]
        ),
    ]
