"""Tuners that need an optional library."""

from importlib.util import find_spec

from autonsga.common.errors import UserError


def require_extra(extra: str, module: str, need: str) -> None:
    if find_spec(module) is None:
        raise UserError(f"{need}. Install autonsga with its extra: pip install '.[{extra}]'.")
