"""Components written in Python. They see read-only views, and their output is checked before compiled code reads it."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from autonsga.common.errors import UserError, unknown
from autonsga.engine.population import EVALUATIONS, PROGRESS
from autonsga.engine.state import Run
from autonsga.native.step import Rows, Step
from autonsga.parameters.declaration import Component

Reader = Callable[[int, int], Any]


def read_only(array: Any) -> Any:
    view = array.view()
    view.flags.writeable = False
    return view


def _reader(value: Any) -> Reader:
    if isinstance(value, Rows):
        view = read_only(value.array)
        return lambda start, stop: view[start:stop]
    fixed = read_only(value) if isinstance(value, np.ndarray) else value
    return lambda start, stop: fixed


def _reader_of_state(run: Run, name: str, asker: str) -> Reader:
    status, counters = run.status, run.counters
    if name == "progress":
        return lambda start, stop: float(status[PROGRESS])
    if name == "evaluations":
        return lambda start, stop: int(counters[EVALUATIONS])
    if name == "memory":
        return _reader(run.keep(asker, dict))
    if name == "objectives":
        return _reader(run.candidates[: run.population_size])
    value = run.need(name, asker)
    return _reader(Rows(value) if name in ("children", "pool", "candidates") else value)


class PythonCall:
    """Calls a component with the arguments that it names. `own` are those that only its role has."""

    def __init__(self, run: Run, component: Component, own: Mapping[str, Any]) -> None:
        from inspect import signature

        self.function, role = component.function, component.role
        self.asker = f"the {role.name}"
        self.readers: dict[str, Reader] = {}
        self.outputs: list[str] = []
        for name, parameter in signature(self.function).parameters.items():
            if name in role.writes:
                self.outputs.append(name)
            elif name in component.settings or (name in own and name in role.names):
                self.readers[name] = _reader({**own, **component.settings}[name])
            elif name in role.names:
                self.readers[name] = _reader_of_state(run, name, self.asker)
            elif parameter.default is parameter.empty:
                raise unknown(f"argument of {self.asker}", name, role.names, "docs/components.md lists them")

    def __call__(self, start: int, stop: int, **outputs: Any) -> Any:
        arguments = {name: read(start, stop) for name, read in self.readers.items()}
        try:
            return self.function(**arguments, **{name: outputs[name] for name in self.outputs})
        except ValueError as error:
            if "read-only" not in str(error):
                raise
            raise UserError(f"{self.asker} changed an array that is not its output. Change a copy of it.") from error

    def filled(self, start: int, stop: int, name: str, output: Any, **others: Any) -> Any:
        """The output, whether the component returns it or fills it in place."""
        returned = self(start, stop, **{name: output}, **others)
        if returned is None:
            return output
        try:
            values = np.asarray(returned)
        except ValueError:
            values = np.asarray(None)
        if values.shape != output.shape or values.dtype.kind not in "biuf":
            raise UserError(f"{self.asker} returned the shape {values.shape}, not numbers of the shape {output.shape}.")
        return values


def whole_numbers(values: Any, limit: int, message: str) -> Any:
    if not ((values >= 0) & (values < limit) & (values == np.floor(values))).all():
        raise UserError(message)
    return values.astype(np.uint32)


def writing_genes(inside: bool) -> Callable[..., Step]:
    """The adapter of a role whose output is `children`. Those that no repair follows must stay `inside` the bounds."""

    def adapt(run: Run, component: Component, **own: Any) -> Step:
        # Parents may come from outside the population, and `pool` counts those too.
        guests = {"variables": run.parents} if run.has_guests and "pool" in component.role.reads else {}
        call, children, problem = PythonCall(run, component, own | guests), run.children, run.problem

        def fill(start: int, stop: int) -> None:
            if start == stop:
                return
            values = call.filled(start, stop, "children", children[start:stop].copy())
            if inside and (outside := ~((values >= problem.lower) & (values <= problem.upper))).any():
                row, column = np.argwhere(outside)[0]
                raise UserError(
                    f"{call.asker} gave variable {column + 1} the value {values[row, column]:g}, outside its bounds "
                    f"({problem.lower[column]:g}, {problem.upper[column]:g}). Clip the children to `lower` and `upper`."
                )
            children[start:stop] = values

        return run.callback(fill)

    return adapt
