"""Discrete variations make the genes of bits, categories and permutations, and leave numbers to the variation."""

from autonsga.engine.state import Run
from autonsga.native.step import Step
from autonsga.parameters.declaration import Choice, Component, Role

discrete_variation = Role("discrete variation", writes=("children",))
DISCRETE_VARIATION = Choice(
    "discreteVariation", discrete_variation, default="crossoverAndMutation", help="How discrete genes vary"
)


def with_discrete_genes(run: Run, initialisation: Component) -> Step:
    return run.build(initialisation)


@discrete_variation("crossoverAndMutation", space="paper")
def crossover_and_mutation(run: Run, variation: Component) -> Step:
    """Cross pairs of parents, then mutate the children."""
    return run.build(variation)
