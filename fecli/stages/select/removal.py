"""What every selection learns: which columns go."""

from fecli.data import Batch, Change
from fecli.errors import DataError
from fecli.stages.method import Learned


class Removal(Learned, frozen=True, tag="removal"):
    removed: list[str]
    needed: list[str] = []  # the chosen features; new rows may lack the removed ones

    def reads(self) -> list[str]:
        return self.needed

    def apply(self, batch: Batch) -> Change:
        if set(batch.names) <= set(self.removed):
            raise DataError("select would leave no column at all. Keep at least one.")
        return Change(removed=self.removed)
