"""Multivariate adaptive regression splines (MARS)."""

from math import ceil, log, log2
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

Array = NDArray[np.float64]

# The accepted chance that a run of errors of one sign attracts a knot. It sets the gaps between candidate knots.
RUN_PROBABILITY = 0.05
# A column is redundant when less than this share of its squared length lies outside the span of the others.
REDUNDANT = 1e-9


class Hinge(NamedTuple):
    """The function max(0, sign (x - knot)) of one input, or plain x - knot where the sign is 0.

    With side knots `below` < `knot` < `above`, the corner between them is replaced by the cubic that has the hinge's
    value and slope at both.
    """

    variable: int
    sign: int
    knot: float
    below: float = 0.0
    above: float = 0.0

    def __call__(self, inputs: Array) -> Array:
        """Evaluate the hinge at each row of `inputs`."""
        values = inputs[:, self.variable]
        line = values - self.knot
        if self.sign == 0:
            return line
        rising = np.maximum(line, 0.0)
        if width := self.above - self.below:
            share, height = (values - self.below) / width, self.above - self.knot
            cubic = share**2 * (3 * height - width + (width - 2 * height) * share)
            rising = np.where((share > 0) & (share < 1), cubic, rising)
        return rising if self.sign > 0 else rising - line


Term = tuple[Hinge, ...]
"""A product of hinges on different inputs. The empty product is the constant."""


class AdaptiveSplines(RegressorMixin, BaseEstimator):
    """Fit a sum of products of hinges (Friedman, 1991, "Multivariate adaptive regression splines").

    The forward pass keeps multiplying an existing term by the mirrored pair of hinges that most lowers the squared
    error, until there are `max_terms` terms, the constant included, or R^2 rises by less than `threshold`. A term holds
    at most `max_degree` hinges. The backward pass deletes one term at a time, and keeps the M terms with the least

        GCV = mean squared error / (1 - (M + penalty (M - 1) / 2) / n)^2

    If `cubic`, the hinges' corners are then rounded and the coefficients fitted again, so the slope is continuous.
    The knots in `terms_` refer to inputs mapped onto [0, 1], which changes no prediction.
    """

    def __init__(
        self,
        *,
        max_terms: int = 21,
        max_degree: int = 2,
        penalty: float = 3.0,
        threshold: float = 1e-4,
        cubic: bool = True,
    ) -> None:
        self.max_terms = max_terms
        self.max_degree = max_degree
        self.penalty = penalty
        self.threshold = threshold
        self.cubic = cubic

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Choose the terms and fit their coefficients."""
        inputs, responses = validate_data(self, X, y, dtype=np.float64, y_numeric=True)
        self.input_low_, spans = inputs.min(axis=0), np.ptp(inputs, axis=0)
        self.input_span_ = np.where(spans > 0, spans, 1.0)
        inputs = (inputs - self.input_low_) / self.input_span_
        centred = responses - responses.mean(dtype=np.float64)

        terms = _grow(inputs, centred, self.max_terms, self.max_degree, self.threshold)
        terms = [terms[index] for index in _prune(_design(terms, inputs), centred, self.penalty)]
        self.terms_ = _round_corners(terms) if self.cubic else terms
        self.coefficients_ = np.linalg.lstsq(_design(self.terms_, inputs), responses, rcond=None)[0]
        return self

    def predict(self, X: ArrayLike) -> Array:
        """Evaluate the spline at each row of `X`."""
        check_is_fitted(self)
        inputs = validate_data(self, X, dtype=np.float64, reset=False)
        design = _design(self.terms_, (inputs - self.input_low_) / self.input_span_)
        return np.asarray(design @ self.coefficients_)


def _column(term: Term, inputs: Array) -> Array:
    product = np.ones(len(inputs))
    for hinge in term:
        product *= hinge(inputs)
    return product


def _design(terms: list[Term], inputs: Array) -> Array:
    return np.column_stack([_column(term, inputs) for term in terms])


def _new_direction(column: Array, basis: Array) -> Array:
    """Return the unit vector that `column` adds to the orthonormal rows of `basis`, or zeros if it adds none."""
    outside = column - basis @ column @ basis
    outside -= basis @ outside @ basis  # The second projection removes the rounding error of the first.
    squared_length = outside @ outside
    if squared_length <= REDUNDANT * (column @ column):
        return np.zeros_like(column)
    return np.asarray(outside / np.sqrt(squared_length))


class _KnotSearch:
    """The ways of extending one parent term along one input.

    A mirrored pair of hinges spans the same space as the line and the rising hinge h, so a knot gains
    (h . residuals)^2 / |the part of h outside the model|^2 on top of the line's gain. With the samples in falling
    order of the input, cumulative sums give the products with h for all knots at once.
    """

    def __init__(self, parent: Term, variable: int, inputs: Array) -> None:
        self.parent, self.variable = parent, variable
        heights = _column(parent, inputs)
        self.line = heights * inputs[:, variable]
        support = np.flatnonzero(heights)
        self.order = support[np.argsort(-inputs[support, variable], kind="stable")]
        self.heights, self.values = heights[self.order], inputs[self.order, variable]

        # Friedman's equations 43 and 45: how many samples lie between knots, and between a knot and either end.
        count, dimensions = len(support), inputs.shape[1]
        gap = max(1, int(-log2(-log(1 - RUN_PROBABILITY) / (dimensions * count)) / 2.5))
        margin = ceil(3 - log2(RUN_PROBABILITY / dimensions))
        places = np.arange(margin, count - margin, gap)
        self.places = places[(self.values[places] < self.values[0]) & (self.values[places] > self.values[-1])]
        self.knots = self.values[self.places]

        moments = np.cumsum(self.heights**2 * self.values ** np.arange(3)[:, None], axis=1)[:, self.places]
        self.outside = moments[2] - 2 * self.knots * moments[1] + self.knots**2 * moments[0]
        self.rounding = REDUNDANT * moments[2]
        self.directions_seen = 0

    def best(self, basis: Array, residuals: Array, least_gain: float) -> tuple[float, list[Term]]:
        """Return the greatest fall in squared error, and its terms: a pair of hinges, or the line if no knot helps."""
        direction = _new_direction(self.line, basis)
        along_line = float(direction @ residuals)
        vectors = np.vstack([residuals - along_line * direction, direction, basis[self.directions_seen :]])
        products = self._hinge_products(vectors)
        # The basis only grows, so each of its directions is subtracted once.
        self.outside -= np.sum(products[2:] ** 2, axis=0)
        self.directions_seen = len(basis)

        outside = self.outside - products[1] ** 2
        gains = products[0] ** 2 / np.where(outside > self.rounding, outside, np.inf)
        if gains.max(initial=0.0) <= least_gain:
            return along_line**2, [(*self.parent, Hinge(self.variable, 0, 0.0))]
        knot = float(self.knots[gains.argmax()])
        return along_line**2 + gains.max(), [(*self.parent, Hinge(self.variable, sign, knot)) for sign in (1, -1)]

    def _hinge_products(self, vectors: Array) -> Array:
        """Multiply each row of `vectors` by the rising hinge at each knot."""
        weighted = vectors[:, self.order] * self.heights
        totals = np.cumsum(weighted, axis=1)[:, self.places]
        moments = np.cumsum(weighted * self.values, axis=1)[:, self.places]
        return np.asarray(moments - self.knots * totals)


def _grow(inputs: Array, centred: Array, max_terms: int, max_degree: int, threshold: float) -> list[Term]:
    """Run the forward pass. The terms that it returns are linearly independent, and the first is the constant."""
    varying = np.flatnonzero(np.ptp(inputs, axis=0)).tolist()
    least_gain = threshold * float(centred @ centred)
    terms: list[Term] = [()]
    basis = np.full((1, len(inputs)), len(inputs) ** -0.5)
    searches = [_KnotSearch((), variable, inputs) for variable in varying]
    while searches and len(terms) + 2 <= max_terms:
        residuals = centred - basis @ centred @ basis
        gain, offered = max((search.best(basis, residuals, least_gain) for search in searches), key=lambda b: b[0])
        if gain <= least_gain:
            break
        size_before = len(terms)
        for term in offered:
            direction = _new_direction(_column(term, inputs), basis)
            if direction.any():
                terms.append(term)
                basis = np.vstack([basis, direction])
                if len(term) < max_degree:
                    used = {hinge.variable for hinge in term}
                    searches += [_KnotSearch(term, variable, inputs) for variable in varying if variable not in used]
        if len(terms) == size_before:
            break
    return terms


def _prune(design: Array, centred: Array, penalty: float) -> list[int]:
    """Run the backward pass, and return the columns to keep.

    Deleting column j raises the squared error by coefficient_j^2 / inv(B'B)_jj, where B holds the remaining columns.
    """
    kept = list(range(design.shape[1]))
    best, least_score = [0], np.inf
    while True:
        orthonormal, triangle = np.linalg.qr(design[:, kept])
        projection = centred @ orthonormal
        freedom = len(centred) - len(kept) - penalty * (len(kept) - 1) / 2
        if freedom > 0:
            # The floor lets the smaller of two exact fits win, whatever their rounding errors.
            error = float(max(np.sum((centred - orthonormal @ projection) ** 2), 1e-20 * (centred @ centred)))
            if (score := error / freedom**2) <= least_score:
                best, least_score = kept.copy(), score
        if len(kept) == 1:
            return best
        inverse = np.linalg.inv(triangle)
        losses = (inverse @ projection) ** 2 / np.sum(inverse**2, axis=1)
        del kept[1 + int(losses[1:].argmin())]


def _round_corners(terms: list[Term]) -> list[Term]:
    """Give each hinge side knots, halfway to the next knot or to the end of the data (Friedman's section 3.7).

    Only the knots of terms in the very same inputs count as neighbours.
    """

    def variables(term: Term) -> set[int]:
        return {hinge.variable for hinge in term}

    def rounded(hinge: Hinge, term: Term) -> Hinge:
        peers = [peer for other in terms if variables(other) == variables(term) for peer in other]
        knots = [peer.knot for peer in peers if peer.variable == hinge.variable]
        previous = max((knot for knot in knots if knot < hinge.knot), default=0.0)
        following = min((knot for knot in knots if knot > hinge.knot), default=1.0)
        return hinge._replace(below=(previous + hinge.knot) / 2, above=(hinge.knot + following) / 2)

    return [tuple(rounded(hinge, term) if hinge.sign else hinge for hinge in term) for term in terms]
