"""report.html: one file that needs nothing else."""

import platform
import re
from base64 import b64encode
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, FileSystemLoader
from markupsafe import Markup, escape

from autonsga import __version__
from autonsga.common.naming import distinct, file_name
from autonsga.files.table import Table
from autonsga.indicators import INDICATORS
from autonsga.study.comparison import TRACED_SEEDS, Comparison
from autonsga.study.figures import draw_all, sheets
from autonsga.study.plots import PAPER_FORMS, Picture, draw_critical_difference
from autonsga.study.statistics import critical_difference, friedman

ATTAINMENT_TEXT = (
    "A run attains a point if it found one at least as good. Half of the runs attain a median surface, and its band "
    "spans a quarter to three quarters of them. The differences show where more runs of one attain a point."
)
RANKS_TEXT = (
    "Mean ranks over the problems, the best on the left. The verdict is about these problems. This diagram asks more: "
    "whether the order would hold on others of their kind. A bar joins those for which Nemenyi's test at 5% does not "
    "show that, as is usual with few problems."
)


class Block(NamedTuple):
    """Part of a section. A `folded` one shows only its title until it is opened."""

    title: str = ""
    tables: Sequence[Table] = ()
    pictures: Sequence[Picture] = ()
    legend: Sequence[tuple[str, str]] = ()  # names and colours
    folded: bool = False


class Section(NamedTuple):
    title: str
    text: str
    blocks: Sequence[Block]


def render(title: str, verdict: Sequence[str], sections: Sequence[Section], facts: Mapping[str, str]) -> str:
    """`verdict` starts with its headline. `facts` tell how to repeat the work, and the versions are added to them."""
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "numpy", "moocore", "scipy"))
    versions = f"autonsga {__version__}, Python {platform.python_version()}, {libraries}"
    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True)
    environment.filters["base64"] = lambda content: b64encode(content).decode()
    # A line must not break inside a flag.
    environment.filters["flags"] = lambda text: Markup(re.sub(r"--\w+", r"<code>\g<0></code>", str(escape(text))))
    page = environment.get_template("report.jinja")
    return page.render(title=title, verdict=verdict, sections=sections, facts={**facts, "Versions": versions})


def figure_files(sections: Sequence[Section], prefix: str = "figures/") -> dict[str, bytes]:
    """Each picture of a report as PDF and SVG, named after its title."""
    pictures = [picture for section in sections for block in section.blocks for picture in block.pictures]
    names = distinct(file_name(picture.description.replace(": ", "-").replace(" ", "-"), 150) for picture in pictures)
    return {
        f"{prefix}{name}.{form}": picture.saved(form)
        for name, picture in zip(names, pictures, strict=True)
        for form in PAPER_FORMS
    }


def seed_range(seeds: Sequence[int]) -> str:
    return f"{seeds[0]} to {seeds[-1]}"


def comparison_sections(
    comparison: Comparison, tables: Mapping[str, Table], pictures: Sequence[Sequence[Picture]] = ()
) -> list[Section]:
    """The tables, and the pictures of each problem: by default, those without attainment surfaces."""
    pictures = pictures or [sheet.pictures() for sheet in sheets(comparison, attainment=False)]
    blocks = [Block(name, pictures=own) for name, own in zip(comparison.problem_names, pictures, strict=True)]
    text = "Indicators are computed after scaling each objective by the reference front's range."
    if comparison.configurations:
        text += f" Convergence is the median of the first {min(TRACED_SEEDS, len(comparison.seeds))} runs."
    shown = comparison.shown_indicator
    main = Block(tables=[tables[name] for name in (shown, f"{shown}-wilcoxon", "friedman") if name in tables])
    others = [
        Block(
            INDICATORS[name].title, [table for key, table in tables.items() if key.split("-")[0] == name], folded=True
        )
        for name in INDICATORS
        if name in tables
    ]
    return [Section("Tables", "", [main, *others]), Section("Problem by problem", text, blocks)]


def comparison_report(comparison: Comparison, tables: Mapping[str, Table], workers: int) -> list[Section]:
    """Those sections with every figure, and the critical-difference diagram."""
    numbers, by_problem = comparison_sections(comparison, tables, draw_all(sheets(comparison, True), workers))
    if any(problem.objective_count == 2 for problem in comparison.problems):
        by_problem = by_problem._replace(text=f"{by_problem.text} {ATTAINMENT_TEXT}")
    if len(comparison.algorithms) < 2 or len(comparison.problems) < 2:
        return [numbers, by_problem]
    title = f"Critical difference: {comparison.shown_indicator}"
    difference = critical_difference(len(comparison.algorithms), len(comparison.problems))
    diagram = draw_critical_difference(title, comparison.labels, friedman(comparison.costs)[0], difference)
    return [numbers, Section("Over all problems", RANKS_TEXT, [Block(pictures=[diagram])]), by_problem]
