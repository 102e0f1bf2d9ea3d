"""Reads plain decimals of up to eight bytes, such as -12.5, as one 64-bit word each.

A few operations on whole arrays take half the time of casting cell by cell. The result is
the same: the digits and a power of ten are exact floats, and their quotient is rounded once.
"""

import numpy as np

from fecli.arrays import Floats, Mask
from fecli.io.chunk import CellSpans

_ZEROS = int.from_bytes(b"0" * 8)
_POINT, _MINUS = ord(".") ^ ord("0"), ord("-") ^ ord("0")
# By the bytes before the point, which are 8 if there is none; then for negatives; then for missing
# values.
_POWERS = 10.0 ** np.arange(8, -1, -1)
_DIVISORS = np.concatenate([_POWERS, -_POWERS, np.full(18, np.nan)])


class Decimals:
    """`is_plain` marks the cells that are empty or can be read. A code such as 007 cannot."""

    def __init__(self, cells: CellSpans) -> None:
        data, starts, lengths = cells
        words = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))[starts]
        sizes = np.minimum(lengths, 9).astype(np.uint8)
        words ^= _ZEROS
        first = words.astype(np.uint8)
        words <<= 64 - 8 * sizes  # what follows the cell falls off, and zeros lead it
        self._words, self._is_digit = words, words.view(np.uint8) <= 9
        self._whole = (words.view(np.uint8) == _POINT).view("<u8")
        self._whole -= 1  # from the point's bit to a mask of the bytes before it
        before = np.bitwise_count(self._whole) // 8
        has_point, is_negative, self.is_empty = before < 8, first == _MINUS, sizes == 0
        self._divisors = before + np.uint8(9) * is_negative + np.uint8(18) * self.is_empty
        others = 8 - np.bitwise_count(self._is_digit.view("<u8"))
        is_number = (others - is_negative == has_point) & (others < sizes) & (sizes <= 8)
        self.is_plain: Mask = is_number & ((first != 0) | has_point | (sizes == 1)) | self.is_empty

    def take_values(self) -> Floats:
        """NaN for an empty cell. It works in place, and so only once."""
        words, whole = self._words, self._whole
        codes = words.view(np.uint8)
        codes *= self._is_digit.view(np.uint8)
        whole &= words
        words ^= whole
        words >>= 8  # the decimals close up, and a zero follows them
        words |= whole
        for width in (1, 2, 4):  # neighbours join into numbers of two, four and eight digits
            pairs = words.view(f"<u{2 * width}")
            pairs *= (10**width << 8 * width) + 1
            pairs >>= 8 * width
        values: Floats = _DIVISORS.take(self._divisors, out=whole.view(np.float64), mode="clip")
        np.divide(words.view("<i8"), values, out=values)
        return values
