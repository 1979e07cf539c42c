import numpy as np
import pytest

import autonsga
from autonsga.problems.names import resolve_one


@pytest.mark.parametrize("preset", ["nsga2", "robust", "smpso", "moead", "auto"])
def test_proposing_and_accepting_whole_generations_is_the_compiled_run(preset):
    problem = resolve_one("MW3")
    algorithm = autonsga.Configuration(preset).for_run(problem.situation(777)).algorithm()
    evolution = algorithm.start(problem, seed=3, evaluations=777)
    while len((proposal := evolution.propose(1000)).genes):
        evolution.accept(proposal, *problem.measure(proposal.genes))
    whole = algorithm.run(problem, seed=3, evaluations=777)
    assert evolution.evaluations == 777 and np.array_equal(evolution.result().variables, whole.variables)


def test_children_that_come_back_late_and_reversed_still_converge():
    problem = resolve_one("ZDT1:n=8")
    evolution, late = autonsga.Configuration("nsga2").algorithm().start(problem, evaluations=8000), []
    while len((proposal := evolution.propose(30)).genes) or late:
        late += [proposal.rows(slice(None, None, -1))] if len(proposal.genes) else []
        if len(late) > 3 or not len(proposal.genes):
            back = late.pop(len(late) // 2)
            evolution.accept(back, *problem.measure(back.genes))
    result = evolution.result()
    assert result.evaluations == 8000
    assert autonsga.indicators.relative_hypervolume(result.objectives, problem.true_front()) < 0.02
