"""Encodings that give each category a number."""

import unicodedata
from collections.abc import Iterable
from typing import Annotated

import numpy as np

from fecli.arrays import Floats
from fecli.data import MISSING, Batch, Categories, Change, Context, Values, Vocabulary
from fecli.data.number_text import number_name
from fecli.errors import DataError, UsageError, listing, quote
from fecli.options import option
from fecli.stages.columnwise import ColumnFit, Columnwise, Rule, fit_each
from fecli.stages.encode.pooling import PoolingEncoder, Slots, in_place_of
from fecli.stages.method import Fit


class Positions(Rule, frozen=True, tag="positions"):
    slots: Slots
    were_numbers: bool

    def apply(self, batch: Batch, name: str) -> Change:
        codes, unseen = self.slots.find(batch, name)
        missing = codes == MISSING
        codes[codes == len(self.slots)] = -1
        positions = np.where(missing, np.nan, codes) if missing.any() else codes
        return in_place_of(name, {name: positions}, {"unseen": unseen})

    def undo(self, batch: Batch, name: str) -> Change:
        numbers, names = batch.numbers(name), self.slots.names()
        # Undoing a later scale may leave a code a hair off its whole number.
        nearest = np.rint(numbers)
        is_code = (np.abs(numbers - nearest) < 1e-6) & (nearest >= 0) & (nearest < len(names))
        codes = np.where(is_code, nearest, MISSING).astype(np.int32)
        restored: Values
        if self.were_numbers and len(names) == self.slots.kept:
            restored = np.append(np.array(names, np.float64), np.nan).take(codes)
        else:
            used = Categories(codes, names).compact()
            restored = Categories.of(used.codes, used.names)
        lost = int(np.count_nonzero(~is_code & ~np.isnan(numbers)))
        return in_place_of(name, {name: restored}, {"undefined": lost})


class Lookup(Rule, frozen=True, tag="lookup"):
    slots: Slots
    outputs: list[str]
    table: Floats  # a line for each output; a column for each slot, then one for unseen categories
    pools_unseen: bool = True  # with the rare categories, if there are any

    def writes(self, name: str) -> Iterable[str]:
        return self.outputs

    def apply(self, batch: Batch, name: str) -> Change:
        codes, unseen = self.slots.find(batch, name, self.pools_unseen)
        figures = self.table.take(codes, axis=1)
        figures[:, codes == MISSING] = np.nan
        return self.change(name, figures, unseen)

    def change(self, name: str, figures: Floats, unseen: int = 0) -> Change:
        return in_place_of(name, dict(zip(self.outputs, figures, strict=True)), {"unseen": unseen})

    @classmethod
    def single(
        cls, name: str, slots: Slots, codes: Floats, pools_unseen: bool = True
    ) -> "ColumnFit[Code]":
        """One code for each slot, under the column's own name. That of unseen categories is 0."""
        lookup = cls(slots, [name], np.append(codes, 0.0)[None], pools_unseen)
        return ColumnFit(lookup, slots.describe() | {"codes": codes})


Code = Positions | Lookup


class Codes(Columnwise[Code], frozen=True, tag="codes"):
    pass


class Label(PoolingEncoder, frozen=True, tag="label"):
    """The codes 0 to n - 1, in sorted order or in that of --order.

    An unseen category is -1, or the code of 'other' if rare categories were pooled. apply --inverse
    gives the categories back.
    """

    term = "标签编码"
    example = "houses.csv -t price -c town,condition"

    order: Annotated[
        list[str], option("All the categories in order; the first gets the code 0.")
    ] = []

    def __post_init__(self) -> None:
        if self.order and (self.min_count > 1 or self.max_levels):
            raise UsageError(
                "--order gives every category a code. Drop --min-count and --max-levels."
            )

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        def fit_column(name: str) -> ColumnFit[Code]:
            slots = self._ordered(batch, name) if self.order else self.pool(batch, name)[0]
            return ColumnFit(Positions(slots, batch.kind(name) == "number"), slots.describe())

        return fit_each(Codes, batch, columns, fit_column)

    def _ordered(self, batch: Batch, name: str) -> Slots:
        order = [unicodedata.normalize("NFC", category.strip()) for category in self.order]
        if batch.kind(name) == "number":
            try:
                order = [number_name(float(category)) for category in order]
            except ValueError:
                raise DataError(f"--order: {quote(name)} holds numbers. List only those.") from None
        if len(listed := set(order)) < len(order):
            raise UsageError("--order names a category twice. Give each once.")
        if unlisted := [
            category for category in batch.categories(name).names if category not in listed
        ]:
            raise DataError(
                f"column {quote(name)} has categories that --order lacks: {listing(unlisted)}. "
                "Add them, or choose other columns with --columns."
            )
        return Slots(Vocabulary(order), len(order), self.unseen == "error")


class Frequency(PoolingEncoder, frozen=True, tag="frequency"):
    """The category's share of the training rows, among those that have a value.

    An unseen category is 0, or the share of 'other' if rare categories were pooled.
    """

    example = "flows.csv -t attack -c source,service"

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        def fit_column(name: str) -> ColumnFit[Code]:
            slots, codes = self.pool(batch, name)
            counts = np.bincount(codes + 1, batch.weights)[1:]
            return Lookup.single(name, slots, counts / counts.sum())

        return fit_each(Codes, batch, columns, fit_column)
