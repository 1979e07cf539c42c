"""Pictures of fronts and of comparisons."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from autonsga.native.kernel import Matrix, Vector
from autonsga.problems.base import BaseProblem

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#6a3d9a", "#222222")
MARKERS, REFERENCE_COLOUR, MOST_REFERENCE_POINTS = "os^Dv", "#b8bec6", 300
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "font.family": "sans-serif",
    "text.parse_math": False,  # the user's names stay text
    "svg.fonttype": "none",
    "svg.hashsalt": "autonsga",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.formatter.useoffset": False,
    "legend.frameon": False,
}


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


class Picture:
    """Draw inside `with picture.axes() as axes`, then take the file's bytes from `content`."""

    def __init__(self, description: str, size: tuple[float, float] = (3.7, 3.1), form: str = "svg") -> None:
        self.description, self.size, self.form, self.content = description, size, form, b""

    @contextmanager
    def axes(self, left: float = 0.72, bottom: float = 0.5, **options: Any) -> Iterator[Axes]:
        """The margins are fixed, in inches, because an automatic layout would draw everything twice."""
        with mpl.rc_context(STYLE):
            figure, (width, height) = Figure(figsize=self.size), self.size
            axes = figure.add_axes(
                (left / width, bottom / height, 1 - (left + 0.2) / width, 1 - (bottom + 0.32) / height), **options
            )
            axes.set_title(self.description, y=1.0)
            axes.xaxis.set_major_locator(MaxNLocator(5))
            axes.yaxis.set_major_locator(MaxNLocator(5))
            yield axes
            file = BytesIO()
            figure.savefig(file, format=self.form, dpi=150, metadata={"Date": None} if self.form == "svg" else None)
            self.content = file.getvalue()


def draw_fronts(
    picture: Picture, problem: BaseProblem, fronts: Mapping[str, Matrix], reference: Matrix | None, legend: bool = False
) -> Picture:
    """Fronts in the user's signs: as points up to three objectives, and in parallel coordinates beyond."""
    names = [
        f"{name} (max)" if sign < 0 else name for name, sign in zip(problem.objective_names, problem.signs, strict=True)
    ]
    layers = [
        (label, front, colour(turn), MARKERS[turn % len(MARKERS)]) for turn, (label, front) in enumerate(fronts.items())
    ]
    if reference is not None:
        shown = np.random.default_rng(0).permutation(reference)[: MOST_REFERENCE_POINTS * (1 + (len(names) == 2))]
        layers.insert(0, ("reference", shown, REFERENCE_COLOUR, "."))
    with (
        picture.axes(0.45, 0.3, projection="3d")
        if len(names) == 3
        else picture.axes(0.72 if len(names) == 2 else 0.2) as axes
    ):
        if len(names) > 3:
            _parallel_coordinates(axes, names, layers)
        else:
            for label, front, shade, marker in layers:
                axes.plot(
                    *front.T, marker, color=shade, ms=3, mew=0.7, mfc=shade if marker == "." else "none", label=label
                )
            axes.set(**dict(zip(("xlabel", "ylabel", "zlabel"), names, strict=False)))
        if len(names) == 3:
            axes.view_init(25, 45)  # type: ignore[attr-defined]
            axes.locator_params(nbins=3)
        if not any(len(front) for front in fronts.values()):
            axes.figure.text(0.55, 0.55, "No feasible point", ha="center")
        if legend:
            axes.legend()
    return picture


def _parallel_coordinates(axes: Axes, names: list[str], layers: list[tuple[str, Matrix, str, str]]) -> None:
    points = np.vstack([layer[1] for layer in layers])
    low, high = (points.min(axis=0), points.max(axis=0)) if len(points) else np.zeros((2, len(names)))
    places = np.arange(len(names))
    for label, front, shade, _ in layers:
        heights = (front - low) / np.maximum(high - low, 1e-300)
        lines = np.stack([np.broadcast_to(places, heights.shape), heights], axis=-1)
        axes.add_collection(LineCollection(list(lines), colors=shade, linewidths=0.5, alpha=0.45, label=label))
    axes.vlines(places, 0, 1, color="black", linewidth=0.6)
    for place in range(len(names)):
        axes.text(place, 1.02, f"{high[place]:.2g}", ha="center", fontsize=7)
        axes.text(place, -0.02, f"{low[place]:.2g}", ha="center", va="top", fontsize=7)
    axes.set(xlim=(-0.3, len(names) - 0.7), ylim=(-0.08, 1.08), yticks=[])
    axes.set_xticks(places, names, rotation=25 * (sum(map(len, names)) > 35))
    axes.spines[["left", "bottom"]].set_visible(False)


def draw_boxes(picture: Picture, samples: Sequence[Vector], labels: Sequence[str], measure: str) -> Picture:
    with picture.axes(left=min(1.7, 0.25 + 0.075 * max(map(len, labels)))) as axes:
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
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.set_xlabel(measure)
    return picture


def draw_convergence(picture: Picture, traces: Sequence[Matrix]) -> Picture:
    with picture.axes() as axes:
        for turn, trace in enumerate(traces):
            axes.plot(*trace.T, color=colour(turn), marker=MARKERS[turn % len(MARKERS)], ms=3, lw=1.2)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.set(xlabel="evaluations", ylabel="hypervolume", xlim=(0, None))
    return picture


def front_file(problem: BaseProblem, objectives: Matrix, reference: Matrix | None, form: str = "png") -> bytes:
    """One front as a picture of its own."""
    picture = Picture(problem.name, (6.0, 4.6), form)
    return draw_fronts(picture, problem, {"front found": objectives}, reference, legend=reference is not None).content
