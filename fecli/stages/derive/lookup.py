"""Columns of the one matching row of a second table."""

from typing import Annotated

import numpy as np

from fecli.arrays import Ints
from fecli.data import MISSING, UNSEEN, Batch, Categories, Change, Context, Values, Vocabulary
from fecli.data.networks import Networks
from fecli.errors import DataError, quote
from fecli.io.second_table import SecondTable
from fecli.options import option
from fecli.stages.common.second_table import Index, Join, Joined, Joining, refuse_labels
from fecli.stages.method import Fit, Output


class LookedUp(Joined, frozen=True, tag="looked-up"):
    columns: dict[str, str]  # from each new name to the table's
    indicator: str | None = None

    def reads(self) -> list[str]:
        return self.key

    def writes(self) -> dict[str, Output]:
        return dict.fromkeys([*self.columns, *filter(None, [self.indicator])], Output(self.key))

    def arrange(self, rows: Batch, table: SecondTable) -> Index:
        return _RowsByKey(self, rows)


class _RowsByKey:
    def __init__(self, learned: LookedUp, table: Batch) -> None:
        keys = table.key(learned.table_key)
        self._learned, self._keys = learned, Vocabulary(keys.names)
        is_one_text = len(learned.key) == 1 and table.kind(learned.table_key[0]) != "number"
        self._networks = Networks(keys.names if is_one_text else [])
        rows = np.flatnonzero(~keys.missing)
        self._rows = np.empty(len(keys.names), np.intp)
        self._rows[keys.codes[rows]] = rows
        self._refuse_repeats(table, keys, rows)
        self._columns = {new: _with_none(table, name) for new, name in learned.columns.items()}

    def _refuse_repeats(self, table: Batch, keys: Categories, rows: Ints) -> None:
        if len(rows) > len(keys.names):
            first = rows[(self._rows[keys.codes[rows]] != rows).argmax()]
            pair = [first, self._rows[keys.codes[first]]]
        elif twins := self._networks.twins():
            pair = sorted(self._rows[list(twins)])
        else:
            return
        earlier, later = (table.source.text.place(int(row)) for row in pair)
        key = keys.names[keys.codes[pair[1]]].replace("\x1f", ", ")
        raise DataError(
            f"{later}: the key {quote(key)} repeats that of {earlier}. Keep one row for each key, "
            "as with fecli filter -m duplicates -c KEY, or summarise them with derive -m events."
        )

    def apply(self, batch: Batch) -> Change:
        keys = batch.key(self._learned.key)
        codes = self._keys.codes(keys)
        if self._networks:
            inside = np.append(self._networks.find(keys.names), MISSING).take(keys.codes)
            codes = np.where(inside >= 0, inside, codes)
        rows = np.append(self._rows, [-1, -1])[codes]
        change = Change(added={name: _picked(each, rows) for name, each in self._columns.items()})
        if self._learned.indicator:
            change.added[self._learned.indicator] = rows >= 0
        change.totals["unmatched"] = int(np.count_nonzero(codes == UNSEEN))
        return change


def _with_none(table: Batch, name: str) -> Values:
    """The column, and then a missing value for the rows that match nothing."""
    values = table.values(name)
    if isinstance(values, Categories):
        return Categories(np.append(values.codes, MISSING), values.names)
    return np.append(values, np.nan)


def _picked(values: Values, rows: Ints) -> Values:
    return values[rows].compact() if isinstance(values, Categories) else values[rows]


class Lookup(Joining, frozen=True, kw_only=True, tag="lookup"):
    """The columns of the one row of --table that has each row's --key, as from an asset list.

    A key that is a network, such as 10.1.0.0/16, matches the addresses in it, and the longest
    prefix wins. A row with no match gets missing values. A repeated key is an error, so rows are
    never multiplied. A table of keys alone gives KEY_found, which is 1 or 0.

    The recipe holds no row of the table: give the current one to apply with --table.
    """

    example = "flows.csv -t attack --table assets.csv --key source --table-key network"

    indicator: Annotated[bool, option("Add KEY_found, which is 1 where a row matches.")] = False

    def join(self, batch: Batch, context: Context, join: Join) -> tuple[Joined, Fit]:
        named = join.read(context)
        skipped = {n: "all missing" for n in named if not named[n] and join.rows.kind(n) == "empty"}
        asked = [name for name in named if name not in skipped]
        refuse_labels(context, asked, "Leave it out.")
        for name in asked:
            if join.rows.kind(name) == "mixed":
                raise DataError(join.rows.why_not_numbers(name))
        claim = batch.name_set().claim
        columns = {claim(self.prefix + name): name for name in asked}
        found = f"{self.prefix}{'_'.join(join.key)}_found"
        indicator = claim(found) if self.indicator or not columns else None
        warnings = [
            f"{quote(self.prefix + name)} is taken, so the new column is {quote(new)}. "
            "Add --prefix to name it."
            for new, name in columns.items()
            if new != self.prefix + name
        ]
        learned = LookedUp(*join.stored(asked), columns, indicator)
        return learned, Fit(learned, skipped=skipped, warnings=warnings)
