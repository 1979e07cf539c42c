"""One declaration for each component. Its flags, help, validation, irace lines, docs and contract tests follow."""

import math
import sys
from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from typing import Any

from autonsga.common.errors import UserError, find, refuse_unknown
from autonsga.parameters.situation import Situation

Suits = Callable[[Situation], bool]
Value = str | int | float
SPACES = ("paper", "extended", "full")  # each holds the components of those before it


def always(situation: Situation) -> bool:
    return True


class Levels(tuple[Value, ...]):
    """A domain that lists its values, where a plain pair gives a range."""

    def __new__(cls, *values: Value) -> "Levels":
        return super().__new__(cls, values)

    def __getnewargs__(self) -> tuple[Value, ...]:
        return tuple(self)


Domain = tuple[float, float] | Levels


class Real:
    """A numeric flag. It may take the `valid` range, and a tuning tries the `tune` range, on a log scale if `log`.

    `paper` is its domain in the paper's space, where that differs. Without `tune`, tunings leave it alone.
    `full` is its domain in the full space, where that differs, and a space leaves it out unless it `suits` a problem.
    """

    def __init__(
        self,
        flag: str,
        *,
        default: float,
        tune: Domain | None = None,
        valid: tuple[float, float] = (0, math.inf),
        paper: Domain | None = None,
        full: Domain | None = None,
        suits: Suits = always,
        log: bool = False,
        help: str = "",
        aliases: tuple[str, ...] = (),
    ) -> None:
        self.flag, self.default, self.help, self.aliases = flag, default, help, aliases
        self.tune, self.valid, self.paper, self.log = tune, valid, paper, log
        self.full, self.suits = full, suits

    def parse(self, given: Any) -> Value:
        try:
            number = math.nan if isinstance(given, bool) else float(given)
        except (TypeError, ValueError):
            number = math.nan
        whole = isinstance(self, Integer)
        if not (math.isfinite(number) and self.valid[0] <= number <= self.valid[1]) or (whole and number % 1):
            raise UserError(f"--{self.flag} must be {self.accepts()}, not '{given}'.")
        return int(number) if whole else number

    def accepts(self) -> str:
        low, high = self.valid
        kind = "a whole number" if isinstance(self, Integer) else "a number"
        return f"{kind} of at least {low:g}" if high == math.inf else f"{kind} from {low:g} to {high:g}"


class Integer(Real):
    """A flag that takes whole numbers."""


class Choice:
    """A flag that selects one component of a role.

    An `implied` one need not be given: a flag of one of its components selects that component.
    A `listed` one has a line in irace's file even when it has only one component to choose from.
    """

    aliases: tuple[str, ...] = ()

    def __init__(
        self,
        flag: str,
        role: "Role",
        *,
        default: str,
        help: str = "",
        implied: bool = False,
        listed: bool = False,
        suits: Suits = always,
    ) -> None:
        self.flag, self.role, self.default, self.help = flag, role, default, help
        self.implied, self.listed, self.suits = implied, listed, suits

    def parse(self, given: Any) -> Value:
        return find(f"--{self.flag}", str(given), self.role.declarations)

    def accepts(self) -> str:
        return ", ".join(self.role.declarations)


Parameter = Real | Choice


class Declaration:
    """A kind of component. Call it with its parameters to get one: `sbx(index=30)`."""

    def __init__(
        self,
        role: "Role",
        name: str,
        function: Callable[..., Any],
        parameters: Mapping[str, Parameter],
        space: str,
        suits: Suits,
    ) -> None:
        self.role, self.name, self.function, self.parameters, self.space = role, name, function, parameters, space
        self.suits = suits
        self.__doc__ = function.__doc__

    @property
    def is_foreign(self) -> bool:
        return not getattr(self.function, "__module__", "").startswith("autonsga.")

    @property
    def summary(self) -> str:
        return " ".join((self.__doc__ or "").split("\n\n")[0].split())

    def __call__(self, **given: Any) -> "Component":
        refuse_unknown(f"parameter of {self.name}", given, self.parameters, "See `autonsga list components`")
        settings: dict[str, Any] = {}
        for name, parameter in self.parameters.items():
            value = given.get(name, parameter.default)
            settings[name] = parameter.role.adopt(value) if isinstance(parameter, Choice) else parameter.parse(value)
        return Component(self.role, self.function, settings)


class Component:
    """A function that plays a role, with the values of its parameters."""

    def __init__(self, role: "Role", function: Callable[..., Any], settings: Mapping[str, Any]) -> None:
        self.role, self.function, self.settings = role, function, settings

    @property
    def is_builder(self) -> bool:
        """Whether the function builds a step for a `run`, its first argument, and is not a step itself."""
        code = getattr(self.function, "__code__", None)
        return code is not None and code.co_varnames[:1] == ("run",)

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.settings.items())
        return f"{getattr(self.function, '__name__', type(self.function).__name__)}({settings})"


ROLES: dict[str, "Role"] = {}
READ_BY_ALL = (
    *("generator", "memory", "lower", "upper", "population_size", "offspring_size", "evaluations", "progress"),
    *("variables", "objectives", "true_objectives", "constraints", "violation", "fitness", "rank", "density"),
)
# The options of the commands and of the target runner, which a flag of the same name could never reach.
RESERVED_FLAGS = {
    *("problem", "config", "seed", "evaluations", "seconds", "indicator", "front", "plot", "workers", "plugin"),
    *("overwrite", "out", "start", "timeout", "scheduler", "scale", "points", "directory", "help"),
}


class Role:
    """A place in the algorithm, and the decorator that declares a component for it.

    Its components may read the state named in READ_BY_ALL and `reads`, and change only what it `writes`.
    `adapter` makes a step of a Python function. A role without one takes only compiled components.
    """

    revision = 0  # counts the declarations of all roles, so that what follows from them can be cached

    def __init__(
        self,
        name: str,
        *,
        reads: tuple[str, ...] = (),
        writes: tuple[str, ...] = (),
        adapter: Callable[..., Any] | None = None,
    ) -> None:
        self.name, self.reads, self.writes, self.adapter = name, reads, writes, adapter
        self.names = (*READ_BY_ALL, *reads, *writes)
        self.declarations: dict[str, Declaration] = {}
        self._module = sys._getframe(1).f_globals["__name__"]  # which another process imports to find the role
        ROLES[name] = self

    def __call__(
        self, name: str, /, *, space: Any = "extended", suits: Any = always, **parameters: Parameter
    ) -> Callable[[Callable[..., Any]], Declaration]:
        """`space` is the smallest space that holds the component: "paper", "extended", "full" or "none".

        A space leaves the component out unless it `suits` the situation of one of the problems.
        """
        space = find("space", str(space), (*SPACES, "none"))

        def declare(function: Callable[..., Any]) -> Declaration:
            for flag in (name, *(parameter.flag for parameter in parameters.values())):
                if not (flag.isascii() and flag.isidentifier() and flag[0].isalpha()):
                    raise UserError(f"irace cannot take the name '{flag}'. Use letters, digits and underscores.")
            declaration = Declaration(self, name, function, parameters, space, suits)
            if declaration.is_foreign:
                self._check_names(declaration)
            self.add(declaration)
            return declaration

        return declare

    def add(self, declaration: Declaration) -> None:
        self.declarations[declaration.name] = declaration
        Role.revision += 1

    def _check_names(self, new: Declaration) -> None:
        """A parameter must not hide part of the run's state, an option, or another component's different flag."""
        others = [one for role in ROLES.values() for one in role.declarations.values()]
        taken = {
            spelling.lower(): parameter
            for one in others
            if (one.role, one.name) != (self, new.name)
            for parameter in one.parameters.values()
            for spelling in (parameter.flag, *parameter.aliases)
        }
        for name, parameter in new.parameters.items():
            if name in self.names:
                raise UserError(f"{new.name} declares `{name}`, which names a part of the run. Rename the parameter.")
            other = taken.get(parameter.flag.lower(), parameter)
            is_same = (other.default, other.accepts()) == (parameter.default, parameter.accepts())
            if parameter.flag.lower() in RESERVED_FLAGS or not is_same:
                raise UserError(f"{new.name} declares --{parameter.flag}, which has another meaning. Rename the flag.")

    def adopt(self, given: Any) -> Component:
        """A component of this role, from a component, a declaration, its name, or any Python callable."""
        if isinstance(given, str):
            given = self.declarations[find(self.name, given, self.declarations)]
        if isinstance(given, Declaration):
            given = given()
        if isinstance(given, Component) and given.role is self:
            return given
        if not callable(given):
            raise UserError(f"{given!r} is no {self.name} component. Give one of those, or a function.")
        return Component(self, given, {})

    def __reduce__(self) -> tuple[Any, ...]:
        return _role_named, (self._module, self.name)


def _role_named(module: str, name: str) -> Role:
    import_module(module)
    return ROLES[name]


def walk(parameter: Parameter) -> Iterator[Parameter]:
    """A parameter and all those below it, some of them more than once."""
    yield parameter
    if isinstance(parameter, Choice):
        for declaration in parameter.role.declarations.values():
            for child in declaration.parameters.values():
                yield from walk(child)


def foreign_declarations() -> list[Declaration]:
    """The components that the user declared, which other processes have to be told about."""
    declared = (declaration for role in ROLES.values() for declaration in role.declarations.values())
    return [one for one in declared if one.is_foreign]
