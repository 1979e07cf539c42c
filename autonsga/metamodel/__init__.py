"""Tuning through metamodels: regressions that predict an algorithm's quality from its parameters."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from autonsga.common.errors import UserError

if TYPE_CHECKING:
    from autonsga.metamodel.studying import study as study
    from autonsga.metamodel.tuning import tune as tune

_HOMES = {"study": "studying", "tune": "tuning"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'autonsga.metamodel' has no attribute {name!r}")
    if find_spec("sklearn") is None:
        raise UserError("metamodels need scikit-learn. Install autonsga with its extra: pip install '.[metamodel]'.")
    return getattr(import_module(f"autonsga.metamodel.{_HOMES[name]}"), name)
