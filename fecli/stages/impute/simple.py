"""One fill for each column, or for each group of its rows."""

import math
from typing import Annotated, ClassVar

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Categories, Context, Values, Vocabulary, distinct_codes
from fecli.data.number_text import number_name
from fecli.data.selectors import ANY
from fecli.errors import DataError, listing, quote
from fecli.numerics.distribution import Distribution
from fecli.numerics.moments import mean_and_std, quantiles
from fecli.options import option
from fecli.parallel import map_columns
from fecli.stages.common.groups import Groups
from fecli.stages.impute.filling import By, Filling, Imputer, helper_columns, with_fills
from fecli.stages.method import Fit


class Fill(msgspec.Struct, frozen=True):
    value: float | str
    # Each group's number, or its position in `levels`.
    by_group: Floats = msgspec.field(default_factory=lambda: np.empty(0))
    levels: list[str] = []

    def apply(self, batch: Batch, name: str, groups: Ints | None) -> Values:
        missing = np.flatnonzero(batch.missing(name))
        overall = len(self.levels) if isinstance(self.value, str) else self.value
        fills = np.full(len(missing), overall, np.float64)
        if groups is not None and len(self.by_group):
            own = self.by_group.take(groups[missing], mode="clip")
            fills = np.where((groups[missing] < 0) | np.isnan(own), fills, own)
        if isinstance(self.value, str):
            return with_fills(batch, name, fills, [*self.levels, self.value])
        if isinstance(values := batch.values(name), Categories):
            # The column was empty in training, and now holds text.
            return values.put(missing, 0, [number_name(self.value)])
        return with_fills(batch, name, fills)


class Fills(Filling, frozen=True, tag="fills"):
    columns: dict[str, Fill]
    by: list[str] = []
    groups: Vocabulary | None = None

    def reads(self) -> list[str]:
        return [*self.columns, *self.by]

    def targets(self) -> list[str]:
        return list(self.columns)

    def fill(self, batch: Batch, to_fill: list[str]) -> dict[str, Values]:
        groups = None
        if self.groups is not None:
            groups = self.groups.codes(batch.key(self.by))
        filled = map_columns(lambda n: self.columns[n].apply(batch, n, groups), to_fill, len(batch))
        return dict(zip(to_fill, filled, strict=True))


def mode_fill(
    text: Categories, groups: Groups | None = None, weights: Floats | None = None
) -> Fill:
    overall = text.names[text.weighed(weights).argmax()]
    if groups is None:
        return Fill(overall)
    used, modes = distinct_codes(
        groups.statistic("mode", np.where(text.missing, np.nan, text.codes))
    )
    categories = [text.names[int(code)] for code in used]
    return Fill(overall, np.where(modes < 0, np.nan, modes), categories)


class Typical(Imputer, frozen=True):
    """Fills with a statistic of the column. That of text is the mode."""

    statistic: ClassVar[str]
    weighting = "native"

    by: By = []

    def overall(self, values: Floats, weights: Floats | None) -> float:
        raise NotImplementedError

    def learn(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        by = helper_columns(batch, context, self.by, "--by") if self.by else []
        categories = batch.key(by) if by else None
        groups = (
            None
            if categories is None
            else Groups.of(categories.codes, len(categories.names), batch.weights)
        )
        found = map_columns(lambda name: self.fit_column(batch, name, groups), columns, len(batch))
        fills = dict(zip(columns, found, strict=True))
        return Fit(
            Fills(fills, by, None if categories is None else Vocabulary(categories.names)),
            columns={name: {"fill": fill.value} for name, fill in fills.items()},
            findings={} if categories is None else {"groups": len(categories.names)},
        )

    def fit_column(self, batch: Batch, name: str, groups: Groups | None) -> Fill:
        if batch.kind(name) == "text":
            return mode_fill(batch.categories(name), groups, batch.weights)
        values = batch.numbers(name)
        if groups is None:
            return Fill(self.overall(values, batch.weights))
        return Fill(self.overall(values, batch.weights), groups.statistic(self.statistic, values))


class Median(Typical, frozen=True, tag="median"):
    """The median, or the mode of a categorical column.

    With --by it is learned per group. A group that is new or has no values gets the overall value.
    """

    example = "houses.csv -t price --by town"
    statistic = "median"

    def overall(self, values: Floats, weights: Floats | None) -> float:
        return float(quantiles(values, [0.5], weights)[0])


class Auto(Median, frozen=True, tag="auto"):
    """The median; for categories, the mode if at most 5% is missing, else a category `missing`.

    Where many values are missing, that often means "none", and the mode would invent facts.
    """

    example = "houses.csv -t price"

    def fit_column(self, batch: Batch, name: str, groups: Groups | None) -> Fill:
        if (
            batch.kind(name) == "text"
            and np.average(batch.missing(name), weights=batch.weights) > 0.05
        ):
            return Fill("missing")
        return super().fit_column(batch, name, groups)


class Mean(Typical, frozen=True, tag="mean"):
    """The mean, or the mode of a categorical column.

    With --by it is learned per group. A group that is new or has no values gets the overall value.
    """

    term = "均值填补"
    example = "houses.csv -t price --indicator"
    statistic = "mean"

    def overall(self, values: Floats, weights: Floats | None) -> float:
        return mean_and_std(values, weights=weights)[0]


class Mode(Typical, frozen=True, tag="mode"):
    """The most frequent value, or the smallest in a tie. With --by it is learned per group."""

    term = "众数填补"
    statistic = "mode"
    example = "houses.csv -t price"

    def overall(self, values: Floats, weights: Floats | None) -> float:
        distribution = Distribution.of(values, weights)
        return float(distribution.values[distribution.counts.argmax()])


class Constant(Imputer, frozen=True, kw_only=True, tag="constant"):
    """The constant --value. Text fills only categorical columns, so that numbers stay numbers."""

    kinds = ANY
    weighting = "native"
    example = "houses.csv -c notes --value none"

    value: Annotated[str, option("The number or text to fill with.", metavar="VALUE")]

    def learn(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        number = _as_number(self.value)
        unfit = [name for name in columns if number is None and batch.kind(name) == "number"]
        named = batch.name_set().expand(self.columns, "--columns", batch.of_kind)
        if wrong := [name for name in unfit if named.get(name)]:
            raise DataError(
                f"column {quote(wrong[0])} holds numbers, and --value {quote(self.value)} is not "
                "one. Give a number, or add --text if the column is text."
            )
        fills = {
            name: Fill(self.value if number is None or batch.kind(name) == "text" else number)
            for name in columns
            if name not in unfit
        }
        left = [name for name in unfit if batch.missing(name).any()]
        warning = (
            f"--value is not a number, so the missing values in {listing(left)} are not filled."
        )
        return Fit(
            Fills(fills),
            columns={name: {"fill": fill.value} for name, fill in fills.items()},
            skipped=dict.fromkeys(unfit, "number"),
            warnings=[warning] if left else [],
        )


def _as_number(text: str) -> float | None:
    try:
        return number if math.isfinite(number := float(text)) else None
    except ValueError:
        return None
