"""Tuning through metamodels: regressions that predict an algorithm's quality from its parameters."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from autonsga.tuning.extras import require_extra

if TYPE_CHECKING:
    from autonsga.metamodel.studying import study as study
    from autonsga.metamodel.tuning import tune as tune

_HOMES = {"study": "studying", "tune": "tuning"}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'autonsga.metamodel' has no attribute {name!r}")
    require_extra("metamodel", "sklearn", "metamodels need scikit-learn")
    return getattr(import_module(f"autonsga.metamodel.{_HOMES[name]}"), name)
