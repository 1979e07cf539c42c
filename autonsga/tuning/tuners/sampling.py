"""Random search, and the contest that it shares with every tuner that proposes one configuration after another."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from autonsga.algorithms.configuration import Configuration
from autonsga.algorithms.spaces import ConfigurationSpace
from autonsga.batch.runner import Runner
from autonsga.parameters.declaration import Value
from autonsga.tuning.tuners import Steps, Trial, Tuner

Point = Mapping[str, Value]
Instance = tuple[int, int]  # a problem's place and a seed

ROUND = 12  # configurations at a time. It does not follow the workers, since the result must not
FINAL_SHARE, FINALISTS, ELITES = 0.25, 16, 4
FEWEST_INSTANCES, FEWEST_CONFIGURATIONS = 8, 20  # for a configuration that is not pruned, and of such in the budget
FIRST_RUNG = 2


class RandomTuner(Tuner):
    """Every configuration runs on the same instances, and is pruned where its mean is worse than the median so far.

    The last quarter of the runs is a final between the best, on fresh instances, with half dropped at each stage.
    """

    title = "Random search"
    fewest_runs = 60

    def __init__(self, space: ConfigurationSpace, starts: Sequence[Point], problems: int, seed: int) -> None:
        super().__init__()
        self.space, self.starts, self.problems, self.seed = space, starts, problems, seed
        self.generator = np.random.default_rng(seed)
        self.configurations: dict[int, Configuration] = {}
        self.costs: dict[int, list[float]] = {}

    def propose(self, number: int, start: Point | None) -> Point:
        return start or self.space.random_point(self.generator)

    def learn(self, number: int, mean: float, instances: int, is_pruned: bool) -> None:
        """Hear how a configuration did on its first so many instances."""

    def search(self, runs: int, runner: Runner) -> Steps:
        stream, left = self._instances(), runs - int(FINAL_SHARE * runs)
        whole_turns = -(-FEWEST_INSTANCES // self.problems) * self.problems
        shared = list(islice(stream, max(FIRST_RUNG, min(whole_turns, left // FEWEST_CONFIGURATIONS))))
        rungs = sorted({min(FIRST_RUNG * 2**power, len(shared)) for power in range(len(shared).bit_length())})
        means: dict[int, list[float]] = {rung: [] for rung in rungs}
        starts = iter(self.starts)
        while size := min(ROUND, (left - self._spent()) // len(shared)):
            alive = list(range(len(self.costs) + 1, len(self.costs) + 1 + size))
            for number in alive:
                self.configurations[number] = self.space.configuration(self.propose(number, next(starts, None)))
                self.costs[number] = []
            for done, rung in zip([0, *rungs], rungs, strict=False):
                yield from self._run(alive, shared[done:rung])
                means[rung] += map(self._mean, alive)
                median = float(np.median(means[rung]))
                ended = [number for number in alive if rung == len(shared) or self._mean(number) > median]
                for number in ended:
                    self.learn(number, self._mean(number), rung, is_pruned=rung < len(shared))
                alive = [number for number in alive if number not in ended]
            self.elites.append(self._ranked(list(self.costs))[:ELITES])
        yield from self._hold_final(stream, runs)

    def _hold_final(self, stream: Iterator[Instance], runs: int) -> Steps:
        ranked = self._ranked(list(self.costs))
        alive = [number for number in ranked if len(self.costs[number]) == len(self.costs[ranked[0]])][:FINALISTS]
        for stages in (3, 2, 1):
            yield from self._run(alive, list(islice(stream, (runs - self._spent()) // stages // len(alive))))
            alive = self._ranked(alive)[: max(ELITES, len(alive) // 2)]
        self.elites.append(alive)

    def _instances(self) -> Iterator[Instance]:
        """The problems in turns, each turn in a new order."""
        generator = np.random.default_rng([self.seed, 1])
        while True:
            for place in generator.permutation(self.problems).tolist():
                yield place, int(generator.integers(1, 2**31))

    def _run(self, numbers: list[int], instances: list[Instance]) -> Generator[list[Trial], list[float], None]:
        # One instance at a time, so that each run is judged with its configuration's earlier ones in view.
        for instance in instances if numbers else ():
            costs = yield [Trial(number, self.configurations[number], *instance) for number in numbers]
            for number, cost in zip(numbers, costs, strict=True):
                self.costs[number].append(cost)

    def _spent(self) -> int:
        return sum(map(len, self.costs.values()))

    def _mean(self, number: int) -> float:
        return sum(self.costs[number]) / len(self.costs[number])

    def _ranked(self, numbers: list[int]) -> list[int]:
        return sorted(numbers, key=lambda number: (-len(self.costs[number]), self._mean(number)))
