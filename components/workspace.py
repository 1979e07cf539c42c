"""The arrays of one run, and the binding of components to them."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from typing import Any

import numpy as np

from autonsga.common import limits
from autonsga.common.errors import UserError, unknown
from autonsga.components.population import HALTED, VACANT
from autonsga.native.kernel import KERNELS, kernel
from autonsga.native.ordering import DIGIT_VALUES
from autonsga.native.random import seeded
from autonsga.native.step import Rows, Step, compiled_step, python_step
from autonsga.parameters.declaration import Component

# Children are bred and evaluated in chunks of about this many variables, which stay in the processor's cache.
CHUNK_VALUES = 2048
WORK_LINES = 8


@kernel
def ignore() -> None:
    pass


class Workspace:
    """A component's arguments are looked up by name in `resources`. docs/components.md lists the public ones."""

    def __init__(self, problem: Any, population_size: int, offspring_size: int, seed: int) -> None:
        self.problem, self.seed = problem, seed
        self.population_size, self.offspring_size = population_size, offspring_size
        self.variable_count = variables = len(problem.lower)
        self.objective_count = objectives = problem.objective_count
        brood = max(population_size, offspring_size + offspring_size % 2)
        self.rows = rows = population_size + brood
        self.check_size(rows)
        self.chunk_rows = min(max(2, CHUNK_VALUES // variables // 2 * 2), brood + brood % 2)
        self.errors: list[BaseException] = []
        self.cleanup = ExitStack()  # closed when the run ends
        offspring = np.empty((brood, variables))
        fitness = np.full((objectives, rows), VACANT)
        self.resources: dict[str, Any] = {
            "lower": problem.lower,
            "upper": problem.upper,
            "lowers": np.tile(problem.lower, self.chunk_rows),
            "uppers": np.tile(problem.upper, self.chunk_rows),
            "population_size": population_size,
            "offspring_size": offspring_size,
            "chunk_rows": self.chunk_rows,
            "rng": seeded(seed),
            "tally": np.zeros(3, np.int64),
            "gauges": np.array([0.0, 0.0, np.inf]),
            "variables": np.zeros((population_size, variables)),
            "objectives": fitness.T[:population_size],
            "offspring": offspring,
            "children": Rows(offspring),
            "child_objectives": Rows(np.zeros((brood, objectives))),
            "child_violation": Rows(np.zeros(brood)),
            "pool": Rows(np.zeros(brood, np.uint32)),
            "fitness": fitness,
            "candidates": Rows(fitness.T),
            "rank": np.zeros(rows, np.uint32),
            "density": np.zeros(rows),
            "discarded": np.zeros(brood, np.uint32),
            # In two objectives, a front's order on the second is the reverse of that on the first.
            "orders": np.tile(np.arange(rows, dtype=np.uint32), (1 if objectives == 2 else objectives, 1)),
            "destination": np.arange(rows, dtype=np.uint32),
            "spare": np.empty((2, 2 * rows), np.uint32),
            "work": np.empty((WORK_LINES, self.chunk_rows * variables + 8)),
            "sites": np.empty(max(self.chunk_rows * variables + 8, DIGIT_VALUES), np.uint32),
        }

    def check_size(self, rows: int) -> None:
        if rows * self.variable_count > limits.STORED_VALUES:
            raise UserError(
                f"{rows:,} solutions of {self.variable_count:,} variables exceed the limit of "
                f"{limits.STORED_VALUES:,} stored values. Use a smaller population."
            )

    def __getitem__(self, name: str) -> Any:
        if name == "generator" and name not in self.resources:
            self.resources[name] = np.random.default_rng(self.seed)
        resource = self.resources[name]
        return resource.array if type(resource) is Rows else resource

    def kernel(self, function: Callable[..., Any], **own: Any) -> Step:
        """Bind a kernel to this run's resources and to its `own`."""
        return compiled_step(function, self.resources | own)

    def idle(self) -> Step:
        """A step that does nothing."""
        return self.kernel(ignore)

    def callback(self, action: Callable[[int, int], int | None]) -> Step:
        """A step in Python. If it raises, the loop halts and the template raises the same again."""
        errors, tally = self.errors, self.resources["tally"]

        def halt(error: BaseException) -> None:
            errors.append(error)
            tally[HALTED] = 1

        return python_step(lambda start, stop: None if errors else action(start, stop), halt)

    def build(self, component: Component, **own: Any) -> Any:
        """Make a component ready for this run.

        A function whose first argument is `run` builds its own step. Any other is a step itself.
        """
        function = component.function
        code = getattr(function, "__code__", None)
        if code and code.co_varnames[:1] == ("run",):
            return function(self, **component.settings, **own)
        if getattr(function, "__hash__", None) and function in KERNELS:
            return self.kernel(function, **component.settings, **own)
        return self._bind_python(component, {**component.settings, **own})

    def _bind_python(self, component: Component, own: Mapping[str, Any]) -> Step:
        from inspect import signature

        role, function, parents = component.role, component.function, self.population_size
        gauges, tally = self["gauges"], self["tally"]
        live = {"progress": lambda: float(gauges[0]), "evaluations": lambda: int(tally[0])}
        available = {"generator": self["generator"], **self.resources, **own, **live}
        wanted = {}
        for name, parameter in signature(function).parameters.items():
            if name in available:
                wanted[name] = available[name]
            elif parameter.default is parameter.empty:
                raise unknown(f"argument of the {role.name}", name, available, "docs/components.md lists them")

        def current(name: str, resource: Any, start: int, stop: int) -> Any:
            if name == "discarded":
                return resource[: stop - parents]
            if name in live:
                return resource()
            return resource.array[start:stop] if type(resource) is Rows else resource

        def call(start: int, stop: int) -> int | None:
            if start == stop and role.output:
                return None
            returned = function(**{name: current(name, value, start, stop) for name, value in wanted.items()})
            if not role.output:
                return None if returned is None else int(returned)
            output = current(role.output, available[role.output], start, stop)
            try:
                if returned is not None:
                    if np.shape(returned) != output.shape:
                        raise UserError(f"the {role.name} returned the shape {np.shape(returned)}, not {output.shape}.")
                    output[...] = returned
                if role.check:
                    role.check(output, parents)
            except BaseException:
                output[...] = 0  # compiled code reads it before the loop halts
                raise
            return None

        return self.callback(call)
