"""Many texts as one array of code points, so that NumPy can work on their characters."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Ints

_BLOCK_CHARACTERS = 1 << 16  # the arrays made from so many stay in the cache


def text_blocks(texts: Sequence[str], most: int) -> Iterator[Sequence[str]]:
    """Runs of at most that many texts, and of fewer if they are long."""
    ends = np.fromiter(map(len, texts), np.int64, len(texts)).cumsum()
    start = 0
    while start < len(texts):
        stop = min(int(ends.searchsorted(ends[start] + _BLOCK_CHARACTERS, "right")), start + most)
        yield texts[start:stop]
        start = stop


@dataclass(frozen=True)
class Characters:
    text: str  # all the texts, end to end
    points: NDArray[np.uint32]
    owners: NDArray[np.uint32]  # the text that each character belongs to
    lengths: Ints

    @classmethod
    def of(cls, texts: Sequence[str]) -> "Characters":
        text, lengths = "".join(texts), np.fromiter(map(len, texts), np.intp, len(texts))
        points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), np.uint32)
        return cls(text, points, np.arange(len(texts), dtype=np.uint32).repeat(lengths), lengths)

    def classify(self, kind_of: Callable[[str], int]) -> NDArray[np.uint8]:
        """`kind_of` each character. It is asked once for each distinct one."""
        table = np.zeros(int(self.points.max(initial=0)) + 1, np.uint8)
        table[self.points] = 1
        present = np.flatnonzero(table)
        table[present] = [kind_of(chr(point)) for point in present.tolist()]
        return table.take(self.points)

    def runs(self, inside: NDArray[np.bool_], alone: NDArray[np.bool_] | None = None) -> Ints:
        """The starts and the ends of the runs of characters `inside`, none across two texts."""
        links = inside if alone is None else inside & ~alone
        joined = np.zeros(len(inside) + 1, bool)
        joined[1:-1] = links[1:] & links[:-1] & (self.owners[1:] == self.owners[:-1])
        starts, lasts = np.flatnonzero(inside & ~joined[:-1]), np.flatnonzero(inside & ~joined[1:])
        return np.stack([starts, lasts + 1])
