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
from autonsga.files.table import Table
from autonsga.indicators import INDICATORS
from autonsga.study.comparison import TRACED_SEEDS, Comparison
from autonsga.study.plots import REFERENCE_COLOUR, Picture, colour, draw_boxes, draw_convergence, draw_fronts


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


def seed_range(seeds: Sequence[int]) -> str:
    return f"{seeds[0]} to {seeds[-1]}"


def comparison_sections(comparison: Comparison, tables: Mapping[str, Table]) -> list[Section]:
    """The pictures of each problem, and then the tables."""
    shown = comparison.shown_indicator
    labels, blocks = comparison.labels, []
    for column, (problem, reference) in enumerate(zip(comparison.problems, comparison.references, strict=True)):
        fronts = dict(zip(labels, (front * problem.signs for front in comparison.typical_fronts[column]), strict=True))
        pictures = [
            draw_fronts(Picture("Front of the median run"), problem, fronts, reference.front * problem.signs),
            draw_boxes(
                Picture("All runs"), list(comparison.values[shown][:, column]), labels, INDICATORS[shown].heading
            ),
            draw_convergence(Picture("Convergence"), comparison.convergence[column]),
        ]
        legend = [(label, colour(turn)) for turn, label in enumerate(labels)]
        legend.append(("pooled front of all runs" if reference.is_estimated else "reference front", REFERENCE_COLOUR))
        blocks.append(Block(comparison.problem_names[column], pictures=pictures, legend=legend))
    text = (
        "Indicators are computed after scaling each objective by the reference front's range. "
        f"Convergence is the median of the first {min(TRACED_SEEDS, len(comparison.seeds))} runs."
    )
    main = Block(tables=[tables[name] for name in (shown, f"{shown}-wilcoxon", "friedman") if name in tables])
    others = [
        Block(
            INDICATORS[name].title, [table for key, table in tables.items() if key.split("-")[0] == name], folded=True
        )
        for name in INDICATORS
        if name in tables
    ]
    return [Section("Tables", "", [main, *others]), Section("Problem by problem", text, blocks)]
