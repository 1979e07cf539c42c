"""Replacements say which child fills which place. They fill `moves`, and return how many there are."""

from functools import partial

import numpy as np

from autonsga.common import limits
from autonsga.common.errors import UserError
from autonsga.components._geometry import truncation
from autonsga.components._geometry.curvature import survival_scores
from autonsga.components._geometry.hypervolume import by_contribution
from autonsga.components._geometry.neighborhood import NEIGHBORHOOD_SIZE
from autonsga.components._geometry.niching import by_niche
from autonsga.components._survival.angles import by_penalised_distance
from autonsga.components._survival.duels import after_duels
from autonsga.components._survival.epsilon import by_epsilon
from autonsga.components._survival.nearest import by_distance
from autonsga.components._survival.standing import by_fronts
from autonsga.components.decomposition import aggregation, by_decomposition, normalisation
from autonsga.components.density import crowding, density
from autonsga.components.ranking import ranking
from autonsga.engine.python import PythonCall, whole_numbers
from autonsga.engine.state import Run
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Component, Integer, Real, Role


def _in_python(run: Run, component: Component) -> Step:
    call, size = PythonCall(run, component, {}), run.population_size

    def replace(start: int, stop: int) -> int:
        if "places" in call.outputs:
            given = call.filled(0, stop, "places", np.arange(size), discarded=None)
            remedy = f"the replacement must give each place its own row, or a child's from {size} to {stop - 1}."
            rows = whole_numbers(given, stop, remedy)
            places = np.flatnonzero(rows != np.arange(size))
            if (rows[places] < size).any():
                raise UserError(remedy)
            children = rows[places] - size
        else:
            remedy = f"the replacement must discard {stop - size} different rows from 0 to {stop - 1}."
            rows = whole_numbers(call.filled(0, stop, "discarded", np.full(stop - size, -1)), stop, remedy)
            if len(np.unique(rows)) < len(rows):
                raise UserError(remedy)
            places, children = rows[rows < size], np.setdiff1d(np.arange(size, stop), rows) - size
        run.moves[:, : len(places)] = places, children
        return len(places)

    return run.callback(replace)


replacement = Role("replacement", reads=("candidates",), writes=("places", "discarded"), adapter=_in_python)
REPLACEMENT = Choice("replacement", replacement, default="rankingAndCrowding", help="Who survives")
FRONTS = {
    "ranking": Choice("ranking", ranking, default="dominance", help="How solutions are sorted into fronts"),
    "density": Choice("densityEstimator", density, default="crowdingDistance", help="What breaks ties in a front"),
}


@replacement("rankingAndCrowding", space="paper", **FRONTS)
def ranking_and_crowding(run: Run, **parts: Component) -> Step:
    """Keep whole fronts, and cut the last one once by crowding: NSGA-II (Deb et al., 2002)."""
    return by_fronts(run, truncation.at_once, **parts)


@replacement("sequentialCrowding", **FRONTS)
def sequential_crowding(run: Run, **parts: Component) -> Step:
    """Cut the last front one solution at a time, with crowding kept up to date (Kukkonen and Deb, 2006)."""
    return by_fronts(run, truncation.one_by_one, **parts)


@replacement("hypervolumeContribution", **FRONTS)
def hypervolume_contribution(run: Run, **parts: Component) -> Step:
    """Cut the last front by least hypervolume contribution: SMS-EMOA (Beume et al., 2007)."""
    # A distant reference point keeps the extremes, which the search could otherwise lose for good.
    return by_fronts(run, lambda run, rows, **store: by_contribution(run, rows, 2.0, **store), **parts)


@replacement("referenceDirections", **FRONTS)
def reference_directions(run: Run, **parts: Component) -> Step:
    """Cut the last front by niches around evenly spread directions: NSGA-III (Deb and Jain, 2014)."""
    return by_fronts(run, by_niche, **parts)


@replacement("nearestNeighbor", space="full", **FRONTS)
def nearest_neighbor(run: Run, **parts: Component) -> Step:
    """Cut the last front by dropping one of its closest pair, again and again: SPEA2 (Zitzler et al., 2001)."""
    return by_fronts(run, by_distance, **parts)


@replacement("adaptiveGeometry", space="full", ranking=FRONTS["ranking"])
def adaptive_geometry(run: Run, ranking: Component) -> Step:
    """Cut the last front by spacing and nearness, in the norm that fits the front: AGE-MOEA (Panichella, 2019).

    With fewer children than half the population, the worst are dropped in turn, where otherwise the best are picked.
    """
    if 2 * run.offspring_size < run.population_size:
        return by_fronts(run, partial(by_distance, is_curved=True), ranking, crowding())
    return by_fronts(run, truncation.at_once, ranking, Component(density, survival_scores, {}))


@replacement("parentAgainstChild", space="full", **FRONTS)
def parent_against_child(run: Run, **parts: Component) -> Step:
    """Drop each parent or child that the other dominates, then cut by crowding: GDE3 (Kukkonen and Lampinen, 2005)."""
    return after_duels(run, by_fronts(run, truncation.one_by_one, **parts))


@replacement(
    "epsilonIndicator",
    space="full",
    kappa=Real(
        "ibeaKappa",
        default=0.05,
        tune=(0.01, 0.2),
        log=True,
        valid=(0.005, 100),
        help="The smaller, the more a solution's nearest rival alone counts",
    ),
)
def epsilon_indicator(run: Run, kappa: float) -> Step:
    """Drop the solution that the others come nearest to dominating, in turn: IBEA (Zitzler and Künzli, 2004)."""
    return by_epsilon(run, kappa)


@replacement(
    "anglePenalizedDistance",
    space="full",
    rate=Real(
        "rveaPenaltyRate",
        default=2.0,
        tune=(0.5, 8),
        log=True,
        valid=(0, 100),
        help="The larger, the later in the run the angle counts",
    ),
    period=Real(
        "rveaAdaptationPeriod",
        default=0.1,
        tune=(0.02, 0.5),
        log=True,
        valid=(1e-6, 1),
        help="The share of the run after which the objectives' ranges are taken anew",
    ),
)
def angle_penalised_distance(run: Run, rate: float, period: float) -> Step:
    """Keep for each direction the solution that is near it and near the ideal point: RVEA (Cheng et al., 2016)."""
    return by_penalised_distance(run, rate, period)


@replacement(
    "decomposition",
    space="full",
    aggregate=Choice(
        "aggregationFunction", aggregation, default="modifiedTschebyscheff", help="What a place minimises"
    ),
    normalise=Choice("normalizeObjectives", normalisation, default="true", help="Whether units are taken out first"),
    size=NEIGHBORHOOD_SIZE,
    limit=Integer(
        "maximumNumberOfReplacedSolutions",
        default=2,
        tune=(1, 4),
        valid=(1, limits.POPULATION),
        help="The most places that one child takes",
    ),
)
def decomposition(run: Run, aggregate: Component, normalise: Component, size: int, limit: int) -> Step:
    """Give each place its own weights, and let a child take nearby places: MOEA/D (Zhang and Li, 2007)."""
    return by_decomposition(run, aggregate, normalise, size, limit)
