"""Pictures of fronts and of comparisons."""

import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import Normal
from matplotlib.text import Text
from matplotlib.ticker import EngFormatter, MaxNLocator

from autonsga.native.kernel import Matrix, Vector
from autonsga.problems.base import BaseProblem

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#222222")
MARKERS, REFERENCE_COLOUR, MOST_REFERENCE_POINTS = "os^Dv", "#b8bec6", 300
DASHES = ("-", "--", "-.", ":")
COLUMN, LETTER = 3.4, 0.066  # in inches: a column of a paper, and a wide average of its letters
ROUND_STEPS = (1, 2, 2.5, 5, 10)
PAPER_FORMS = ("pdf", "svg")
STYLE: dict[Any, Any] = {
    "font.size": 8,
    "font.family": "sans-serif",
    "text.parse_math": False,  # the user's names stay text
    "svg.fonttype": "none",
    "svg.hashsalt": "autonsga",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
    "legend.handletextpad": 0.6,
    "legend.columnspacing": 1.0,
    "legend.labelspacing": 0.35,
}
Legend = Sequence[tuple[str, dict[str, Any]]]  # names, and the styles of their lines


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


class Picture:
    """Draw inside `with picture.axes() as axes`, then take the file's bytes from `content` or `saved`."""

    def __init__(self, description: str, size: tuple[float, float] = (COLUMN, 2.8), form: str = "svg") -> None:
        self.description, self.size, self.form = description, size, form
        self._figure: Figure | None = None
        self._files: dict[str, bytes] = {}

    @contextmanager
    def axes(
        self, left: float = 0.62, bottom: float = 0.45, right: float = 0.15, legend: Legend = (), **options: Any
    ) -> Iterator[Axes]:
        """The margins are fixed, in inches, because an automatic layout would draw everything twice.

        The figure grows by its `legend`, which stands below it.
        """
        width, height = self.size
        entry = 0.45 + LETTER * max((len(label) for label, _ in legend), default=0)
        columns = max(1, min(int(width / entry), len(legend)))
        below = 0.17 * math.ceil(len(legend) / columns)
        height, bottom = height + below, bottom + below
        with mpl.rc_context(STYLE):
            figure = self._figure = Figure(figsize=(width, height))
            box = left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + 0.3) / height
            axes = figure.add_axes(box, **options)
            figure.text(0.5, 1 - 0.06 / height, shortened(self.description, width), ha="center", va="top", size=9)
            axes.xaxis.set_major_locator(MaxNLocator(5, steps=ROUND_STEPS))
            axes.yaxis.set_major_locator(MaxNLocator(5, steps=ROUND_STEPS))
            if legend:
                handles = [Line2D([], [], **style) for _, style in legend]
                names = [shortened(label, width - 0.45) for label, _ in legend]
                figure.legend(handles, names, loc="lower center", ncols=columns, borderaxespad=0, borderpad=0.1)
            yield axes

    def saved(self, form: str) -> bytes:
        if form not in self._files:
            assert self._figure
            # Publishers refuse Type 3 fonts, and embedding another takes six times as long as drawing. So a PDF has
            # its letters as outlines.
            for text in self._figure.findobj(Text):
                text.set_path_effects([Normal()] if form == "pdf" else [])
            file, undated = BytesIO(), {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
            with mpl.rc_context(STYLE), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph .* missing")  # a browser has more fonts
                self._figure.savefig(file, format=form, dpi=150, metadata=undated.get(form))
            self._files[form] = file.getvalue()
        return self._files[form]

    @property
    def content(self) -> bytes:
        return self.saved(self.form)

    def finished(self) -> "Picture":
        """Only its files, which are small and can leave the process."""
        for form in (self.form, *PAPER_FORMS):
            self.saved(form)
        self._figure = None
        return self


def shortened(text: str, inches: float) -> str:
    """Less its middle, if it would not fit."""
    half = int(inches / LETTER / 2)
    return text if len(text) <= 2 * half else f"{text[: half - 1]}\u2026{text[-half:]}"


def axis_names(problem: BaseProblem) -> list[str]:
    names = zip(problem.objective_names, problem.signs, strict=True)
    return [f"{name} (max)" if sign < 0 else name for name, sign in names]


def line_style(turn: int) -> dict[str, Any]:
    """Dashes tell the algorithms apart in print too."""
    return {"color": colour(turn), "linestyle": DASHES[turn % len(DASHES)], "linewidth": 1.1}


def _dot_style(shade: str, marker: str) -> dict[str, Any]:
    face = shade if marker == "." else "none"
    return {"color": shade, "marker": marker, "linestyle": "", "ms": 3, "mew": 0.7, "mfc": face}


def draw_fronts(
    picture: Picture,
    names: list[str],
    fronts: Mapping[str, Matrix],
    reference: Matrix | None,
    known_as: str = "reference",
) -> Picture:
    """Fronts in the user's signs: as points up to three objectives, and in parallel coordinates beyond."""
    layers = [
        (label, front, colour(turn), MARKERS[turn % len(MARKERS)]) for turn, (label, front) in enumerate(fronts.items())
    ]
    if reference is not None and len(reference):
        most = MOST_REFERENCE_POINTS * (2 if len(names) == 2 else 1)
        layers.insert(0, (known_as, np.random.default_rng(0).permutation(reference)[:most], REFERENCE_COLOUR, "."))
    legend = [
        (label, _dot_style(shade, marker) if len(names) < 4 else {"color": shade}) for label, _, shade, marker in layers
    ]
    margins: dict[str, Any] = {2: {}, 3: {"bottom": 0.3, "left": 0.3, "projection": "3d"}}.get(
        len(names), {"left": 0.2}
    )
    with picture.axes(legend=legend if len(legend) > 1 else (), **margins) as axes:
        if len(names) > 3:
            _parallel_coordinates(axes, names, layers)
        else:
            for _, front, shade, marker in layers:
                axes.plot(*front.T, **_dot_style(shade, marker))
            axes.set(**dict(zip(("xlabel", "ylabel", "zlabel"), names, strict=False)))
        if len(names) == 3:
            axes.view_init(25, 45)  # type: ignore[attr-defined]
            axes.locator_params(nbins=3)
        if not any(len(front) for front in fronts.values()):
            axes.figure.text(0.55, 0.55, "No feasible point", ha="center")
    return picture


def _parallel_coordinates(axes: Axes, names: list[str], layers: list[tuple[str, Matrix, str, str]]) -> None:
    points = np.vstack([layer[1] for layer in layers])
    low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.zeros((2, len(names)))
    places = np.arange(len(names))
    for _, front, shade, _ in layers:
        heights = (front - low) / np.maximum(high - low, 1e-300)
        lines = np.stack([np.broadcast_to(places, heights.shape), heights], axis=-1)
        axes.add_collection(LineCollection(list(lines), colors=shade, linewidths=0.5, alpha=0.45))
    axes.vlines(places, 0, 1, color="black", linewidth=0.6)
    for place in range(len(names)):
        axes.text(place, 1.02, f"{high[place]:.2g}", ha="center", fontsize=7)
        axes.text(place, -0.02, f"{low[place]:.2g}", ha="center", va="top", fontsize=7)
    axes.set(xlim=(-0.3, len(names) - 0.7), ylim=(-0.08, 1.08), yticks=[])
    axes.set_xticks(places, names, rotation=25 if sum(map(len, names)) > 35 else 0)
    axes.spines[["left", "bottom"]].set_visible(False)


def draw_boxes(picture: Picture, samples: Sequence[Vector], labels: Sequence[str], measure: str) -> Picture:
    labels = [shortened(label, 1.3) for label in labels]
    with picture.axes(left=0.25 + LETTER * max(map(len, labels)), right=0.25) as axes:
        finite = [values[np.isfinite(values)] for values in samples]
        parts = axes.boxplot(
            finite,
            orientation="horizontal",
            tick_labels=labels,
            patch_artist=True,
            widths=0.55,
            medianprops={"color": "black"},
            flierprops={"markersize": 3},
        )
        for turn, box in enumerate(parts["boxes"]):
            box.set(facecolor=colour(turn), alpha=0.75)
        axes.invert_yaxis()
        axes.xaxis.set_major_locator(MaxNLocator(4, steps=ROUND_STEPS))
        axes.set_xlabel(measure, loc="right" if len(measure) > 30 else "center")
    return picture


def draw_convergence(picture: Picture, traces: Mapping[str, Matrix]) -> Picture:
    """An algorithm without a trace is left out, and keeps its colour."""
    shown = [(label, trace, line_style(turn)) for turn, (label, trace) in enumerate(traces.items()) if len(trace)]
    with picture.axes(legend=[(label, style) for label, _, style in shown]) as axes:
        for _, trace, style in shown:
            axes.plot(*trace.T, marker=".", ms=3, **style)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.set(xlabel="evaluations", ylabel="hypervolume", xlim=(0, None))
    return picture


def draw_critical_difference(description: str, labels: Sequence[str], ranks: Vector, difference: float) -> Picture:
    """Mean ranks on a line, with a bar under each group that Nemenyi's test cannot tell apart (Demšar, 2006)."""
    order, count = np.argsort(ranks, kind="stable"), len(labels)
    ordered = ranks[order]
    ends = np.searchsorted(ordered, ordered + difference) - 1
    groups = [(first, end) for first, end in enumerate(ends) if end > first and (first == 0 or end > ends[first - 1])]
    half, depth = math.ceil(count / 2), 0.6 + 0.5 * len(groups)
    picture = Picture(description, (COLUMN, 0.95 + 0.16 * (depth + half)))
    margin = min(1.15, 0.25 + LETTER * max(map(len, labels)))
    with picture.axes(margin, 0.05, margin) as axes:
        axes.set(xlim=(1, count), ylim=(depth + half, -3.7))
        axes.set_axis_off()
        line: dict[str, Any] = {"linewidth": 0.8, "clip_on": False}
        axes.plot([1, count], [0, 0], "k", **line)
        for rank in range(1, count + 1, 1 + count // 12):
            axes.plot([rank, rank], [0, -0.3], "k", **line)
            axes.text(rank, -0.5, str(rank), ha="center", va="bottom")
        axes.plot([1, min(1 + difference, count)], [-2.1, -2.1], "k|-", **line)
        beyond = ", beyond the scale" if difference > count - 1 else ""
        axes.text(1, -2.5, f"CD = {difference:.2f}{beyond}", va="bottom")
        for place, algorithm in enumerate(order.tolist()):
            is_left = place < half
            row, side = depth + (place if is_left else count - 1 - place), 1 if is_left else count
            axes.plot([ranks[algorithm], ranks[algorithm], side], [0, row, row], color=colour(algorithm), **line)
            name = shortened(labels[algorithm], margin - 0.1)
            axes.text(
                side + (count - 1) * (-0.02 if is_left else 0.02),
                row,
                name,
                ha="right" if is_left else "left",
                va="center",
            )
        for level, (first, end) in enumerate(groups, 1):
            axes.plot(
                ordered[[first, end]], [0.5 * level] * 2, "k", solid_capstyle="round", linewidth=2.5, clip_on=False
            )
    return picture


def front_file(problem: BaseProblem, objectives: Matrix, reference: Matrix | None, form: str = "png") -> bytes:
    """One front as a picture of its own."""
    picture = Picture(problem.name, (6.0, 4.6), form)
    return draw_fronts(picture, axis_names(problem), {"front found": objectives}, reference).content
