"""Which components and flags a generated space holds, and under which conditions."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from autonsga.common.errors import UserError
from autonsga.parameters.conditions import Expression, any_of, one_of
from autonsga.parameters.declaration import (
    SPACES,
    Choice,
    Declaration,
    Domain,
    Integer,
    Levels,
    Parameter,
    Real,
    Value,
    walk,
)
from autonsga.parameters.situation import REAL, Situation
from autonsga.parameters.space import Dimension, domain_of

# `paper` and `extended` depend on nothing but the kinds of variables: they always hold what suits a run like this.
ORDINARY = Situation(variables=30, objectives=2, constraints=0, kinds=frozenset({REAL}), evaluations=25_000)


class _Branch(NamedTuple):
    """A flag with one domain, and the options of each choice above it that lead to it. None is the root."""

    name: str
    parameter: Parameter
    domain: Domain
    parents: dict[str | None, list[str]]


class Pruned:
    """What a space keeps of the tree of parameters. The way to a `wanted` flag is kept even where it does not suit."""

    def __init__(
        self,
        root: Choice,
        space: str,
        situations: Sequence[Situation],
        domains: Mapping[str, Domain],
        dropped: Collection[str],
        wanted: Collection[str] = (),
    ) -> None:
        self.space, self.situations = space, situations
        self.domains, self.dropped, self.wanted = domains, dropped, wanted
        self.branches: dict[str, _Branch] = {}
        self._visit(root, None, "")

    def unreached(self) -> list[str]:
        reached = {branch.parameter.flag for branch in self.branches.values()}
        return [flag for flag in self.domains if flag not in reached]

    def dimensions(self) -> list[Dimension]:
        dimensions = []
        for name, parameter, domain, _ in self.branches.values():
            kind = "c" if isinstance(domain, Levels) else "i" if isinstance(parameter, Integer) else "r"
            log = kind != "c" and getattr(parameter, "log", False) and self.space != "paper" and float(domain[0]) > 0
            dimensions.append(Dimension(name, f"--{parameter.flag} ", kind, domain, log, self._condition(name)))
        return dimensions

    def _condition(self, name: str | None) -> Expression:
        if name is None:
            return True
        return any_of(
            one_of(parent, options)
            if parent and len(options) < len(self.branches[parent].domain)
            else self._condition(parent)
            for parent, options in self.branches[name].parents.items()
        )

    def _visit(self, parameter: Parameter, parent: str | None, option: str) -> None:
        if not self._suits(parameter):
            return
        if isinstance(parameter, Real):
            if domain := self.domains.get(parameter.flag) or self._range(parameter):
                self._add(parameter, domain, parent, option)
            return
        options = self.domains.get(parameter.flag) or self._options(parameter)
        if len(options) > 1:
            parent = self._add(parameter, options, parent, option)
        elif self._is_listed(parameter, options[0]):
            self._add(parameter, options, parent, option)
        for level in map(str, options):
            declaration = parameter.role.declarations[level]
            # A default is there even if the space does not hold it, but then its flags are left alone.
            if parameter.flag in self.domains or self._is_tuned(parameter, declaration):
                for child in declaration.parameters.values():
                    self._visit(child, parent, level if len(options) > 1 else option)

    def _add(self, parameter: Parameter, domain: Domain, parent: str | None, option: str) -> str:
        """A flag that has other values under another parent gets a second dimension."""
        name, count = parameter.flag, 1
        while name in self.branches and self.branches[name].domain != domain:
            count += 1
            name = f"{parameter.flag}.{count}"
        options = self.branches.setdefault(name, _Branch(name, parameter, domain, {})).parents.setdefault(parent, [])
        if option not in options:
            options.append(option)
        return name

    def _is_listed(self, choice: Choice, only: Value) -> bool:
        if choice.flag in self.domains or (only != choice.default and not choice.implied):
            return True
        return choice.listed and choice.flag not in self.dropped

    def _range(self, parameter: Real) -> Domain | None:
        if parameter.flag in self.dropped:
            return None
        declared = {"paper": parameter.paper, "full": parameter.full}.get(self.space) or parameter.tune
        if not declared or isinstance(declared, Levels):
            return declared
        try:
            return domain_of(parameter, declared)
        except UserError as error:
            raise UserError(f"{error} Mend `tune` or `valid` in the declaration of --{parameter.flag}.") from None

    def _options(self, choice: Choice) -> Levels:
        declarations = choice.role.declarations.values()
        options = [one.name for one in declarations if self._holds(choice, one) and self._suits(one)]
        if choice.implied:
            options = [one.name for one in declarations if _leads_to(one, self.domains)] or options
        return Levels(choice.default) if choice.flag in self.dropped or not options else Levels(*options)

    def _holds(self, choice: Choice, declaration: Declaration) -> bool:
        if declaration.space in SPACES[: SPACES.index(self.space) + 1]:
            return True
        # Every space needs the operators for other variables than reals.
        suited = [one for one in (ORDINARY, *self.situations) if choice.suits(one) and declaration.suits(one)]
        return declaration.space == "full" and bool(suited) and ORDINARY not in suited

    def _is_tuned(self, choice: Choice, declaration: Declaration) -> bool:
        if declaration.space == "full" and not self._holds(choice, declaration):
            return _leads_to(declaration, self.wanted)
        return self._suits(declaration)

    def _suits(self, part: Parameter | Declaration) -> bool:
        return not self.situations or any(map(part.suits, self.situations)) or _leads_to(part, self.wanted)


def _leads_to(part: Parameter | Declaration, flags: Collection[str]) -> bool:
    roots = part.parameters.values() if isinstance(part, Declaration) else [part]
    return bool(flags) and any(one.flag in flags for root in roots for one in walk(root))
