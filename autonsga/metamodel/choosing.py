"""What the options of the metamodel commands say should vary."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from autonsga.algorithms.configuration import DEFAULT, Configuration, parameter_named
from autonsga.algorithms.spaces import ConfigurationSpace
from autonsga.common.errors import UserError
from autonsga.irace.parameter_file import load_space
from autonsga.parameters.declaration import Integer, Real
from autonsga.parameters.space import Dimension, checked_range
from autonsga.tuning.tuners.metamodel.space import NumericSpace

SIX_PARAMETERS = Path(__file__).with_name("six-parameters.txt")


def choose_space(config: Any, parameters: Any, file: str | Path | None) -> NumericSpace:
    """The parameters in a file, or those named, or all that `config` can tune, or else the paper's six."""
    default = Configuration(DEFAULT if config is None else config)
    if file is not None and parameters:
        raise UserError("--space and --parameter both say what varies. Give one of them.")
    if file is not None or (config is None and not parameters):
        return NumericSpace(default, load_space(file or SIX_PARAMETERS))
    if not parameters:
        declared = map(parameter_named, default.active())
        parameters = [one.flag for one in declared if isinstance(one, Real) and one.tune]
    if not isinstance(parameters, Mapping):
        texts = map(str, parameters if isinstance(parameters, list | tuple) else [parameters])
        parameters = {flag: ends.split(":") if ends else None for flag, _, ends in (t.partition("=") for t in texts)}
    dimensions = {one.name: one for one in (_dimension(str(flag), ends) for flag, ends in parameters.items())}
    return NumericSpace(default, ConfigurationSpace(list(dimensions.values())))


def _dimension(flag: str, ends: Any) -> Dimension:
    parameter = parameter_named(flag)
    flag = parameter.flag
    if not isinstance(parameter, Real):
        raise UserError(f"--{flag} is not a number, so a metamodel cannot vary it. Use `autonsga tune`.")
    if ends is None:
        of_paper = {one.flag: one.domain for one in load_space(SIX_PARAMETERS).dimensions}
        if not (domain := parameter.tune or of_paper.get(flag)):
            raise UserError(f"--{flag} declares no range. Give one, as in --parameter {flag}=LOW:HIGH.")
        ends = min(domain), max(domain)
    if not isinstance(ends, list | tuple) or len(ends) != 2:
        raise UserError(f"the range of {flag} must be two numbers, as in --parameter {flag}=LOW:HIGH.")
    low, high = checked_range(parameter, ends)
    kind = "i" if isinstance(parameter, Integer) else "r"
    return Dimension(flag, f"--{flag} ", kind, (low, high), parameter.log and low > 0)
