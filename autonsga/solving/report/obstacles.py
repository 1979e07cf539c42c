"""What stood in the search's way: the constraints that bind, and where calls failed."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autonsga.files.csv_text import as_typed
from autonsga.native.kernel import Matrix, Vector
from autonsga.solving.report.calls import Calls, floats
from autonsga.solving.report.convergence import percent

BINDING_MARGIN = 0.05  # of the room that a constraint typically left in the first calls
BINS, MOST_VARIABLES, MOST_LABELS = 8, 3, 12
# Between failure and a side of the best split. Chance alone seldom gives this over many variables and splits.
LEAST_CHI_SQUARE = 20


class Constraint(NamedTuple):
    name: str
    finding: str
    binding: float | None  # the share of the front. None if that is empty
    violated: float  # the share of the calls
    closest: float  # its greatest value on the front or, without one, its least in any call


def constraints(names: list[str], calls: Calls, on_front: Matrix) -> list[Constraint]:
    """Those that matter most come first."""
    rows, excess = [], calls.excess(on_front)
    for column, (name, tolerance) in enumerate(zip(names, calls.tolerances, strict=True)):
        violated, shift = calls.violated[column] / max(calls.measured[column], 1), np.nan_to_num(tolerance)
        if len(on_front) == 0:
            finding = "Never met" if violated == 1 else "Met at times" if violated else "Never violated"
            finding = finding if calls.measured[column] else "Never measured"
            rows.append(Constraint(name, finding, None, violated, calls.least[column] + shift))
            continue
        if np.isnan(tolerance):
            early = calls.early[:, column]
            sizes = -early[early < 0] if (early < 0).any() else early
            margin = BINDING_MARGIN * np.median(sizes) if len(sizes) else 0
            binding = float((excess[:, column] >= -margin).mean())
            finding = "Binds" if binding >= 0.5 else "Binds in places" if binding else "Does not bind"
        else:
            binding, finding = 1.0, f"An equality, within {tolerance:g}"
        rows.append(Constraint(name, finding, binding, violated, excess[:, column].max() + shift))
    return sorted(rows, key=lambda row: (-(row.binding or 0), -row.violated))


class Bar(NamedTuple):
    label: str
    share: float  # that failed
    calls: int


class Suspect(NamedTuple):
    """A variable whose value tells failed calls from the others."""

    name: str
    finding: str
    bars: list[Bar]
    strength: float


def suspects(names: list[str], calls: Calls) -> list[Suspect]:
    if not (calls.failed.rows and calls.succeeded.rows):
        return []
    samples = calls.failed, calls.succeeded
    sizes = [len(sample.rows) for sample in samples]
    has_failed = np.repeat([True, False], sizes)
    weights = np.repeat([sample.offered / len(sample.rows) for sample in samples], sizes)
    columns = zip(*(row[calls.variable_cells] for sample in samples for row in sample.rows), strict=True)
    found = []
    for name, cells in zip(names, columns, strict=True):
        try:
            suspect = _by_threshold(name, floats(list(cells)), has_failed, weights)
        except ValueError:
            suspect = _by_label(name, np.array([as_typed(cell) for cell in cells], object), has_failed, weights)
        if suspect:
            found.append(suspect)
    return sorted(found, key=lambda suspect: -suspect.strength)[:MOST_VARIABLES]


def _chi_square(inside: NDArray[Any], failed_inside: NDArray[Any], has_failed: NDArray[np.bool_]) -> Vector:
    """With Yates's correction, for groups of `inside` calls against the rest."""
    total, share = len(has_failed), has_failed.mean()
    excess = np.maximum(np.abs(failed_inside - share * inside) - 0.5, 0)
    strength = excess**2 / np.maximum(inside * (1 - inside / total) * share * (1 - share), 1e-300)
    # A few rare failures in a small group are no evidence, whatever the approximation says.
    return np.where(
        np.minimum(inside, total - inside) * min(share, 1 - share) < 1, np.minimum(strength, excess**2), strength
    )


def _bar(label: str, members: NDArray[np.bool_], has_failed: NDArray[np.bool_], weights: Vector) -> Bar:
    calls = weights[members].sum()
    return Bar(label, weights[members & has_failed].sum() / calls, round(calls))


def _finding(inside: Bar, outside: Bar) -> str:
    worse, better = (inside, outside) if inside.share > outside.share else (outside, inside)
    return (
        f"Where {worse.label}, {percent(worse.share)} of the calls failed, against {percent(better.share)} elsewhere."
    )


def _by_threshold(name: str, values: Vector, has_failed: NDArray[np.bool_], weights: Vector) -> Suspect | None:
    levels, level_of = np.unique(values, return_inverse=True)
    if len(levels) < 2:
        return None
    below, failed_below = np.bincount(level_of).cumsum(), np.bincount(level_of, has_failed).cumsum()
    strengths = _chi_square(below[:-1], failed_below[:-1], has_failed)
    split = int(strengths.argmax())
    if strengths[split] < LEAST_CHI_SQUARE:
        return None
    low = _bar(f"{name} is at most {levels[split]:.4g}", level_of <= split, has_failed, weights)
    high = _bar(f"{name} is at least {levels[split + 1]:.4g}", level_of > split, has_failed, weights)
    if len(levels) <= BINS:
        labels, bins = [f"{level:.4g}" for level in levels], level_of
    else:
        spacing = np.geomspace if levels[0] > 0 and np.median(levels) < 0.02 * levels[-1] else np.linspace
        edges = spacing(levels[0], levels[-1], BINS + 1)
        labels = [f"{edges[place]:.3g} to {edges[place + 1]:.3g}" for place in range(BINS)]
        bins = np.digitize(values, edges[1:-1])
    bars = [_bar(labels[place], bins == place, has_failed, weights) for place in np.unique(bins)]
    return Suspect(name, _finding(low, high), bars, strengths[split])


def _by_label(name: str, cells: NDArray[np.object_], has_failed: NDArray[np.bool_], weights: Vector) -> Suspect | None:
    labels, label_of = np.unique(cells, return_inverse=True)
    strengths = _chi_square(np.bincount(label_of), np.bincount(label_of, has_failed), has_failed)
    odd = int(strengths.argmax())
    if strengths[odd] < LEAST_CHI_SQUARE:
        return None
    inside = _bar(f"{name} is {labels[odd]}", label_of == odd, has_failed, weights)
    outside = _bar(f"{name} is not {labels[odd]}", label_of != odd, has_failed, weights)
    shown = np.sort(np.argsort(-strengths)[:MOST_LABELS])
    bars = [_bar(labels[place], label_of == place, has_failed, weights) for place in shown]
    return Suspect(name, _finding(inside, outside), bars, strengths[odd])
