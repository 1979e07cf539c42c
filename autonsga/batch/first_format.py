"""The flags and options of autonsga 0.1.0. Folders of format 1 name a configuration by all of these that are active."""

FLAGS = frozenset(
    """algorithm algorithmResult populationSizeWithArchive externalArchive populationSize subsetSelection offspringRule
    offspringPopulationSize offspringFraction createInitialSolutions variation crossover sbxCrossoverDistributionIndex
    blxAlphaCrossoverAlphaValue laplaceCrossoverScale crossoverProbability crossoverRepairStrategy mutation
    polynomialMutationDistributionIndex uniformMutationPerturbation linkedPolynomialMutationDistributionIndex
    nonUniformMutationPerturbation powerLawMutationIndex mutationRate mutationProbability mutationProbabilityFactor
    mutationRepairStrategy deVariant deCrossoverRate deScaleFactor deRepairStrategy deShare selection
    selectionTournamentSize replacement ranking densityEstimator swarmSize""".split()  # noqa: SIM905
)
OPTIONS = frozenset(
    """NSGAII SMPSO externalArchive population crowdingDistanceArchive hypervolumeArchive unboundedArchive hypervolume
    distance absolute relative random latinHypercubeSampling scatterSearch crossoverAndMutationVariation
    differentialEvolutionVariation mixedVariation SBX BLX_ALPHA wholeArithmetic laplace round bounds polynomial uniform
    linkedPolynomial nonUniform powerLaw rand1 current1 tournament dominanceTournament rankingAndCrowding
    sequentialCrowding hypervolumeContribution referenceDirections dominance crowdingDistance""".split()  # noqa: SIM905
)
