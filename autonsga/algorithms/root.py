"""The root of the tree of parameters, and what all families share."""

from autonsga.common import limits
from autonsga.components.constraints import CONSTRAINT_HANDLING, CONSTRAINT_SCALING
from autonsga.components.discrete import DISCRETE_VARIATION
from autonsga.components.novelty import NOVELTY
from autonsga.parameters.declaration import Choice, Integer, Parameter, Role

algorithm = Role("algorithm")
ALGORITHM = Choice("algorithm", algorithm, default="NSGAII", help="The kind of algorithm")
SIZES = (1, limits.POPULATION)
# The parameters of every family.
COMMON: dict[str, Parameter] = {
    "discrete_variation": DISCRETE_VARIATION,
    "novelty": NOVELTY,
    "constraint_scaling": CONSTRAINT_SCALING,
    "constraint_handling": CONSTRAINT_HANDLING,
    "pending": Integer(
        "pendingEvaluations",
        default=0,
        valid=(0, limits.POPULATION),
        help="Children out for evaluation at once. With 0 it is one generation",
    ),
}
