"""Hashed n-grams of characters or words. Recipes hold these hashes, so they must never change."""

import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Counts, Ints
from fecli.numerics.characters import Characters, text_blocks
from fecli.numerics.distribution import run_starts
from fecli.parallel import ordered_map

Analyzer = Literal["char", "word"]
Hashes = NDArray[np.uint32]

HASH_BITS = 20
_BLOCK_TEXTS = 1 << (32 - HASH_BITS)  # a text's number and a hash share 32 bits
_ODD, _MIXER = np.uint32(0x9E3779B1), np.uint32(0x85EBCA6B)
_SEPARATOR, _LETTER, _WHOLE_WORD = range(3)
# Scripts written without spaces: Thai, Lao, Myanmar, Khmer, kana and Chinese characters.
_UNSPACED = [(0xE00, 0xEFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3040, 0x30FF)]
_UNSPACED += [(0x3400, 0x9FFF), (0xF900, 0xFAFF), (0x20000, 0x3FFFF)]


class NgramCounts(NamedTuple):
    """For a run of texts, the distinct hashes of each and how often they occur in it."""

    bounds: Ints  # text i has the entries from bounds[i] to bounds[i + 1]
    hashes: Ints
    counts: Counts


def count_ngrams(
    texts: Sequence[str], analyzer: Analyzer, sizes: Sequence[int]
) -> Iterator[NgramCounts]:
    def count(block: Sequence[str]) -> NgramCounts:
        tokens = _Tokens.of(block, analyzer)
        high = tokens.owners << HASH_BITS
        keys = [(high[: len(hashes)] | hashes)[fits] for _, hashes, fits in tokens.ngrams(sizes)]
        ordered = np.concatenate(keys)
        ordered.sort()
        starts = run_starts(ordered)
        distinct, firsts = ordered.take(starts), np.arange(len(block), dtype=np.uint32) << HASH_BITS
        bounds = np.append(distinct.searchsorted(firsts), len(distinct))
        distinct &= (1 << HASH_BITS) - 1
        counts = np.diff(starts, append=len(ordered))
        counts = counts.astype(np.min_scalar_type(counts.max(initial=0)))
        return NgramCounts(bounds, distinct.view(np.int32), counts)

    return ordered_map(count, text_blocks(texts, _BLOCK_TEXTS))


def spell_ngrams(
    texts: Sequence[str], analyzer: Analyzer, sizes: Sequence[int], wanted: Ints
) -> dict[int, str]:
    """For each of the hashes, the commonest n-gram of these texts that has it."""
    tokens, found = _Tokens.of(texts, analyzer), Counter[tuple[int, str]]()
    for size, hashes, fits in tokens.ngrams(sizes):
        at = np.flatnonzero(fits & np.isin(hashes, wanted))
        spans = map(slice, tokens.starts[at].tolist(), tokens.ends[at + size - 1].tolist())
        found.update(zip(hashes[at].tolist(), map(tokens.text.__getitem__, spans), strict=True))
    return dict(pair for pair, _ in reversed(found.most_common()))


class _Tokens(NamedTuple):
    """Characters or words, in lower case. Each lies in `text` from its start to its end."""

    text: str
    codes: Hashes
    owners: NDArray[np.uint32]
    starts: Ints
    ends: Ints

    @classmethod
    def of(cls, texts: Sequence[str], analyzer: Analyzer) -> "_Tokens":
        # The spaces let an n-gram tell the start and the end of a text.
        characters = Characters.of([f" {text} ".lower() for text in texts])
        text, points, owners = characters.text, characters.points, characters.owners
        places = np.arange(len(points) + 1, dtype=np.int32)
        if analyzer == "char":
            return cls(text, points, owners, places[:-1], places[1:])
        kinds = characters.classify(_kind)
        starts, ends = characters.runs(kinds != _SEPARATOR, alone=kinds == _WHOLE_WORD)
        inside = np.flatnonzero(kinds)
        offsets = (inside - starts.repeat(ends - starts)).astype(np.uint32)
        terms = _mix(_mix(points[inside]) + offsets)
        codes = np.add.reduceat(terms, np.flatnonzero(offsets == 0), dtype=np.uint32)
        return cls(text, codes, owners[starts], starts, ends)

    def ngrams(self, sizes: Sequence[int]) -> Iterator[tuple[int, Hashes, NDArray[np.bool_]]]:
        """By size, the hash of the n-gram at each token, and whether it stays within its text."""
        state = np.ones(len(self.codes) + 1, np.uint32)
        for size in range(1, max(sizes) + 1):
            state = _mix(state[:-1] + self.codes[size - 1 :])
            if size in sizes:
                fits = self.owners[: len(state)] == self.owners[size - 1 :]
                yield size, state >> np.uint32(32 - HASH_BITS), fits


def _mix(values: Hashes) -> Hashes:
    mixed = values * _ODD
    mixed ^= mixed >> 15
    mixed *= _MIXER
    return mixed


def _kind(character: str) -> int:
    if unicodedata.category(character)[0] not in "LMN":
        return _SEPARATOR
    return _WHOLE_WORD if any(a <= ord(character) <= b for a, b in _UNSPACED) else _LETTER
