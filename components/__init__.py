"""The parts that `EvolutionaryAlgorithm` delegates to, one module for each role."""
