"""TF-IDF of hashed n-grams: (1 + ln count) · idf, with each text scaled to length 1."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.numerics.ngrams import HASH_BITS, Analyzer, NgramCounts, count_ngrams, spell_ngrams
from fecli.numerics.sparse import Singles, SparseRows
from fecli.parallel import ordered_map

_FEWEST_ROWS = 2  # an n-gram of one row says nothing of another
_WITNESSES = 5


class TfIdf(msgspec.Struct, frozen=True, dict=True):
    analyzer: Analyzer
    sizes: list[int]
    hashes: Ints  # of the n-grams that are kept, each a column
    idf: Singles  # for each, and then for any other, which counts toward the length alone

    @classmethod
    def fit(
        cls, texts: Sequence[str], weights: Floats, analyzer: Analyzer, sizes: list[int], most: int
    ) -> tuple["TfIdf", SparseRows]:
        """It keeps the `most` n-grams that the most rows have. Text i stands for `weights[i]`."""
        blocks = list(count_ngrams(texts, analyzer, sizes))
        rows, start = np.zeros(1 << HASH_BITS), 0
        for block in blocks:
            lengths = np.diff(block.bounds)
            np.add.at(rows, block.hashes, weights[start : start + len(lengths)].repeat(lengths))
            start += len(lengths)
        common = np.flatnonzero(rows >= _FEWEST_ROWS)
        # With the commonest side by side, products find most of their operands in the cache.
        hashes = common[np.argsort(-rows[common], kind="stable")[:most]].astype(np.int32)
        idf = np.log((1 + weights.sum()) / (1 + np.append(rows[hashes], 1))) + 1
        tfidf = cls(analyzer, sizes, hashes, idf.astype(np.float32))
        entries = [len(block.hashes) for block in blocks]
        handed_over = (blocks.pop(0) for _ in entries)
        return tfidf, SparseRows.stack(ordered_map(tfidf._weigh, handed_over), entries)

    def rows(self, texts: Sequence[str]) -> Iterator[Any]:
        """The texts' matrix, a block of rows at a time."""
        return map(self._weigh, count_ngrams(texts, self.analyzer, self.sizes))

    def spell(self, columns: Ints, texts: Sequence[str], matrix: SparseRows) -> list[str]:
        """The n-grams of those columns, found again in a few of the texts that have them."""
        witnesses, start = set[int](), 0
        lacking = np.full(len(columns), _WITNESSES)
        for part in matrix.parts:
            wanted = np.flatnonzero(lacking)
            holders = part[:, columns[wanted]].tocsc()
            for at, rows in zip(
                wanted, np.split(holders.indices, holders.indptr[1:]), strict=False
            ):
                witnesses.update((rows[: lacking[at]] + start).tolist())
                lacking[at] -= min(len(rows), lacking[at])
            if not lacking.any():
                break
            start += part.shape[0]
        some, hashes = [texts[at] for at in sorted(witnesses)], self.hashes[columns]
        spelled = spell_ngrams(some, self.analyzer, self.sizes, hashes)
        return [spelled[each] for each in hashes.tolist()]

    @cached_property
    def _columns(self) -> Ints:
        columns = np.full(1 << HASH_BITS, len(self.hashes), np.int32)
        columns[self.hashes] = np.arange(len(self.hashes))
        return columns

    def _weigh(self, block: NgramCounts) -> Any:
        from scipy.sparse import csr_array

        columns, width = self._columns.take(block.hashes), len(self.hashes)
        values = (np.log(block.counts, dtype=np.float32) + 1) * self.idf.take(columns)
        lengths = np.diff(block.bounds)
        squares = np.add.reduceat(np.square(values), block.bounds[:-1][lengths > 0])
        values /= np.sqrt(squares).repeat(lengths[lengths > 0])
        kept = np.flatnonzero(columns < width)
        bounds = kept.searchsorted(block.bounds).astype(np.int32)
        return csr_array((values.take(kept), columns.take(kept), bounds), (len(lengths), width))
