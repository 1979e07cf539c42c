"""A run whose evaluations come back late and out of order."""

import numpy as np


def told_late(configuration, problem, evaluations, batch, batches_out=5):
    evolution, out = configuration.algorithm().start(problem, evaluations=evaluations), []
    generator = np.random.default_rng(1)
    while True:
        if len((proposal := evolution.propose(batch)).genes):
            out.append(proposal)
        elif not out:
            return evolution.result()
        if len(out) > batches_out or not len(proposal.genes):
            back = out.pop(generator.integers(len(out)))
            evolution.accept(back, *problem.measure(back.genes))
