"""What a step does to a batch."""

import math
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Ints, Mask
from fecli.data.categories import Categories

# Floats with NaN for missing values, or text. Flags and codes with none missing may be booleans or
# integers, which are smaller and quicker to write.
Values: TypeAlias = NDArray[Any] | Categories


def is_missing(values: Values) -> Mask:
    return values.missing if isinstance(values, Categories) else np.isnan(values)


def all_missing(values: Values) -> bool:
    if isinstance(values, Categories):
        return bool((values.codes[:1] < 0).all() and values.missing.all())
    # The first value settles nearly every column.
    return not len(values) or (math.isnan(values[0]) and bool(np.isnan(values).all()))


@dataclass
class Change:
    # The whole column, of which only the cells whose value differs are written anew.
    edited: dict[str, Values] = field(default_factory=dict)
    # The whole column, written anew.
    rewritten: dict[str, Values] = field(default_factory=dict)
    # New columns that follow the column they came from, or stand in its place if it is removed.
    made_from: dict[str, dict[str, Values]] = field(default_factory=dict)
    # New columns that go last.
    added: dict[str, Values] = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)
    # Rows that training drops. Replay keeps and counts them.
    drop: Mask | None = None
    # How many times each training row is to stand. Replay never repeats a row.
    copies: Ints | None = None
    # Counts for the report, by column and for the whole step. They add up over batches.
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    totals: Counter[str] = field(default_factory=Counter)
    # Of an `undo`: why some value did not come back precisely, or at all.
    loss: str | None = None

    @classmethod
    def merge(cls, changes: Iterable["Change"]) -> "Change":
        merged = cls()
        for change in changes:
            merged.edited |= change.edited
            merged.rewritten |= change.rewritten
            merged.added |= change.added
            merged.removed += change.removed
            merged.loss = merged.loss or change.loss
            if change.totals:
                merged.totals.update(change.totals)
            for name, made in change.made_from.items():
                merged.made_from.setdefault(name, {}).update(made)
            for name, counts in change.counts.items():
                merged.counts.setdefault(name, {}).update(counts)
            if change.drop is not None:
                merged.drop = change.drop if merged.drop is None else merged.drop | change.drop
        return merged

    def overlaid(self, rows: Ints, part: "Change") -> "Change":
        """This change, but at those positions another, which has a row for each of them."""

        def overlay(whole: dict[str, Values], some: dict[str, Values]) -> dict[str, Values]:
            return whole | {n: _put(whole[n], rows, some[n]) for n in whole if n in some}

        drop = self.drop
        if drop is not None and part.drop is not None:
            drop = drop.copy()
            drop[rows] = part.drop
        return replace(
            self,
            edited=overlay(self.edited, part.edited),
            rewritten=overlay(self.rewritten, part.rewritten),
            made_from={n: overlay(m, part.made_from.get(n, {})) for n, m in self.made_from.items()},
            added=overlay(self.added, part.added),
            drop=drop,
            totals=part.totals,
        )

    @property
    def new_names(self) -> list[str]:
        return [name for made in self.made_from.values() for name in made] + list(self.added)


def _put(whole: Values, rows: Ints, part: Values) -> Values:
    if isinstance(whole, Categories):
        assert isinstance(part, Categories)
        return whole.put(rows, part.codes, part.names)
    assert not isinstance(part, Categories)
    merged = whole.astype(np.result_type(whole, part))
    merged[rows] = part
    return merged
