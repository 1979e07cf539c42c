"""A configurable multi-objective evolutionary algorithm, and the tools that tune it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from autonsga.algorithms.configuration import Configuration as Configuration
    from autonsga.algorithms.template import EvolutionaryAlgorithm as EvolutionaryAlgorithm
    from autonsga.common.errors import ObjectiveError as ObjectiveError
    from autonsga.common.errors import UserError as UserError
    from autonsga.engine.result import Result as Result
    from autonsga.parameters.declaration import Integer as Integer
    from autonsga.parameters.declaration import Real as Real
    from autonsga.problems.custom import Problem as Problem
    from autonsga.solving.search import Search as Search
    from autonsga.solving.single import run as run
    from autonsga.study.comparing import compare as compare
    from autonsga.tuning.explaining import explain as explain
    from autonsga.tuning.racing import tune as tune

# Imported on first use, since every start of the target runner pays for what this file imports.
_HOMES = {
    "Configuration": "algorithms.configuration",
    "EvolutionaryAlgorithm": "algorithms.template",
    "Integer": "parameters.declaration",
    "ObjectiveError": "common.errors",
    "Problem": "problems.custom",
    "Real": "parameters.declaration",
    "Result": "engine.result",
    "Search": "solving.search",
    "UserError": "common.errors",
    "compare": "study.comparing",
    "explain": "tuning.explaining",
    "run": "solving.single",
    "tune": "tuning.racing",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name in ("components", "indicators", "metamodel", "variables"):
        return import_module(f"autonsga.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'autonsga' has no attribute {name!r}")
    return getattr(import_module(f"autonsga.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
