"""What a tuning returns."""

from dataclasses import dataclass

from autonsga.algorithms.configuration import Configuration
from autonsga.native.kernel import Matrix
from autonsga.study.comparison import Comparison
from autonsga.tuning.ledger import Spending
from autonsga.tuning.setup import Setup
from autonsga.tuning.validation import Validation


@dataclass(repr=False)
class Tuning:
    """`best` is the tuner's `winner`, unless the validation prefers the configuration to beat."""

    best: Configuration
    winner: Configuration
    elites: list[Configuration]
    verdict: list[str]
    fronts: dict[str, tuple[Matrix, Matrix]]
    """The objectives and the variables of the best front found, for a single problem or those without a reference."""
    spent: Spending
    setup: Setup
    judged: Validation | None

    @property
    def validation(self) -> Comparison | None:
        """The runs of the winner and its rivals on fresh seeds, unless they were switched off."""
        return self.judged.comparison if self.judged else None

    @property
    def is_improvement(self) -> bool:
        return self.judged is not None and self.judged.is_improvement

    def __repr__(self) -> str:
        return "\n".join([*self.verdict, str(self.spent), f"best: {self.best}"])
