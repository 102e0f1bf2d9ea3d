"""What every fitted model can do."""

from typing import Protocol

from fecli.arrays import Floats
from fecli.models.packed import Matrix


class Fitted(Protocol):
    def outputs(self, x: Matrix) -> Floats:
        """One column of numeric predictions or cluster numbers, or a score for each class."""

    def importances(self) -> Floats | None:
        """How much each column of the matrix counts, if the model tells."""
