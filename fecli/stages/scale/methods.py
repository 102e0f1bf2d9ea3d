"""The scales: each measures a column for a center, a spread or a bend."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Annotated, ClassVar

import msgspec
import numpy as np
from msgspec.structs import replace

from fecli.data import Batch, Context
from fecli.errors import UsageError, quote
from fecli.numerics.moments import bounds, distance, means_and_stds, quantiles
from fecli.options import column_list, option
from fecli.parallel import map_blocks, map_columns
from fecli.stages.columnwise import ColumnFit, Skip, fit_all
from fecli.stages.common.curves import Logarithm, Shift, settle_shift
from fecli.stages.method import ColumnMethod, Fit
from fecli.stages.scale.rules import Angle, Scale, Scales


class Scaler(ColumnMethod, frozen=True):
    stage = "scale"
    weighting = "native"
    is_centered: ClassVar[bool] = True  # if so, reversing flips the sign; else it swaps the ends

    reverse: Annotated[
        list[str], column_list("Columns where smaller is better, to be reversed (逆指标).")
    ] = []

    def measure(self, batch: Batch, name: str) -> ColumnFit[Scale] | Skip:
        raise NotImplementedError

    def measure_all(self, batch: Batch, names: list[str]) -> list[ColumnFit[Scale] | Skip]:
        """Override it in place of `measure` to take a block of columns at once."""
        measure = np.errstate(over="ignore")(partial(self.measure, batch))
        return map_columns(measure, names, len(batch))

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        turned = batch.name_set().expand(self.reverse, "--reverse", batch.of_kind)
        for name, is_named in turned.items():
            if is_named and name not in columns and batch.kind(name) != "empty":
                raise UsageError(f"--reverse: {quote(name)} is not scaled. Add it to --columns.")

        def settle(name: str, fit: ColumnFit[Scale] | Skip) -> ColumnFit[Scale] | Skip:
            if isinstance(fit, Skip):
                return fit
            if not math.isfinite(fit.rule.spread):
                return Skip("too wide", "its spread overflows a float, so it is not scaled.")
            if name in turned:
                ends = (0.0, -1.0) if self.is_centered else fit.rule.ends[::-1]
                return ColumnFit(replace(fit.rule, ends=ends), fit.findings | {"reversed": True})
            return fit

        return fit_all(
            Scales, batch, columns, lambda own: map(settle, own, self.measure_all(batch, own))
        )


class ZScore(Scaler, frozen=True, tag="zscore"):
    """(x - mean) / std, with the sample standard deviation, as in SPSS and R.

    A constant column becomes 0. --reverse flips the sign.
    """

    term = "z-score标准化"
    example = "flows.csv -t attack"

    ddof: Annotated[
        int, option("The variance is divided by n - ddof; 0 matches scikit-learn.", ge=0, le=1)
    ] = 1

    def measure_all(self, batch: Batch, names: list[str]) -> list[ColumnFit[Scale] | Skip]:
        @np.errstate(over="ignore")
        def moments(block: Sequence[str]) -> list[tuple[float, float]]:
            return means_and_stds(list(map(batch.numbers, block)), self.ddof, batch.weights)

        return [
            ColumnFit(Scale(mean, std or 1.0), {"mean": mean, "std": std})
            for mean, std in map_blocks(moments, names, len(batch))
        ]


class MinMax(Scaler, frozen=True, tag="minmax"):
    """(x - min) / (max - min), from 0 to 1 or over --range.

    A constant column becomes the low end. --reverse gives 1 - x. New values may fall outside the
    range, unless --clip is given.
    """

    term = "min-max标准化"
    example = "flows.csv -t attack -c 'bytes_*,duration' --reverse duration"
    is_centered = False

    range: Annotated[list[float], option("The ends of the new scale.", metavar="LOW,HIGH")] = (
        msgspec.field(default_factory=lambda: [0.0, 1.0])
    )
    clip: Annotated[bool, option("Keep new data inside the range.")] = False

    def __post_init__(self) -> None:
        if len(self.range) != 2 or self.range[0] >= self.range[1]:
            raise UsageError("--range takes a low end and a higher one, such as --range=-1,1.")

    def measure(self, batch: Batch, name: str) -> ColumnFit[Scale]:
        low, high = bounds(batch.numbers(name))
        ends, limits = (self.range[0], self.range[1]), (low, high) if self.clip else None
        scale = Scale(low, distance(low, high) or 1.0, ends=ends, limits=limits)
        return ColumnFit(scale, {"min": low, "max": high})


class LogMax(Scaler, frozen=True, tag="logmax"):
    """log10 x / log10 max, which runs from 0 to 1 for values of 1 and over.

    A column with zeros is shifted by 1, and negative values need --shift. A column whose maximum is
    1 or less is skipped, as the formula would divide by zero or reverse its order. --reverse gives
    1 - x.
    """

    term = "对数函数转换"
    example = "flows.csv -t attack -c 'bytes_*'"
    is_centered = False

    shift: Shift = None

    def measure(self, batch: Batch, name: str) -> ColumnFit[Scale] | Skip:
        low, high = bounds(batch.numbers(name))
        log = Logarithm(settle_shift(batch, name, low, self.shift), low, base=10.0)
        if (top := float(log.forward(np.array([high]))[0])) <= 0:
            warning = "its maximum is not over 1, so logmax skips it. Add --shift 1, or use minmax."
            return Skip("maximum not over 1", warning)
        return ColumnFit(Scale(spread=top, bend=log), {"max": high, "shift": log.shift})


class Arctan(Scaler, frozen=True, tag="arctan"):
    """2/π · atan x, which lies between -1 and 1.

    It learns nothing, and compresses values far from 0. --reverse flips the sign.
    """

    term = "反正切函数转换"
    example = "flows.csv -t attack -c duration"

    def measure(self, batch: Batch, name: str) -> ColumnFit[Scale]:
        return ColumnFit(Scale(bend=Angle()))


class Robust(Scaler, frozen=True, tag="robust"):
    """(x - median) / IQR, which outliers hardly move.

    A column whose quartiles are equal is only centred. --reverse flips the sign.
    """

    example = "houses.csv -t price"

    def measure(self, batch: Batch, name: str) -> ColumnFit[Scale]:
        q1, median, q3 = quantiles(batch.numbers(name), [0.25, 0.5, 0.75], batch.weights).tolist()
        iqr = distance(q1, q3)
        return ColumnFit(Scale(median, iqr or 1.0), {"median": median, "iqr": iqr})
