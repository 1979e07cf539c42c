import os
import signal
import threading
import time

import numpy as np
import pytest
from oracles import crowding

import autonsga
from autonsga import EvolutionaryAlgorithm, UserError
from autonsga.components.replacement import ranking_and_crowding
from autonsga.components.variation import crossover_and_mutation
from autonsga.indicators import relative_hypervolume
from autonsga.problems.names import resolve_one


def test_every_role_can_be_plain_python():
    import moocore

    class Everything:
        def __init__(self):
            self.parts = []

        def add(self, objectives, variables):
            self.parts.append((objectives, variables))

        def contents(self):
            return [np.vstack(part) for part in zip(*self.parts, strict=True)]

    def swap(children, generator):
        mates = children.reshape(-1, 2, children.shape[1])[:, ::-1].reshape(children.shape)
        return np.where(generator.random(children.shape) < 0.5, children, mates)

    def density(front, fitness, density):
        density[front] = crowding(fitness.T[front])

    problem, archive = resolve_one("ZDT1:n=5"), Everything()
    algorithm = EvolutionaryAlgorithm(
        population_size=20,
        initialisation=lambda children, generator: generator.random(children.shape),
        evaluation=lambda children: problem.evaluate(children),
        termination=lambda evaluations: 3001 - evaluations,
        selection=lambda pool, generator: generator.integers(20, size=len(pool)),
        variation=crossover_and_mutation(
            crossover=swap,
            mutation=lambda values, generator: values + generator.normal(0, 0.2, len(values)),
            mutation_repair=lambda children, lower, upper: children.clip(lower, upper),
        ),
        replacement=ranking_and_crowding(ranking=lambda candidates: moocore.pareto_rank(candidates), density=density),
        archive=archive,
    )
    result = algorithm.run(problem)
    assert result.evaluations == len(archive.contents()[0]) == 3001
    assert relative_hypervolume(result.objectives, problem.true_front()) < 0.02


def test_a_python_replacement_decides_who_survives():
    def by_first_objective(candidates, discarded):
        return np.argsort(-candidates[:, 0])[: len(discarded)]

    result = EvolutionaryAlgorithm(replacement=by_first_objective).run("ZDT1", evaluations=3000)
    assert result.objectives[:, 0].max() < 0.001


@pytest.mark.parametrize(
    ("components", "message"),
    [
        ({"selection": lambda pool: np.full(len(pool), 10**6)}, "rows from 0 to 99"),
        ({"selection": lambda pool: [0]}, "returned the shape"),
        ({"selection": lambda poll: None}, "Did you mean 'pool'"),
        ({"replacement": lambda discarded: np.zeros(len(discarded))}, "different rows"),
        ({"selection": "tournement"}, "Did you mean 'tournament'"),
        ({"selection": crossover_and_mutation()}, "is no selection"),
    ],
)
def test_a_faulty_component_is_refused(components, message):
    with pytest.raises(UserError, match=message):
        EvolutionaryAlgorithm(**components).run("ZDT1", evaluations=500)


def test_the_observer_sees_each_generation_and_changes_nothing():
    seen = []
    watched = autonsga.run("WFG4", "robust", evaluations=1000, observer=lambda now: seen.append(now.result()))
    assert np.array_equal(watched.objectives, autonsga.run("WFG4", "robust", evaluations=1000).objectives)
    assert np.array_equal(seen[-1].objectives, watched.objectives)
    seen.clear()
    autonsga.run("WFG4", "nsga2", evaluations=450, observer=lambda now: seen.append(now.evaluations))
    assert seen == [100, 200, 300, 400, 450]


def test_a_run_can_end_by_time():
    started = time.monotonic()
    assert autonsga.run("ZDT1", seconds=0.2).evaluations > 100 and time.monotonic() - started >= 0.2


@pytest.mark.parametrize("problem", ["ZDT1", autonsga.Problem(lambda x: x, [(0, 1)] * 2)])
def test_ctrl_c_ends_a_long_run(problem):
    threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        autonsga.run(problem, evaluations=10**11)
