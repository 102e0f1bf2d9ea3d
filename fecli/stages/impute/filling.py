"""What all imputers share: indicators, counts and the choice of predictors."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, ClassVar

import msgspec
import numpy as np

from fecli.arrays import Floats, Mask
from fecli.data import Batch, Change, Context, Values, choose_columns
from fecli.data.change import is_missing
from fecli.data.selectors import FEATURES
from fecli.errors import listing, quote
from fecli.numerics.moments import bounds
from fecli.numerics.picks import sample_rows
from fecli.options import column_list, option
from fecli.stages.common.extremes import refuse_extremes
from fecli.stages.common.space import Space
from fecli.stages.method import ColumnMethod, Fit, Learned, Nothing, Output

_MODEL_CELLS = 8_000_000
_PART_CELLS = 1 << 20


class Filling(Learned, frozen=True, kw_only=True):
    may_leave_missing: ClassVar[bool] = False

    indicators: dict[str, str] = {}  # the name of each column's indicator

    def targets(self) -> list[str]:
        """The columns that are filled."""
        raise NotImplementedError

    def fill(self, batch: Batch, to_fill: list[str]) -> dict[str, Values]:
        """The targets that have missing values in this batch, filled as far as they can be."""
        raise NotImplementedError

    def writes(self) -> dict[str, Output]:
        return {indicator: Output([name]) for name, indicator in self.indicators.items()}

    def apply(self, batch: Batch) -> Change:
        return self.change(batch, partial(self.fill, batch))

    def change(self, batch: Batch, fill: Callable[[list[str]], dict[str, Values]]) -> Change:
        absent = {name: batch.missing(name) for name in self.targets() if name in batch}
        to_fill = [name for name, missing in absent.items() if missing.any()]
        change = Change(edited=fill(to_fill) if to_fill else {})
        for name, missing in absent.items():
            left = _count_missing(change.edited[name]) if name in change.edited else 0
            change.counts[name] = {"filled": int(np.count_nonzero(missing)) - left}
            if left:
                change.counts[name]["unfilled"] = left
            if name in self.indicators:
                change.made_from[name] = {self.indicators[name]: missing}
        return change


class Predicting(Filling, frozen=True, kw_only=True):
    """Its model is linear, and would go on past the values that a column can take."""

    ranges: dict[str, tuple[float, float]] = {}  # in training; format 1 has none

    def within_range(self, name: str, fills: Floats) -> Floats:
        return fills.clip(*self.ranges[name]) if name in self.ranges else fills


def training_ranges(batch: Batch, columns: list[str]) -> dict[str, tuple[float, float]]:
    return {name: bounds(batch.numbers(name)) for name in columns if batch.kind(name) != "text"}


class Imputer(ColumnMethod, frozen=True):
    stage = "impute"
    kinds = FEATURES

    indicator: Annotated[
        bool,
        option(
            "Add NAME_missing, 0 or 1, for each column that has missing values or is in --columns."
        ),
    ] = False

    def learn(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        """A fit whose learned value is a `Filling`."""
        raise NotImplementedError

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        missing = describe_missing(batch, columns)
        empty = [
            n for n in columns if missing[n]["missing_share"] == 1 and "empty" not in self.kinds
        ]
        skipped = dict.fromkeys(empty, "all missing")
        if len(empty) == len(columns):
            return Fit(Nothing(), skipped=skipped)
        fit = self.learn(batch, [name for name in columns if name not in skipped], context)
        assert isinstance(fit.learned, Filling)
        filled, names = fit.learned.targets(), batch.name_set()
        indicators = {
            name: names.claim(f"{name}_missing")
            for name in filled
            if self.indicator and (self.columns or missing[name]["missing"])
        }
        learned = msgspec.structs.replace(fit.learned, indicators=indicators)
        change = learned.apply(batch) if learned.may_leave_missing else None
        findings = {name: missing[name] | fit.columns.get(name, {}) for name in filled}
        return replace(
            fit,
            learned=learned,
            change=change,
            columns=findings,
            skipped=skipped | fit.skipped,
            warnings=_warnings(findings, change) + fit.warnings,
        )


def _warnings(findings: dict[str, dict[str, Any]], change: Change | None) -> list[str]:
    warnings = [
        f"column {quote(name)} is {share:.0%} empty, so most of its values would be imputed. "
        "Consider --method drop-columns."
        for name, found in findings.items()
        if (share := found["missing_share"]) > 0.5
    ]
    if change and (left := [n for n, counts in change.counts.items() if "unfilled" in counts]):
        warnings.append(
            f"some values in {listing(left)} are still missing, as there was nothing to fill them "
            "from. A second impute step can fill them."
        )
    return warnings


class PredictingImputer(Imputer, frozen=True):
    using: Annotated[
        list[str],
        column_list("The predictors. By default, all other features, categorical ones included."),
    ] = []

    def predictors(self, batch: Batch, context: Context) -> list[str]:
        chosen = helper_columns(batch, context, self.using, "--using")
        return [name for name in chosen if not batch.missing(name).all()]

    def training_matrix(
        self, batch: Batch, used: set[str], context: Context
    ) -> tuple[Space, Floats, dict[str, Any]]:
        """The space of a model, the rows that it learns from, and a finding if they are not all."""
        space = Space.fit(batch, [name for name in batch.names if name in used])
        space.refuse_if_wide("--columns and --using")
        refuse_extremes(batch, space.numbers)
        most = max(_MODEL_CELLS // (space.width + 1), 20_000)
        if len(batch) <= most:
            return space, space.matrix(batch), {}
        rows = sample_rows(len(batch), most, context.random("impute", self.tag()))
        return space, space.matrix(batch.take(rows)), {"sampled_rows": most}


By = Annotated[list[str], column_list("Work within the groups of these columns.")]


def helper_columns(batch: Batch, context: Context, patterns: list[str], flag: str) -> list[str]:
    """The columns that help to fill others; without patterns, all features."""
    columns = choose_columns(batch, context, patterns, flag=flag).columns
    context.refuse_target(flag, columns, ", and would leak into the fills. Leave it out.")
    return columns


def with_fills(
    batch: Batch, name: str, fills: Floats, categories: list[str] | None = None
) -> Values:
    """Each missing value gets its fill: a number, a position in `categories`, or NaN for none."""
    missing = np.flatnonzero(batch.missing(name))
    if categories is not None:
        return batch.categories(name).put(
            missing, np.nan_to_num(fills, nan=-1).astype(np.int32), categories
        )
    filled = batch.numbers(name).copy()
    filled[missing] = fills
    return filled


def incomplete(batch: Batch, columns: list[str]) -> Mask:
    """The rows with a missing value in any of those columns that the batch has."""
    rows = np.zeros(len(batch), bool)
    for name in filter(batch.__contains__, columns):
        rows |= batch.missing(name)
    return rows


def in_parts(batch: Batch, width: int) -> Iterator[Batch]:
    """Parts whose matrices of this width stay small."""
    size = max(_PART_CELLS // (width + 1), 1024)
    return (batch.take(slice(at, at + size)) for at in range(0, len(batch), size))


def describe_missing(batch: Batch, columns: list[str]) -> dict[str, dict[str, Any]]:
    counts = {name: _count_missing(batch.values(name)) for name in columns}
    return {name: {"missing": n, "missing_share": n / len(batch)} for name, n in counts.items()}


def _count_missing(values: Values) -> int:
    return int(np.count_nonzero(is_missing(values)))
