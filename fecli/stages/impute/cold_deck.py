"""Fills from an earlier data set."""

from typing import Annotated

import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Categories, ColumnFormat, Context, NameSet, Values, Vocabulary
from fecli.data.selectors import ANY
from fecli.errors import DataError, UsageError, quote, suggestion
from fecli.io.columns import ColumnReader
from fecli.io.table import Table
from fecli.options import column_list, option
from fecli.stages.impute.donors import Stored
from fecli.stages.impute.filling import Filling, helper_columns
from fecli.stages.impute.similar import DonorMethod
from fecli.stages.method import Fit


class FillsByKey(Filling, frozen=True, tag="fills-by-key"):
    may_leave_missing = True

    key: list[str]
    keys: Vocabulary
    columns: dict[str, Stored]  # a value for each of the keys

    def reads(self) -> list[str]:
        return [*self.columns, *self.key]

    def targets(self) -> list[str]:
        return list(self.columns)

    def fill(self, batch: Batch, to_fill: list[str]) -> dict[str, Values]:
        places = self.keys.codes(batch.key(self.key)).clip(-1)
        filled = {}
        for name in to_fill:
            fills = np.append(self.columns[name].values, np.nan)[places[batch.missing(name)]]
            filled[name] = self.columns[name].put(batch, name, fills)
        return filled


class ColdDeck(DonorMethod, frozen=True, kw_only=True, tag="cold-deck"):
    """Copies from the most similar row of --reference, an earlier data set, as `hot-deck` would.

    With --key it copies from the row with the same key (the last that has the value), and a value
    whose key is not there stays missing, and is counted. The reference is read with the input's
    flags. The recipe stores its rows, so apply does not need the file.
    """

    kinds = ANY
    term = "冷平台填补"
    example = "houses.csv -t price -c area,built --reference houses.csv"

    reference: Annotated[str, option("The earlier data set.", metavar="FILE", path=True)]
    key: Annotated[list[str], column_list("Columns that match a row to the reference.")] = []

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.key and self.using:
            raise UsageError("--key matches rows exactly, so --using has no use. Keep one.")

    def learn(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        key = helper_columns(batch, context, self.key, "--key") if self.key else []
        columns = [name for name in columns if name not in key]
        helpers = key or self.predictors(batch, context)
        needed = key or (helpers if self.using else [])
        reference = self._read(batch, [*columns, *helpers], needed)
        usable = {name for name in reference.names if not reference.missing(name).all()}
        filled = [name for name in columns if name in usable]
        if not filled:
            raise DataError(
                f"{self.reference} has no value for any column to fill. Check that it is the right "
                "file."
            )
        if key:
            keys = reference.key(key)
            stored = {name: _last_by_key(Stored.of(reference, name), keys) for name in filled}
            fit = Fit(FillsByKey(key, Vocabulary(keys.names), stored))
        else:
            fit = self.enlist(reference, filled, [name for name in helpers if name in usable], 1)
        fit.skipped = {name: "not in the reference" for name in columns if name not in usable}
        fit.findings["reference_rows"] = len(reference)
        return fit

    def _read(self, batch: Batch, wanted: list[str], needed: list[str]) -> Batch:
        """Those of the wanted columns that the reference has, under the input's names and kinds."""
        table = Table([self.reference], batch.source.options)
        own = NameSet(table.names)
        names = {found: name for name in wanted if (found := own.match(name))}
        for name in needed:
            if name not in names.values():
                offer = suggestion(name, table.names)
                raise DataError(f"{self.reference} has no column {quote(name)}. {offer}")
        formats = {
            found: ColumnFormat(batch.kind(name))
            for found, name in names.items()
            if batch.kind(name) != "empty"
        }
        cells = ColumnReader(table, batch.source.options, formats)
        return Batch.of(cells, list(names), names).rename(names)


def _last_by_key(column: Stored, keys: Categories) -> Stored:
    values: Floats = np.full(len(keys.names), np.nan)
    known = ~(keys.missing | np.isnan(column.values))
    values[keys.codes[known]] = column.values[known]
    return Stored(values, column.vocabulary)
