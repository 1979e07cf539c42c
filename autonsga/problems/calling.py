"""Calls the user's function, and says at which design it raised."""

from collections.abc import Callable
from typing import Any

import numpy as np

from autonsga.common.errors import ObjectiveError
from autonsga.native.kernel import Matrix
from autonsga.problems.encoding import Encoding
from autonsga.problems.returns import Malformed, Outcomes, Reader, joined
from autonsga.problems.values import PLAIN_NUMBERS

SEQUENCES = frozenset({tuple, list})


class Caller:
    """The function gets new arrays, which it may change."""

    def __init__(self, function: Callable[..., Any], name: str, encoding: Encoding, vectorized: bool) -> None:
        self.function, self.name, self.encoding, self.vectorized = function, name, encoding, vectorized
        self.is_bare = encoding.is_declared and not encoding.is_mapping

    def arguments(self, genes: Matrix, are_rounded: bool = False) -> list[Any]:
        """The argument of each call. Rounded genes of a bare `Bits` or `Permutation` are its numbers already."""
        numbers = genes if are_rounded and self.is_bare else self.encoding.decode(genes)
        return [self.encoding.batch(numbers)] if self.vectorized else self.encoding.designs(numbers)

    def call(self, genes: Matrix, are_rounded: bool = False) -> Any:
        """What one call returns."""
        (argument,) = self.arguments(genes, are_rounded)
        try:
            return self.function(argument)
        except (Exception, SystemExit) as error:
            raise self.failure(error, genes) from None

    def outcomes(self, genes: Matrix, reader: Reader, are_rounded: bool = False) -> Outcomes:
        if not len(genes):
            return Outcomes(np.empty((0, len(reader.objectives))), np.empty((0, len(reader.constraints))), [])
        if not self.vectorized:
            return self._one_by_one(genes, reader, are_rounded)
        if reader.is_ambiguous(len(genes)):  # one design alone shows whether results come in rows or in columns
            return joined([self.outcomes(genes[:1], reader), self.outcomes(genes[1:], reader)])
        return reader.read(self.call(genes, are_rounded), len(genes))

    def _one_by_one(self, genes: Matrix, reader: Reader, are_rounded: bool) -> Outcomes:
        """Plain lists of numbers, which most functions return, are gathered without the reader, for speed."""
        function, each, constrained = self.function, len(reader.objectives), len(reader.constraints)
        are_plain, ndarray = PLAIN_NUMBERS.issuperset, np.ndarray
        bare = -1 if constrained else each
        flat: list[Any] = []
        extras: dict[int, dict[str, Any]] = {}
        for row, design in enumerate(self.arguments(genes, are_rounded)):
            try:
                returned = function(design)
            except (Exception, SystemExit) as error:
                raise self.failure(error, genes[row : row + 1]) from None
            if type(returned) in SEQUENCES and len(returned) == bare:
                flat += returned  # the commonest form, whose members are looked at later, all at once
                continue
            values: Any = _flat_pair(returned, each, constrained) if constrained else returned
            if type(values) is ndarray and values.ndim == 1:
                values = values.tolist()
            if type(values) in SEQUENCES and len(values) == each + constrained and are_plain(map(type, values)):
                flat += values
                continue
            read = reader.read(returned)
            flat += read.objectives[0].tolist() + read.constraints[0].tolist()
            if read.extras:
                extras[row] = read.extras[0]
        if not constrained and not are_plain(map(type, flat)):
            rows = (tuple(flat[first : first + each]) for first in range(0, len(flat), each))
            flat = [value for row in rows for value in reader.read(row).objectives[0].tolist()]
        table = np.fromiter(flat, float, len(flat)).reshape(len(genes), each + constrained)
        listed = [extras.get(row, {}) for row in range(len(genes))] if extras else []
        return Outcomes(table[:, :each], table[:, each:], listed)

    def failure(self, error: BaseException, genes: Matrix) -> Exception:
        if isinstance(error, Malformed):
            return error
        if len(genes) > 1:  # a vectorised call: look for one design that fails alone
            for row in genes:
                try:
                    self.function(*self.arguments(row[None]))
                except Exception:
                    genes = row[None]
                    break
        batch = f"a batch of {len(genes)} points, the first of them " if len(genes) > 1 else ""
        where = shown(self.encoding, genes[:1])
        return ObjectiveError.caused_by(error, f"{self.name} raised an exception at {batch}{where}")


def shown(encoding: Encoding, genes: Matrix) -> str:
    """One design, for a message."""
    (design,) = encoding.named(encoding.decode(genes))
    plain = {name: value.tolist() if isinstance(value, np.ndarray) else value for name, value in design.items()}
    return ", ".join(f"{name}={value!r}" for name, value in plain.items())


def _flat_pair(returned: Any, objectives: int, constraints: int) -> list[Any] | None:
    """The objectives and the constraints end to end, if they came as two plain sequences of the right lengths."""
    if type(returned) not in SEQUENCES or len(returned) != 2:
        return None
    values, excesses = returned
    if type(values) is np.ndarray:
        values = values.tolist()
    if type(excesses) not in SEQUENCES:
        excesses = excesses.tolist() if type(excesses) is np.ndarray and excesses.ndim else (excesses,)
    if type(values) in SEQUENCES and len(values) == objectives and len(excesses) == constraints:
        return [*values, *excesses]
    return None
