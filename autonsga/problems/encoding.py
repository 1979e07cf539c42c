"""How the user's designs are held in the engine: as rows of floats, the genes."""

import numpy as np

from autonsga.native.kernel import Indices, Matrix, Vector
from autonsga.parameters.situation import ORDERED, REAL


class Encoding:
    """Operators keep each gene within `lower` and `upper`. `kinds` says what each stands for."""

    def __init__(self, least: Vector, most: Vector, integers: Vector | None = None) -> None:
        self.integers = np.zeros(len(least), bool) if integers is None else integers
        self.kinds: Indices = np.where(self.integers, ORDERED, REAL).astype(np.uint32)
        self.least, self.most = least, most
        # An integer evolves as a real, so that small steps add up. Half a step more gives the ends an equal share.
        self.lower, self.upper = least - self.integers / 2, most + self.integers / 2

    def decode(self, genes: Matrix) -> Matrix:
        """The user's values, in a new array."""
        if not self.integers.any():
            return genes.copy()
        return np.where(self.integers, np.rint(genes).clip(self.least, self.most) + 0.0, genes)
