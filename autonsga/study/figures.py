"""Which figures a comparison has for each problem, drawn on several processes where there are many."""

from collections.abc import Sequence
from typing import NamedTuple

from autonsga.batch.parcels import pack
from autonsga.batch.processes import Pool
from autonsga.indicators import INDICATORS
from autonsga.native.kernel import Matrix, Vector
from autonsga.study.attainment import draw_difference, draw_surfaces
from autonsga.study.comparison import Comparison, Showing
from autonsga.study.plots import Picture, axis_names, draw_boxes, draw_convergence, draw_fronts
from autonsga.study.summaries import leader_of

PROBLEMS_EACH = 3  # fewer are drawn sooner than a process starts


class Sheet(NamedTuple):
    """All that the figures of one problem need, without the problem itself."""

    name: str
    axes: list[str]
    signs: Vector
    reference: Matrix
    is_pooled: bool
    showings: dict[str, Showing]
    measure: str
    values: Matrix
    leader: int | None  # whose attainment is set against each other's. None leaves attainment out

    def pictures(self) -> list[Picture]:
        fronts = {label: own.typical * self.signs for label, own in self.showings.items()}
        known_as = "all runs pooled" if self.is_pooled else "reference"
        pictures = [
            draw_fronts(self._picture("median run"), self.axes, fronts, self.reference * self.signs, known_as),
            draw_boxes(self._picture("all runs"), list(self.values), list(self.showings), self.measure),
        ]
        traces = {label: own.convergence for label, own in self.showings.items()}
        if any(map(len, traces.values())):
            pictures.append(draw_convergence(self._picture("convergence"), traces))
        return pictures if self.leader is None else pictures + self._attainment(self.leader)

    def _attainment(self, leader: int) -> list[Picture]:
        runs = {label: own.fronts for label, own in self.showings.items()}
        has_points = [any(map(len, fronts)) for fronts in runs.values()]
        if not any(has_points):
            return []
        pictures, labels = [draw_surfaces(self._picture("median attainment"), runs, self.axes, self.signs)], list(runs)
        for other, label in enumerate(labels):
            if other != leader and (has_points[leader] or has_points[other]):
                picture = self._picture(f"{labels[leader]} against {label}")
                pictures.append(draw_difference(picture, runs, (leader, other), self.axes, self.signs))
        return pictures

    def _picture(self, what: str) -> Picture:
        return Picture(f"{self.name}: {what}")


def sheets(comparison: Comparison, attainment: bool) -> list[Sheet]:
    shown, leader = comparison.shown_indicator, leader_of(comparison) if attainment else None
    return [
        Sheet(
            comparison.problem_names[column],
            axis_names(problem),
            problem.signs,
            comparison.references[column].front,
            comparison.references[column].is_estimated,
            dict(zip(comparison.labels, comparison.showings[column], strict=True)),
            INDICATORS[shown].heading,
            comparison.values[shown][:, column],
            leader,
        )
        for column, problem in enumerate(comparison.problems)
    ]


def draw_all(drawn: Sequence[Sheet], workers: int) -> list[list[Picture]]:
    """Each problem's pictures, with their files."""
    workers = min(workers, len(drawn) // PROBLEMS_EACH)
    if workers < 2:
        return [_finished(None, sheet) for sheet in drawn]
    with Pool(workers) as pool:
        parcel = pack(None)
        return [future.result() for future in [pool.submit(parcel, _finished, sheet) for sheet in drawn]]


def _finished(_: None, sheet: Sheet) -> list[Picture]:
    return [picture.finished() for picture in sheet.pictures()]
