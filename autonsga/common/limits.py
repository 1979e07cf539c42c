"""The largest inputs that autonsga takes. Anything larger is refused before memory is allocated."""

from numbers import Integral

from autonsga.common.errors import UserError

VARIABLES = 100_000
OBJECTIVES = 32
POPULATION = 100_000
STORED_VALUES = 500_000_000  # (population + offspring + archive) x variables: 4 GB
EVALUATIONS = 10**12
RUNS = 10_000_000
WORKERS = 1024
SEED = 2**63 - 1
FILE_BYTES = 256 * 2**20


def whole(what: str, value: object, least: int, most: int) -> int:
    """`value` as an int, if it is a whole number within the limits."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        raise UserError(f"{what} must be a whole number from {least:,} to {most:,}, not {value!r}.")
    return int(value)
