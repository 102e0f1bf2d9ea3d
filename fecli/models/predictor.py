"""A fitted model as plain values, which a recipe can hold."""

import msgspec

from fecli.models.design import Design
from fecli.table.batch import Batch
from fecli.table.change import Change


class Predictor(msgspec.Struct, frozen=True):
    design: Design

    def reads(self) -> list[str]:
        return self.design.columns

    def apply(self, batch: Batch) -> Change:
        """Adds `prediction`, and a score for each class, under names that are free in the batch."""
        raise NotImplementedError
