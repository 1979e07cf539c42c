"""The parts of a tuning's report that show the trial, the response to each parameter, and the models' accuracy."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullLocator, StrMethodFormatter

from autonsga.files.table import BEST, TIED, Cell, Table
from autonsga.indicators import INDICATORS
from autonsga.native.kernel import Vector
from autonsga.study.plots import REFERENCE_COLOUR, Picture, colour
from autonsga.study.report import Block, Section
from autonsga.study.summaries import MARKS_NOTE, marks
from autonsga.tuning.tuners.metamodel.fitting import CURVE_SHARES
from autonsga.tuning.tuners.metamodel.scoring import DISTANCES, shown_sign
from autonsga.tuning.tuners.metamodel.search import FOLDS, Search, Surface
from autonsga.tuning.tuners.metamodel.trial import Candidate

MOST_DOTS, SHOWN_SHARE = 300, 0.98


def trial_table(candidates: Sequence[Candidate], indicator: str, problems: int, names: Sequence[str] = ()) -> Table:
    """With the parameters' `names`, it also has their values."""
    sign, header = shown_sign(indicator), ["Candidate", "Predicted", "Measured", "Seeds", *names]
    records: list[list[Any]] = [
        [one.source, one.predicted and sign * one.predicted, sign * one.measured, one.runs, *values[: len(names)]]
        for one, values in ((one, one.point or [None] * len(names)) for one in candidates)
    ]
    rows = [
        [Cell(source, "" if place else BEST), *(Cell(TIED if value is None else f"{value:.4g}") for value in values)]
        for place, (source, *values) in enumerate(records)
    ]
    note = "Means of real runs on fresh seeds. Bold is the winner. The best few got more seeds."
    if problems > 1:
        note += f" Problems are combined by their {'geometric ' if indicator in DISTANCES else ''}mean."
    return Table(f"The trial: {INDICATORS[indicator].heading}", header, rows, note, [header, *records])


def trial_summary(candidates: Sequence[Candidate], indicator: str) -> str:
    winner, sign = candidates[0], shown_sign(indicator)
    predicted = "" if winner.predicted is None else f"predicted {sign * winner.predicted:.4g}, "
    return (
        f"Of {len(candidates)} candidates, the trial chose \u201c{winner.source}\u201d: "
        f"{predicted}measured {sign * winner.measured:.4g}."
    )


def response_plots(search: Search, surface: Surface, winner: Candidate) -> list[Picture]:
    space, sign, pictures = search.scorer.space, shown_sign(search.scorer.indicator), []
    grid = np.array([space.point(shares) for shares in np.linspace(surface.box[0], surface.box[1], len(CURVE_SHARES))])
    # A few hopeless samples would flatten all the others.
    shown = np.flatnonzero(surface.measured <= np.quantile(surface.measured, SHOWN_SHARE))[-MOST_DOTS:]
    samples = np.array([space.point(shares) for shares in surface.shares[shown]])
    measured, curves = sign * surface.measured[shown], sign * surface.curves
    heights = np.append(measured, curves)
    for column, dimension in enumerate(space.dimensions):
        picture = Picture(dimension.flag, (3.7, 2.7))
        with picture.axes() as axes:
            axes.plot(samples[:, column], measured, ".", color=REFERENCE_COLOUR, ms=3)
            axes.plot(grid[:, column], curves[column], color=colour(0), lw=2)
            if winner.point:
                axes.axvline(winner.point[column], color=colour(1), lw=1.2, ls="--")
            axes.update_datalim([(grid[0, column], heights.min()), (grid[0, column], heights.max())])
            axes.set_xlabel("" if dimension.name == dimension.flag else dimension.name)
            axes.set_ylabel(INDICATORS[search.scorer.indicator].title)
            _use_log_scale_if_wide(axes, "y", heights)
            if dimension.log:
                _use_log_scale_if_wide(axes, "x", grid[:, column])
        pictures.append(picture)
    return pictures


def _use_log_scale_if_wide(axes: Axes, name: str, values: Vector) -> None:
    if 0 < 5 * values.min() < values.max():
        axes.set(**{f"{name}scale": "log"})
        axis = axes.xaxis if name == "x" else axes.yaxis
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if values.max() < 200 * values.min() else (1,)))
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_locator(NullLocator())


def accuracy_table(search: Search) -> Table:
    models, rows = search.models, []
    for number, surface in enumerate(search.surfaces, 1):
        errors = np.array([surface.errors.get(name, np.inf) for name in models])
        cells = (
            Cell(f"{100 * error:.1f}", mark) if np.isfinite(error) else Cell(TIED)
            for error, mark in zip(errors, marks(errors), strict=True)
        )
        rows.append([Cell(str(number)), Cell(str(len(surface.measured))), *cells])
    title = f"NRMS in percent, by {FOLDS}-fold cross-validation on the logarithm of the cost"
    return Table(title, ["Round", "Samples", *models], rows, f"{MARKS_NOTE} Those two propose their optima.")


def search_sections(search: Search, winner: Candidate, trial: Table) -> list[Section]:
    def block(title: str, surface: Surface) -> Block:
        legend = [("samples", REFERENCE_COLOUR), (f"{surface.model}'s prediction", colour(0))]
        if winner.point:
            legend.append(("the winner", colour(1)))
        return Block(title, pictures=response_plots(search, surface, winner), legend=legend)

    blocks = [block("Over the whole space", search.surfaces[0])]
    if len(search.surfaces) > 1:
        blocks.append(block("Near the best, in the last round", search.surfaces[-1]))
    return [
        Section(
            "Predicted and measured",
            "The models' optima ran for real beside the best samples and the default.",
            [Block(tables=[trial])],
        ),
        Section(
            "How each parameter acts",
            "Each curve is the model's prediction along one parameter, averaged over sampled values of the others. "
            "A flat curve means that the parameter matters little.",
            blocks,
        ),
        Section("The models", "", [Block(tables=[accuracy_table(search)])]),
    ]
