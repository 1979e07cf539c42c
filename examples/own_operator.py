"""A mutation of your own. Its declaration gives it flags, validation and lines in irace's file.

autonsga run --plugin own_operator.py --problem ZDT1 --mutation gaussian --gaussianDeviation 0.05
"""

import autonsga
from autonsga.components.mutation import mutation


@mutation("gaussian", deviation=autonsga.Real("gaussianDeviation", default=0.1, tune=(0.001, 1), log=True))
def gaussian(values, lower, upper, deviation, generator):
    """Take a normally distributed step, scaled by the variable's range."""
    return values + deviation * (upper - lower) * generator.standard_normal(len(values))


if __name__ == "__main__":
    fixed = {"mutation": "gaussian", "variation": "crossoverAndMutationVariation", "offspringPopulationSize": 50}
    print(autonsga.tune("ZDT1", parameters=fixed, space="paper", budget=400, evaluations=3000))
