"""The cells of a block that has no quotes, left in its bytes until they are asked for.

Finding the separators takes a quarter of the time of parsing, and neighbouring cells that no step
changed can then be written as one stretch of bytes.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fecli.arrays import Ints
from fecli.data import arrow
from fecli.data.arrow import Texts
from fecli.io.chunk import Bytes, CellSpans, RawCells, padded


class Separators(NamedTuple):
    """Where the separators stand. The cells at position i lie between separators i and i + 1."""

    heads: Ints  # for each row, the byte before it
    offsets: Ints  # for each separator and row, from the row's head; as small a type as fits

    @classmethod
    def find(cls, data: bytes, sep: str, width: int, lines: int) -> "Separators | None":
        """None unless each line has `width` cells, and all end in LF or all in CRLF."""
        codes = np.frombuffer(data, np.uint8)
        marks = codes == ord(sep)
        marks |= codes == ord("\n")
        ends = np.flatnonzero(marks)
        if not lines or len(ends) != lines * width:
            return None
        feeds, has_returns = ends[width - 1 :: width].copy(), b"\r" in data
        if (codes.take(feeds) != ord("\n")).any():
            return None
        if has_returns and (codes.take(feeds - 1) != ord("\r")).any():
            return None
        heads = np.append(-1, feeds[:-1])
        longest = (feeds - heads).max()
        small = np.min_scalar_type(longest) if longest < 1 << 16 else np.dtype(np.int32)
        offsets = np.empty((width + 1, lines), small)
        offsets[0], offsets[1:] = heads, ends.astype(small).reshape(lines, width).T
        offsets -= offsets[0].copy()  # both have wrapped round, so the difference is right
        offsets[-1] -= has_returns
        return cls(heads.astype(np.int32), offsets)

    def at(self, separator: int, rows: Ints | slice = slice(None)) -> Ints:
        return self.heads[rows] + self.offsets[separator, rows]


class Grid(RawCells):
    def __init__(
        self, data: Any, sep: str, positions: Mapping[str, int], separators: Separators
    ) -> None:
        self.sep = sep
        self.positions = positions
        self._data = data
        self._separators = separators
        self._padded: Bytes | None = None

    def __len__(self) -> int:
        return len(self.positions)

    def __iter__(self) -> Iterator[str]:
        return iter(self.positions)

    def __getitem__(self, name: str) -> Texts:
        at = self.positions[name]
        return arrow.stretches(self._data, self._separators.at(at) + 1, self._separators.at(at + 1))

    def has_cell(self, at: int, text: str) -> bool:
        """Whether a cell at that position is the text."""
        wanted, starts = text.encode(), self._separators.at(at) + 1
        starts = starts[self._separators.at(at + 1) - starts == len(wanted)]
        for offset, code in enumerate(wanted):
            starts = starts[np.frombuffer(self._data, np.uint8).take(starts + offset) == code]
        return len(starts) > 0

    def with_points(self, names: Container[str]) -> "Grid | None":
        if self.sep in ",.":
            return None
        others = sorted(at for name, at in self.positions.items() if name not in names)
        for _, run in groupby(enumerate(others), lambda pair: pair[1] - pair[0]):
            neighbours = [at for _, at in run]
            if arrow.has_any(self.span(neighbours[0], neighbours[-1], slice(None), []), ","):
                return None
        return Grid(arrow.swapped(self._data, ",", "."), self.sep, self.positions, self._separators)

    def with_sep(self, sep: str) -> "Grid | None":
        """The grid with another separator, unless a cell holds that."""
        if sep == self.sep:
            return self
        if (np.frombuffer(self._data, np.uint8) == ord(sep)).any():
            return None
        return Grid(arrow.swapped(self._data, self.sep, sep), sep, self.positions, self._separators)

    def cell_spans(self, names: Sequence[str], rows: int) -> CellSpans:
        if self._padded is None:
            self._padded = padded(self._data)
        heads, offsets = self._separators.heads[:rows], self._separators.offsets[:, :rows]
        at = np.array([self.positions[name] for name in names])
        starts = offsets[at] + 1
        return CellSpans(self._padded, heads + starts, offsets[at + 1] - starts)

    def span(
        self, first: int, last: int, rows: Ints | slice, edits: Sequence[tuple[int, Ints, Texts]]
    ) -> Texts:
        """For each of the rows, its cells at the positions from `first` to `last`, as they stand.

        An edit is a position, some of those rows by their rank, and the new text of their cells.
        The rows rise, and do not repeat.
        """
        starts, ends = self._separators.at(first, rows) + 1, self._separators.at(last + 1, rows)
        if not edits:
            return arrow.stretches(self._data, starts, ends)
        # Each edit cuts one more stretch from its row, and its own text goes in between.
        counts = np.ones(len(starts), np.int32)
        for _, ranks, _ in edits:
            counts[ranks] += 1
        heads = np.append(0, np.cumsum(counts))
        cuts = heads[:-1].copy()
        lows, highs = np.empty((2, heads[-1]), np.int32)
        lows[cuts], highs[heads[1:] - 1] = starts, ends
        order = np.empty(2 * heads[-1] - len(starts), np.int32)
        links = np.append(0, np.cumsum(2 * counts - 1))  # each row's start in `order`
        order[links[:-1]], taken = cuts, heads[-1]
        for at, ranks, _ in edits:
            cut, own = cuts[ranks], ranks if isinstance(rows, slice) else rows[ranks]
            highs[cut] = self._separators.at(at, own) + 1
            lows[cut + 1] = self._separators.at(at + 1, own)
            order[2 * cut - ranks + 1] = np.arange(taken, taken := taken + len(ranks))
            order[2 * cut - ranks + 2] = cuts[ranks] = cut + 1
        pieces = [arrow.stretches(self._data, lows, highs), *(texts for *_, texts in edits)]
        joined, offsets = arrow.to_bytes(arrow.pick(pa.concat_arrays(pieces), order))
        return arrow.from_bytes(joined, offsets[links])
