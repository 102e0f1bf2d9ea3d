"""Scales that shift and stretch."""

from typing import Annotated

from fecli.arrays import Floats
from fecli.numerics.moments import bounds, mean_and_std
from fecli.options import option
from fecli.stages.columnwise import ColumnFit, Columnwise, Rule, fit_each
from fecli.stages.method import ColumnMethod, Fit
from fecli.table.batch import Batch
from fecli.table.change import Change
from fecli.table.context import Context


class Linear(Rule, frozen=True, tag="linear"):
    center: float
    spread: float

    def apply(self, batch: Batch, name: str) -> Change:
        return Change(rewritten={name: (batch.numbers(name) - self.center) / self.spread})

    def undo(self, batch: Batch, name: str) -> Change:
        return Change(rewritten={name: batch.numbers(name) * self.spread + self.center})


class Scales(Columnwise[Linear], frozen=True, tag="scales"):
    pass


class Scaler(ColumnMethod, frozen=True):
    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        return fit_each(Scales, batch, columns, lambda name: self.measure(batch.numbers(name)))

    def measure(self, values: Floats) -> ColumnFit[Linear]:
        raise NotImplementedError


class ZScore(Scaler, frozen=True, tag="zscore"):
    """(x - mean) / std, with the sample deviation, as in SPSS and R."""

    term = "z-score标准化"
    example = "flows.csv -t attack"

    ddof: Annotated[int, option("0 matches scikit-learn.", ge=0, le=1)] = 1

    def measure(self, values: Floats) -> ColumnFit[Linear]:
        mean, std = mean_and_std(values, self.ddof)
        return ColumnFit(Linear(mean, std or 1.0), {"mean": mean, "std": std})


class MinMax(Scaler, frozen=True, tag="minmax"):
    """(x - min) / (max - min)."""

    term = "min-max标准化"
    example = "flows.csv -c 'bytes_*'"

    def measure(self, values: Floats) -> ColumnFit[Linear]:
        low, high = bounds(values)
        return ColumnFit(Linear(low, high - low or 1.0), {"min": low, "max": high})
