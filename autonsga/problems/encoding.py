"""How the user's designs are held in the engine: as rows of floats, the genes.

`autonsga.variables` describes the three forms of a design: genes, numbers and values.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from autonsga.common.errors import UserError, refuse_unknown
from autonsga.common.naming import numbered
from autonsga.native.kernel import IndexMatrix, Indices, Matrix, Vector
from autonsga.native.ordering import KEYS_IN_A_VECTOR
from autonsga.native.step import Step, compiled_step
from autonsga.parameters.situation import BIT, CATEGORY, ORDERED, PERMUTATION, REAL
from autonsga.problems import decoding
from autonsga.problems.decoding import LISTED, LOGARITHMIC, PLAIN, RANKED, STEPPED, WHOLE
from autonsga.variables import LARGEST_WHOLE, Category, Cell, Integer, Real, Variable, fraction

MANY = 10**18  # more designs than any run can evaluate


class Field(NamedTuple):
    """A variable, and where its genes are."""

    name: str
    variable: Variable
    genes: slice


class Encoding:
    """Designs that are arrays of numbers from `least` to `most`. `Encoding.of` takes any variables.

    Operators keep each gene within `lower` and `upper`, and `kinds` says what it stands for. Any such genes decode to
    a valid design: all but reals are rounded, and those of a permutation are ranked.
    """

    is_mapping = False
    """Whether a design is a mapping of names to values, rather than one array."""
    is_declared = False
    """Whether it was made of the objects in `autonsga.variables`."""

    def __init__(
        self, least: Vector, most: Vector, integers: NDArray[np.bool_] | None = None, names: list[str] | None = None
    ) -> None:
        self.integers = np.zeros(len(least), bool) if integers is None else integers
        self.kinds: Indices = np.where(self.integers, ORDERED, REAL).astype(np.uint32)
        self.least, self.most = least, most
        # An integer evolves as a real, so that small steps add up. Half a step more gives the ends an equal share.
        self.lower, self.upper = least - self.integers / 2, most + self.integers / 2
        self.names = names or numbered("x", len(least))
        """One for each gene, and so for each column of a table."""
        self.permutations: list[slice] = []
        self._rules = np.where(self.integers, WHOLE, PLAIN)
        self._terms: Matrix = np.array([least, most], float)
        self._catalogue: Vector = np.empty(0)

    @staticmethod
    def of(variables: Variable | Mapping[str, Variable], names: list[str] | None = None) -> "Encoding":
        """A design is the array of a bare `Bits` or `Permutation`, whose columns may have `names`, or a mapping."""
        return DeclaredEncoding(variables, names)

    @cached_property
    def fields(self) -> list[Field]:
        return [
            Field(name, Integer(low, high) if whole and max(-low, high) <= LARGEST_WHOLE else Real(low, high), genes)
            for name, low, high, whole, genes in zip(
                self.names,
                self.least.tolist(),
                self.most.tolist(),
                self.integers.tolist(),
                (slice(gene, gene + 1) for gene in range(len(self.names))),
                strict=True,
            )
        ]

    @cached_property
    def kind_set(self) -> frozenset[int]:
        return frozenset(self.kinds.tolist())

    @cached_property
    def is_plain(self) -> bool:
        """Whether the genes are the numbers."""
        return bool((self._rules == PLAIN).all())

    @cached_property
    def has_finer_genes(self) -> bool:
        """Whether different genes can stand for the same design, even after the `rounding_step`."""
        return bool((self.kinds == ORDERED).any() or (self._rules == LOGARITHMIC).any())

    @cached_property
    def design_count(self) -> float:
        """How many different designs there are: a whole number, or infinity if no run could try them all."""
        if ((self.kinds == REAL) & (self.lower < self.upper)).any():
            return math.inf
        count: float = 1
        for field in self.fields:
            count *= min(field.variable.count, MANY)
            if count >= MANY:
                return math.inf
        return count

    def sites(self, *kinds: int) -> Indices:
        """The positions of the genes of these kinds."""
        if kinds not in self._sites:
            self._sites[kinds] = np.flatnonzero(np.isin(self.kinds, kinds)).astype(np.uint32)
        return self._sites[kinds]

    @cached_property
    def _sites(self) -> dict[tuple[int, ...], Indices]:
        return {}

    # From genes

    def decode(self, genes: Matrix) -> Matrix:
        """The numbers of each design, in a new array. Two designs are the same if these are."""
        numbers = np.array(genes, float, order="C")
        if not self.is_plain:
            self.decoding_step(numbers, numbers).run(0, len(numbers))
        return numbers

    def keys(self, genes: Matrix) -> list[bytes]:
        """For each row, what is equal for the same design and for no other."""
        return [row.tobytes() for row in self.decode(genes) + 0.0]

    def decoding_step(self, genes: Matrix, numbers: Matrix) -> Step:
        """The compiled step that decodes rows of `genes` into the same rows of `numbers`."""
        return self._step(genes, numbers, self._segments)

    def rounding_step(self, genes: Matrix) -> Step | None:
        """The step that makes bits and categories whole and permutations valid in place, if there are any."""
        return self._step(genes, genes, self._rounded_segments) if len(self._rounded_segments) else None

    def _step(self, genes: Matrix, numbers: Matrix, segments: IndexMatrix) -> Step:
        arguments = {"genes": genes, "numbers": numbers, "is_in_place": genes is numbers, "segments": segments}
        room = np.empty((3, 2 * len(self.lower) + KEYS_IN_A_VECTOR), np.uint32)
        scratch = {"order": room[0], "spare": room[1:], "scratch": np.empty(len(self.lower))}
        return compiled_step(
            decoding.decode_rows, arguments | scratch | {"terms": self._terms, "catalogue": self._catalogue}
        )

    @cached_property
    def _rounded_segments(self) -> IndexMatrix:
        rules = np.select([self.kinds == PERMUTATION, np.isin(self.kinds, (CATEGORY, BIT))], [RANKED, WHOLE], PLAIN)
        segments = self._segments_of(rules)
        return segments[segments[:, 0] != PLAIN]

    @cached_property
    def _segments(self) -> IndexMatrix:
        return self._segments_of(self._rules)

    def _segments_of(self, rules: NDArray[Any]) -> IndexMatrix:
        changes = (np.flatnonzero(np.diff(rules)) + 1).tolist()
        begins = sorted({0, *changes, *(block.start for block in self.permutations)})
        return np.column_stack([rules[begins], begins, [*begins[1:], len(rules)]]).astype(np.uint32)

    # From numbers

    def batch(self, numbers: Matrix) -> Any:
        """What a vectorised function gets. It may be `numbers` itself."""
        return numbers

    def designs(self, numbers: Matrix) -> list[Any]:
        """What the function gets for each row. Arrays may be views of `numbers`."""
        return list(self.batch(numbers))

    def named(self, numbers: Matrix) -> list[dict[str, Any]]:
        """Each design as a mapping of names to the user's values, whatever the function gets."""
        names = [field.name for field in self.fields]
        columns = [field.variable.each(numbers[:, field.genes]) for field in self.fields]
        return [dict(zip(names, values, strict=True)) for values in zip(*columns, strict=True)]

    @cached_property
    def columns(self) -> list[Variable]:
        """The variable that each column belongs to. Its `labels` are None unless the column holds text."""
        return [field.variable for field in self.fields for _ in range(field.variable.width)]

    def cells(self, numbers: Matrix) -> list[list[Cell]]:
        """Each design as a row of a table under `names`."""
        rows: list[list[Any]] = numbers.tolist()
        if self.is_plain:
            return rows
        return [[variable.cell(number) for variable, number in zip(self.columns, row, strict=True)] for row in rows]

    # To genes. A value that its variable cannot take is refused, by a message to which the caller may add the row.

    def encode(self, design: Any) -> Vector:
        """The genes of a design: a mapping of names to values, the values in order, or a row of a table."""
        if hasattr(design, "keys"):
            given = {str(name): design[name] for name in design.keys()}  # noqa: SIM118 (a Series iterates over values)
            names = [field.name for field in self.fields]
            if set(given) == set(self.names):
                return self.encode_cells([given[name] for name in self.names])
            refuse_unknown("variable", given, names)
            if missing := [name for name in names if name not in given]:
                raise UserError(f"the design has no value for {', '.join(missing[:8])}.")
            return self._encode([given[name] for name in names])
        if isinstance(design, str | set) or not isinstance(design, Iterable):
            raise UserError(f"{design!r} is not a design. Give a value for each of {', '.join(self.names[:8])}.")
        values = list(design)
        if self.is_mapping and len(values) == len(self.fields):
            return self._encode(values)
        return self.encode_cells(values)

    def encode_cells(self, cells: Sequence[Any]) -> Vector:
        """The genes of a row of a table, in the order of `names`. A cell is a value or its text."""
        if len(cells) != len(self.names):
            raise UserError(f"a design has {len(self.names)} values, not {len(cells)}.")
        return self._encode([cells[genes] if own.is_block else cells[genes.start] for _, own, genes in self.fields])

    def encode_numbers(self, numbers: Matrix) -> Matrix:
        """The genes of rows of numbers, such as a result's `variables`."""
        if not self.is_declared:
            return np.array(numbers, float)
        rows = [self.encode_cells(row) for row in self.cells(numbers)]
        return np.array(rows).reshape(len(numbers), len(self.names))

    def _encode(self, values: Sequence[Any]) -> Vector:
        genes: list[float] = []
        for field, value in zip(self.fields, values, strict=True):
            try:
                genes += field.variable.genes(value)
            except UserError as error:
                raise UserError(f"in the variable {field.name}, {error}.") from None
        return np.array(genes, float)


class DeclaredEncoding(Encoding):
    is_declared = True

    def __init__(self, variables: Variable | Mapping[str, Variable], names: list[str] | None) -> None:
        self.is_mapping = isinstance(variables, Mapping)
        self.fields, self.names, catalogue = [], [], [0.0]
        rules, terms = [], []
        for name, variable in variables.items() if isinstance(variables, Mapping) else [("x", variables)]:
            self.fields.append(Field(name, variable, slice(len(self.names), len(self.names) + variable.width)))
            prefix = f"{name}_" if self.is_mapping else name
            self.names += numbered(prefix, variable.width) if variable.is_block else [name]
            rule, own_terms = _rule(variable, len(catalogue))
            rules.append(rule)
            terms.append([*own_terms, variable.lower, variable.upper])
            if isinstance(variable, Category):
                catalogue += variable.numbers.tolist()
        self.names = names or self.names
        widths = [field.variable.width for field in self.fields]
        self._rules, self._catalogue = np.repeat(rules, widths), np.array(catalogue)
        self._terms = np.ascontiguousarray(np.repeat(np.array(terms, float), widths, axis=0).T)
        self.kinds = np.repeat([field.variable.kind for field in self.fields], widths).astype(np.uint32)
        self.integers = self.kinds != REAL
        self.least, self.most = self._terms[decoding.LEAST], self._terms[decoding.MOST]
        self.lower = self._terms[decoding.FIRST] - self.integers / 2
        self.upper = self._terms[decoding.LAST] + self.integers / 2
        self.permutations = [field.genes for field in self.fields if field.variable.kind == PERMUTATION]

    def batch(self, numbers: Matrix) -> Any:
        if not self.is_mapping:
            return self.fields[0].variable.column(numbers)
        return {name: variable.column(numbers[:, genes]) for name, variable, genes in self.fields}

    def designs(self, numbers: Matrix) -> list[Any]:
        return self.named(numbers) if self.is_mapping else list(self.batch(numbers))


def _rule(variable: Variable, catalogue_size: int) -> tuple[int, list[float]]:
    """How a variable's genes are decoded, and their terms from FIRST to DIVISOR."""
    if isinstance(variable, Category):
        return LISTED, [0, variable.count - 1, catalogue_size, 1, 1]
    unscaled = [variable.lower, variable.upper, 0, 1, 1]
    if not isinstance(variable, Real):
        return RANKED if variable.kind == PERMUTATION else WHOLE, unscaled
    if variable.log:
        return LOGARITHMIC, [math.log2(variable.lower), math.log2(variable.upper), 0, 1, 1]
    if variable.step is None:
        return PLAIN, unscaled
    if isinstance(variable, Integer) and variable.step == 1:
        return WHOLE, unscaled
    # Whole numbers over one divisor give 0.3, where three steps of 0.1 would give 0.30000000000000004.
    offset, stride = fraction(variable.lower), fraction(float(variable.step))
    divisor = math.lcm(offset.denominator, stride.denominator)
    if divisor > LARGEST_WHOLE:
        return STEPPED, [0, variable.count - 1, variable.lower, variable.step, 1]
    return STEPPED, [0, variable.count - 1, float(offset * divisor), float(stride * divisor), divisor]
