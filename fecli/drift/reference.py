"""The training rows' bins and counts, against which drift is measured."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

import msgspec
import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Mask
from fecli.data import Batch
from fecli.data.change import all_missing
from fecli.drift.numbers import BINS, LEAST_ROWS, NumberBins, learn_bins
from fecli.numerics.text_hashes import text_hashes
from fecli.parallel import map_blocks, map_columns

FEW_CATEGORIES = 200

Hashes: TypeAlias = NDArray[np.uint32]


class CategoryBins(msgspec.Struct, frozen=True, tag="text"):
    """Categories are kept as hashes, which are small and quick to load."""

    seen: Hashes  # sorted
    common: list[int]  # those with a bin of their own
    pools: int  # the rest share these by hash; sharing by frequency would favour the training rows
    names: list[str]  # the categories themselves if they are few, to recognise another spelling
    singletons: int | None = None  # how many categories have one row; unknown in format 1

    @classmethod
    def fit(cls, batch: Batch, name: str) -> "CategoryBins":
        categories = batch.categories(name)
        hashes, counts = text_hashes(categories.names), categories.counts
        is_common = counts >= max(counts.sum() / (2 * BINS), LEAST_ROWS)
        pools = counts[~is_common].sum() // max(counts.sum() / BINS, 2 * LEAST_ROWS)
        names = categories.names if len(categories.names) <= FEW_CATEGORIES else []
        singletons = int(np.count_nonzero(counts == 1))
        common = hashes[is_common].tolist()
        return cls(np.sort(hashes), common, max(int(pools), 1), names, singletons)

    def has(self, names: Sequence[str]) -> Mask:
        return self._has(text_hashes(names))

    def _has(self, hashes: Hashes) -> Mask:
        return np.equal(self.seen.take(self.seen.searchsorted(hashes), mode="clip"), hashes)

    def count(self, batch: Batch, name: str) -> list[int]:
        categories = batch.categories(name)
        hashes = text_hashes(categories.names)
        order = hashes.argsort()  # in order, a search among many stays in the cache
        hashes, counts = hashes[order], categories.counts[order]
        bins = hashes % self.pools
        for position, category in enumerate(self.common, self.pools):
            bins[hashes == category] = position
        filled = np.bincount(bins, counts, self.pools + len(self.common)).astype(np.int64)
        unseen = counts[~self._has(hashes)]
        return [*filled.tolist(), len(categories) - int(counts.sum()), int(unseen.sum()), 0]


class Reference(msgspec.Struct, frozen=True):
    """A training column. Counts are the rows per bin, then missing, unseen and out of range.

    A row with an unseen category is in a pooled bin too. A number out of range is in no bin.
    """

    bins: NumberBins | CategoryBins
    counts: list[int]

    @property
    def pools(self) -> int:
        """How many of the first bins hold rare and unseen categories."""
        return self.bins.pools if isinstance(self.bins, CategoryBins) else 0

    @property
    def unseen_rate(self) -> float:
        """The share of rows that would have a new category without drift, by Good and Turing."""
        if not isinstance(bins := self.bins, CategoryBins):
            return 0.0
        rare = len(bins.seen) - len(bins.common)  # at most these have one row
        return (rare if bins.singletons is None else bins.singletons) / sum(self.counts[:-2])

    @property
    def is_boolean(self) -> bool:
        """Whether the column held only 0 and 1, as far as its bins tell."""
        if isinstance(bins := self.bins, CategoryBins):
            return False
        return {bins.low, bins.high} <= {0, 1} and all(round(e, 12) in (0, 1) for e in bins.edges)

    @property
    def categories(self) -> list[str]:
        """Those of a categorical column that has few."""
        return self.bins.names if isinstance(self.bins, CategoryBins) else []


def learn_references(batch: Batch, names: Iterable[str]) -> dict[str, Reference]:
    """A baseline for each of the columns that has a value."""

    def learn_categories(name: str) -> Reference:
        categories = CategoryBins.fit(batch, name)
        return Reference(categories, categories.count(batch, name))

    def learn_numbers(block: Sequence[str]) -> list[Reference]:
        return [Reference(*each) for each in learn_bins(batch, block)]

    batch.load(kinds := {n: kind for n in names if (kind := batch.kind(n)) in ("number", "text")})
    usable = [name for name in kinds if not all_missing(batch.values(name))]
    texts, numbers = ([n for n in usable if kinds[n] == kind] for kind in ("text", "number"))
    found = map_columns(learn_categories, texts, len(batch))
    found += map_blocks(learn_numbers, numbers, len(batch))
    references = dict(zip(texts + numbers, found, strict=True))
    return {name: references[name] for name in usable}
