"""Empirical attainment functions of two objectives (Grunert da Fonseca et al., 2001; López-Ibáñez et al., 2010).

The fronts here are minimised, and the pictures are in the user's signs.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import moocore
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Polygon

from autonsga.native.kernel import Matrix, Vector
from autonsga.study.plots import Picture, colour, line_style

PIXELS = 600
LEVELS = 11  # odd, so that the middle one is white
MARGIN, TAIL = 0.05, 0.01


def surface(fronts: Sequence[Matrix], share: float) -> Matrix:
    """The best points that at least this share of the runs attain, by the first objective. Runs may be empty."""
    found, needed = [front for front in fronts if len(front)], int(np.ceil(share * len(fronts)))
    if needed > len(found):
        return np.empty((0, 2))
    runs = np.repeat(np.arange(len(found)), [len(front) for front in found])
    points = moocore.eaf(np.vstack(found), runs, percentiles=[100 * (needed - 0.5) / len(found)])[:, :2]
    return points[np.argsort(points[:, 0])]


def heights(front: Matrix, places: Vector) -> Vector:
    """The least second objective that the front attains with a first objective of at most each place."""
    ordered = front[np.argsort(front[:, 0])]
    steps = np.append(np.inf, np.minimum.accumulate(ordered[:, 1]))
    return steps[np.searchsorted(ordered[:, 0], places, side="right")]


def attained(fronts: Sequence[Matrix], across: Vector, up: Vector) -> Matrix:
    """The share of the runs that attain each point of a grid, with a row for each value in `up`."""
    starts = np.zeros((len(up) + 1, len(across)))
    for front in fronts:
        starts[np.searchsorted(up, heights(front, across)), np.arange(len(across))] += 1
    return starts.cumsum(axis=0)[:-1] / len(fronts)


class Frame:
    """The region in which some algorithms' runs differ: from the best surfaces to those of three quarters of them."""

    def __init__(self, runs: Sequence[Sequence[Matrix]], names: Sequence[str], signs: Vector) -> None:
        points = np.vstack([surface(fronts, share) for fronts in runs for share in (1e-9, 0.5, 0.75)])
        low, high = points.min(axis=0), points.max(axis=0)
        # Points that are hardly better in one objective and far worse in the other would squeeze the rest.
        inner = points[(points > low + TAIL * (high - low)).all(axis=1)]
        if len(inner) > len(points) / 4:
            high = np.minimum(high, low + 2 * (inner.max(axis=0) - low))
        width = np.where(high > low, high - low, np.maximum(np.abs(low), 1))
        self.low, self.high, self.names, self.signs = low - MARGIN * width, high + MARGIN * width, names, signs

    def staircase(self, points: Matrix) -> Matrix:
        """The corners of a surface in the user's signs, drawn on beyond the frame."""
        if not len(points):
            return points
        beyond = np.maximum(2 * self.high - self.low, points.max(axis=0))
        across, up = np.append(points[:, 0].repeat(2), beyond[0]), np.append(beyond[1], points[:, 1].repeat(2))
        return np.column_stack([across, up]) * self.signs

    def apply(self, axes: Axes) -> None:
        across, up = np.sort([self.low * self.signs, self.high * self.signs], axis=0).T
        axes.set(xlim=across, ylim=up, xlabel=self.names[0], ylabel=self.names[1])


def draw_surfaces(picture: Picture, runs: Mapping[str, Sequence[Matrix]], names: list[str], signs: Vector) -> Picture:
    """Each algorithm's median surface, in a band from a quarter to three quarters of its runs."""
    frame = Frame(list(runs.values()), names, signs)
    with picture.axes(legend=[(label, line_style(turn)) for turn, label in enumerate(runs)]) as axes:
        for turn, fronts in enumerate(runs.values()):
            best, median, worst = (frame.staircase(surface(fronts, share)) for share in (0.25, 0.5, 0.75))
            closing = worst[::-1] if len(worst) else [(2 * frame.high - frame.low) * signs]
            # `fill` would walk the outline in Python, for limits that the frame sets anyway.
            axes.add_artist(Polygon(np.vstack([best, closing]), color=colour(turn), alpha=0.2, linewidth=0))
            axes.plot(*median.T, **line_style(turn))
        frame.apply(axes)
    return picture


def draw_difference(
    picture: Picture, runs: Mapping[str, Sequence[Matrix]], pair: tuple[int, int], names: list[str], signs: Vector
) -> Picture:
    """Where more runs of one algorithm than of another attain a point, in the colour of the one that does better."""
    labels = [list(runs)[turn] for turn in pair]
    fronts = [runs[label] for label in labels]
    frame = Frame(fronts, names, signs)
    across, up = (frame.low + (np.arange(PIXELS)[:, None] + 0.5) / PIXELS * (frame.high - frame.low)).T
    difference = attained(fronts[0], across, up) - attained(fronts[1], across, up)
    shades = LinearSegmentedColormap.from_list("", [colour(pair[1]), "white", colour(pair[0])], LEVELS)
    legend = [
        (f"{label} better", {"color": colour(turn), "linewidth": 5, "solid_capstyle": "butt"})
        for label, turn in zip(labels, pair, strict=True)
    ]
    with picture.axes(right=0.7, legend=legend) as axes:
        (left, bottom), (right, top) = frame.low * signs, frame.high * signs
        place: dict[str, Any] = {"extent": (left, right, bottom, top), "origin": "lower", "aspect": "auto"}
        image = axes.imshow(difference, shades, vmin=-1, vmax=1, interpolation="none", **place)
        both = [*fronts[0], *fronts[1]]
        axes.plot(*frame.staircase(surface(both, 1e-9)).T, color="0.35", linewidth=0.3)
        frame.apply(axes)
        bar = axes.figure.colorbar(image, axes.inset_axes((1.04, 0, 0.04, 1)), label="difference in share of runs")
        bar.set_ticks([-1, -0.5, 0, 0.5, 1], labels=["1", "0.5", "0", "0.5", "1"])
    return picture
