"""Screenings may make a generation's children themselves, from many candidates. They return whether they did."""

from autonsga.common import limits
from autonsga.components._archives.front import front_of
from autonsga.components.candidates import candidate_steps
from autonsga.components.success import hypervolume_gain, share_of, success_record
from autonsga.engine.population import EVALUATIONS, ORIGIN, SCREENED
from autonsga.engine.state import Run
from autonsga.native.kernel import Counts, Matrix, Words, kernel
from autonsga.native.random import uniform
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Integer, Real, Role
from autonsga.parameters.situation import PERMUTATION, Situation

screening = Role("screening", writes=("children", "pool", "lineage"))
SCREENING = Choice("screening", screening, default="none", help="Whether a model chooses among many children")
MOST_VARIABLES = 1000  # beyond that, a model of some hundred points knows nothing


def _can_pay(situation: Situation) -> bool:
    return situation.variables <= MOST_VARIABLES and PERMUTATION not in situation.kinds


@screening("none", space="paper")
def unscreened(run: Run, selection: Step, variation: Step) -> Step:
    """Evaluate every child."""
    return run.declining


@screening(
    "localModel",
    space="full",
    suits=_can_pay,
    until=Integer(
        "screenedEvaluations",
        default=limits.EVALUATIONS,
        valid=(0, limits.EVALUATIONS),
        help="It stops after this many evaluations",
    ),
    least=Real("leastScreenedShare", default=0.6, tune=(0, 1), valid=(0, 1), help="Of the generations, when it fails"),
    most=Real("mostScreenedShare", default=0.9, tune=(0.3, 1), valid=(0, 1), help="And when it succeeds"),
    points=Integer("modelPoints", default=120, tune=(30, 200), valid=(2, 1000), help="The nearest points are modelled"),
    curvature=Real(
        "modelCurvature", default=300.0, tune=(0.1, 1000), log=True, valid=(0, 1e4), help="The quadratic part's weight"
    ),
    roundness=Real(
        "modelRoundness",
        default=1.0,
        tune=(0.001, 1),
        log=True,
        valid=(1e-6, 1),
        help="Below 1, distances follow the points' shape",
    ),
    candidates=Integer(
        "screenedCandidates", default=64, tune=(16, 128), log=True, valid=(2, 2000), help="Candidates in each round"
    ),
    rounds=Integer("screeningRounds", default=4, tune=(1, 10), valid=(1, 50), help="Each refines the best so far"),
    varied=Real("variedShare", default=0.25, tune=(0, 1), valid=(0, 1), help="Of the first round, by the variation"),
    step=Real(
        "screeningStep",
        default=1.3,
        tune=(0.2, 2),
        log=True,
        valid=(1e-6, 100),
        help="The longest, in radii of the model",
    ),
    spread=Real(
        "screeningSpread", default=3.0, tune=(0, 8), valid=(0, 30), help="Steps are up to this many halvings shorter"
    ),
    trust=Real(
        "screeningTrust",
        default=6.0,
        tune=(0.5, 8),
        log=True,
        help="How many steps a candidate may lie from a known point",
    ),
    extremes=Real(
        "extremeShare", default=0.2, tune=(0, 0.5), valid=(0, 1), help="How often it works at an end of the front"
    ),
    rivals=Integer(
        "focusTournamentSize",
        default=4,
        tune=(1, 16),
        log=True,
        valid=(1, 1000),
        help="Rivals for the point at which it works",
    ),
    reach=Real(
        "focusReach",
        default=0.1,
        tune=(0.01, 1),
        log=True,
        valid=(0, 1),
        help="The share of the front around that point",
    ),
)
def by_local_model(
    run: Run, selection: Step, variation: Step, until: int, least: float, most: float, **settings: float
) -> Step:
    """Model the points near one of the front, and evaluate the candidates that promise the most hypervolume."""
    if not _can_pay(run.problem.situation(None)) or run.counters[EVALUATIONS] >= until:
        return run.declining
    screen = candidate_steps(run, front_of(run), variation, **settings)
    record = success_record(run, "screening", SCREENED, ORIGIN, hypervolume_gain())
    return run.kernel(screen_at_times, screen=screen, record=record, until=until, least=least, most=most)


@kernel
def screen_at_times(
    stop: int,
    screen: Step,
    record: Matrix,
    until: int,
    least: float,
    most: float,
    lineage: Matrix,
    counters: Counts,
    rng: Words,
) -> int:
    is_due = counters[EVALUATIONS] < until and uniform(rng) < share_of(record, SCREENED, least, most)
    if is_due:
        screen.run(0, stop)
    for child in range(stop):
        lineage[child, ORIGIN] = SCREENED * is_due
    return is_due
