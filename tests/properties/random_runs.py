"""Random configurations on random problems, and what must hold for each of them.

    AUTONSGA_CHECKED=1 python tests/properties/random_runs.py FIRST_SEED COUNT

Components come from the declarations, and variables from `autonsga.variables`, so new ones join by themselves.
"""

import faulthandler
import inspect
import sys

import moocore
import numpy as np

import autonsga
from autonsga import variables
from autonsga.algorithms.families import ALGORITHM
from autonsga.parameters.declaration import Choice, Integer, Levels
from autonsga.problems.names import resolve

BUILT_IN = ["ZDT", "DTLZ", "WFG", "DTLZ:m=4", "WFG:m=3,k=4,l=70", "MW", "LIRCMOP", "UF", "RE"]
BUILT_IN += ["TSP:n=9", "knapsack:n=12", "flowshop:n=6"]
SCALES = [1.0, 1.0, 1.0, 1e-200, 1e-12, 1e9, 1e140]
LARGEST_SIZE = 40  # populations beyond the budget would never breed


def draw_number(parameter, generator):
    domain = parameter.full or parameter.tune
    if domain is None and not parameter.flag.endswith("Size"):
        return parameter.default
    if isinstance(domain, Levels):
        return domain[generator.integers(len(domain))]
    low, high = domain or (1, LARGEST_SIZE)
    if parameter.flag.endswith("Size") and generator.random() < 0.9:
        low, high = parameter.valid[0], max(min(high, LARGEST_SIZE), parameter.valid[0])
    if generator.random() < 0.1:
        return [parameter.valid[0], low, high][generator.integers(3)]
    return int(generator.integers(low, high + 1)) if isinstance(parameter, Integer) else generator.uniform(low, high)


def draw_flags(generator, parameter=ALGORITHM, flags=None):
    """Any component, also one that no space holds, with values from its range and from the edge of what is valid."""
    flags = {} if flags is None else flags
    if not isinstance(parameter, Choice):
        flags.setdefault(parameter.flag, draw_number(parameter, generator))
        return flags
    names = list(parameter.role.declarations)
    is_usual = parameter is ALGORITHM and generator.random() < 0.7  # that family holds most components
    name = flags.setdefault(parameter.flag, parameter.default if is_usual else names[generator.integers(len(names))])
    for child in parameter.role.declarations[name].parameters.values():
        draw_flags(generator, child, flags)
    return flags


def draw_variable(generator):
    kind = getattr(variables, variables.__all__[generator.integers(len(variables.__all__))])
    size, wanted = int(generator.integers(1, 9)), next(iter(inspect.signature(kind).parameters))
    arguments = {"lower": (-2, size), "values": (range(size),), "size": (size,), "items": (size + 1,)}
    return kind(*arguments[wanted])


def draw_bounds(generator):
    count = int(generator.choice([1, 2, 3, 6, 12, 45, 70], p=[0.1, 0.2, 0.2, 0.25, 0.15, 0.05, 0.05]))
    form = generator.random()
    if form < 0.1:
        return [variables.Bits, variables.Permutation][generator.integers(2)](2 * count), {}
    if form < 0.3:
        return {f"v{number}": draw_variable(generator) for number in range(min(count, 4))}, {}
    if form < 0.5:
        return [(0, int(generator.integers(1, 11)))] * count, {"integers": True}
    ranges = [(0, 1), (0, 1), (-5, 5), (0.5, 0.5), (1e6, 1e6 + 1), (0, 1e-15), (-1e100, 1e100)]
    return [ranges[generator.integers(len(ranges))] for _ in range(count)], {}


class Case:
    """A problem with ties, constraints, failures and extreme scales, which keeps every point that it is given."""

    def __init__(self, generator):
        bounds, options = draw_bounds(generator)
        self.count, self.constraints = int(generator.integers(2, 9)), int(generator.choice([0, 0, 1, 2, 5]))
        self.levels = generator.choice([1, 3, 20, 1e9, 1e9])
        self.scales = generator.choice(SCALES, self.count + self.constraints)
        self.tightness, self.failing = generator.uniform(-0.2, 1.1), generator.choice([2, 2, 0.9, 0.5, -1])
        self.failure = generator.choice([np.nan, np.inf, -np.inf, 1e200])
        self.seen = []
        options |= {"objectives": self.count, "constraints": self.constraints, "vectorized": True}
        self.problem = autonsga.Problem(self, bounds, maximize=[bool(generator.random() < 0.2)] * self.count, **options)
        self.centres = generator.random((self.count + self.constraints + 1, 1, len(self.problem.lower)))

    def values(self, numbers):
        lower, upper = self.problem.lower, self.problem.upper
        shares = (numbers - lower) / np.maximum(upper - lower, 1e-300)
        distances = np.floor(4 * ((shares - self.centres) ** 2).cumsum(axis=2)[..., -1].T / len(lower) * self.levels)
        distances /= self.levels
        objectives = distances[:, : self.count] * self.scales[: self.count]
        constraints = (distances[:, self.count : -1] - self.tightness) * self.scales[self.count :]
        return np.where(distances[:, -1:] > self.failing, self.failure, objectives), constraints

    def __call__(self, batch):
        numbers = np.column_stack(list(batch.values()) if hasattr(batch, "values") else [batch]).astype(float)
        self.seen.append(numbers)
        objectives, constraints = self.values(numbers)
        return (objectives, constraints) if self.constraints else objectives


def from_outside(algorithm, problem, seed, budget, generator):
    """Evaluate the children here, and hand them back late and in any order."""
    evolution, out = algorithm.start(problem, seed=seed, evaluations=budget), []
    while True:
        proposal = evolution.propose(int(generator.integers(1, 12)))
        out += [proposal] if len(proposal.genes) else []
        if not out:
            return evolution.result()
        if not len(proposal.genes) or generator.random() < 0.7:
            late = out.pop(generator.integers(len(out)))
            evolution.accept(late, *problem.measure(late.genes))


def check(seed):
    generator = np.random.default_rng(seed)
    configuration, budget = autonsga.Configuration(draw_flags(generator)), int(generator.integers(1, 400))
    if configuration.is_auto and generator.random() < 0.97:
        budget = 1 + budget // 12  # it fits a model for each child, and is the same few configurations every time
    case = None if generator.random() < 0.15 else Case(generator)
    choices = [case.problem] if case else resolve(BUILT_IN[generator.integers(len(BUILT_IN))])
    problem = choices[generator.integers(len(choices))]
    configuration = configuration.for_run(problem.situation(budget))
    algorithm = configuration.algorithm()
    if generator.random() < 0.15:
        result = from_outside(algorithm, problem, seed, budget, generator)
    else:
        result = algorithm.run(problem, seed=seed, evaluations=budget)

    numbers, minimised = np.asarray(result.variables, float), result.objectives * problem.signs
    assert result.evaluations == budget or result.evaluations == problem.encoding.design_count < budget
    assert ((numbers >= problem.lower) & (numbers <= problem.upper)).all()
    assert len(minimised) < 2 or moocore.is_nondominated(minimised).all()
    if not case:
        objectives, constraints = problem.measure(numbers) if len(numbers) else (minimised, numbers)
        assert np.allclose(objectives, minimised, rtol=1e-12, atol=1e-300) and (constraints <= 0).all()
        return
    objectives, constraints = case.values(numbers)
    assert (
        np.array_equal(objectives, result.objectives) and (constraints <= 0).all() and (abs(objectives) < 1e150).all()
    )
    seen = np.vstack(case.seen)
    assert len(seen) == result.evaluations and ((seen >= problem.lower) & (seen <= problem.upper)).all()
    objectives, constraints = case.values(seen)
    usable = objectives[(constraints <= 0).all(axis=1) & (abs(objectives) < 1e150).all(axis=1)] * problem.signs
    assert (result.least_violation == 0) == (len(usable) > 0)
    if configuration.active().get("externalArchive") == "unboundedArchive" and len(usable):
        front = usable[moocore.is_nondominated(usable)] if len(usable) > 1 else usable
        assert len(minimised) and set(map(tuple, minimised)) <= set(map(tuple, front))


if __name__ == "__main__":
    faulthandler.enable()
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        print(seed, flush=True)  # after a crash, the last line names the case
        check(seed)
