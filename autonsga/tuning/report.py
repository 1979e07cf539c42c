"""A tuning's report: the validation, the winner, why it won, and the search."""

from collections.abc import Sequence
from itertools import accumulate

from autonsga.algorithms.configuration import Configuration
from autonsga.batch.runner import Runner
from autonsga.common.system import cores
from autonsga.files.table import BEST, TIED, Cell, Table, table_files
from autonsga.study.figures import draw_all, sheets
from autonsga.study.plots import REFERENCE_COLOUR, Picture, colour
from autonsga.study.report import Block, Section, comparison_sections, figure_files, render, seed_range
from autonsga.study.summaries import all_tables
from autonsga.tuning.explaining import Explanation
from autonsga.tuning.record import Record
from autonsga.tuning.result import Tuning
from autonsga.tuning.setup import Setup

MOST_DOTS = 1500


def write_report(
    runner: Runner,
    tuning: Tuning,
    record: Record,
    explanation: Explanation,
    own: Sequence[Section],
    command: str,
) -> None:
    """The tuner's `own` sections follow the winner."""
    setup, folder = tuning.setup, runner.folder
    sections = [
        Section("The winner", "", [Block(tables=[_beside_rivals(tuning.winner, setup)])]),
        *own,
        Section("What mattered", explanation.summary(), [Block(tables=list(explanation.tables().values()))]),
        _search_section(record),
    ]
    facts = {"Command": command, **setup.facts, "Tuner": f"{setup.tuner.title}, seed {setup.seed}"}
    facts |= {"Cost": str(tuning.spent), "Flags in best.txt": str(tuning.best)}
    if tuning.judged:
        comparison = tuning.judged.comparison
        tables = all_tables(comparison)
        drawn = draw_all(sheets(comparison, attainment=False), min(runner.workers, cores()))
        numbers, pictures = comparison_sections(comparison, tables, drawn)
        # With many problems, the pictures would push everything else far down the page.
        first, last = (pictures, numbers) if len(comparison.problems) <= 3 else (numbers, pictures)
        sections = [first, *sections, last]
        if setup.anytime:
            tables["anytime"] = tuning.judged.table()
            text = "The verdict rests on this table. All the others judge only the last front of each run."
            sections.insert(0, Section("Over the whole run", text, [Block(tables=[tables["anytime"]])]))
        facts["Validation seeds"] = seed_range(comparison.seeds)
        folder.write(table_files(tables, "validation/tables/"))
    folder.write({**figure_files(sections), "report.html": render("autonsga tuning", tuning.verdict, sections, facts)})


def _beside_rivals(winner: Configuration, setup: Setup) -> Table:
    situation = setup.problems[0].situation(setup.budgets[0])
    shown = {"tuned": winner} | {name: rival.for_run(situation) for name, rival in setup.rivals.items()}
    ours, *theirs = (one.active() for one in shown.values())
    rows = []
    for flag in dict.fromkeys(flag for one in shown.values() for flag in one):
        mark = BEST if flag in ours and ours[flag] != theirs[0].get(flag) else ""
        others = (Cell(str(values.get(flag, TIED))) for values in theirs)
        rows.append([Cell(f"--{flag}"), Cell(str(ours.get(flag, TIED)), mark), *others])
    note = "Bold marks what the tuning changed."
    if any(rival.is_auto for rival in setup.rivals.values()):
        note += f" auto's flags are those for {setup.problems[0].name}."
    return Table("The winner beside its rivals", ["Flag", *shown], rows, note)


def _search_section(record: Record) -> Section:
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
        "The last elites, as the tuner ranked them",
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
        f"The tuner tried {len(numbers):,} configurations in {len(record.entries):,} runs. "
        "A run's percentile is its place among all the race's runs on the same problem."
    )
    if stopped := sum(entry.stopped for entry in record.entries):
        text += f" {stopped:,} runs were stopped early, and their costs are estimates."
    blocks = [Block(pictures=[picture], legend=legend), Block("The elites", [elites], folded=True)]
    return Section("The race", text, blocks)
