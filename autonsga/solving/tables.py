"""A result as the cells of a table."""

from typing import Any

from autonsga.common.naming import numbered
from autonsga.engine.result import Result
from autonsga.native.kernel import Matrix


def cell_of(value: Any) -> Any:
    return value if isinstance(value, int | float | str | None) else str(value)


def front_table(result: Result, only_named: bool = False) -> tuple[Matrix, Matrix, dict[str, list[Any]]]:
    """The last arguments of `front_files` and `write_front`. `only_named` leaves out constraints without names."""
    further = {name: list(map(cell_of, values)) for name, values in result.further_columns().items()}
    if only_named and list(further) == numbered("g", len(result.columns.constraint_names)):
        further = {}
    return result.objectives, result.variables, further
