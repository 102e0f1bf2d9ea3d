"""Reads plain decimals of up to eight bytes, such as -12.5, as one 64-bit word each.

A few operations on whole arrays take half the time of casting cell by cell. The result is
the same: the digits and a power of ten are exact floats, and their quotient is rounded once.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Floats, Ints, Mask

_ZEROS = int.from_bytes(b"0" * 8)
_POINT, _MINUS = ord(".") ^ ord("0"), ord("-") ^ ord("0")
# By the bytes before the point, which are 8 if there is none; then for negatives; then for gaps.
_POWERS = 10.0 ** np.arange(8, -1, -1)
_DIVISORS = np.concatenate([_POWERS, -_POWERS, np.full(18, np.nan)])


def padded(data: Any) -> NDArray[np.uint8]:
    """The bytes, with room for a whole word at the last cell."""
    return np.append(np.frombuffer(data, np.uint8), np.zeros(8, np.uint8))


def read_decimals(data: NDArray[np.uint8], starts: Ints, lengths: Ints) -> tuple[Floats, Mask]:
    """The cells' numbers, NaN for an empty one, and which cells are plain enough to have one.

    A code such as 007 is not plain. The data must have been `padded`.
    """
    words = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))[starts]
    sizes = np.minimum(lengths, 9).astype(np.uint8)
    words ^= _ZEROS
    first = words.astype(np.uint8)
    words <<= 64 - 8 * sizes  # what follows the cell falls off, and zeros lead it
    codes = words.view(np.uint8)
    point, is_digit = (codes == _POINT).view("<u8"), codes <= 9
    points, others = np.bitwise_count(point), 8 - np.bitwise_count(is_digit.view("<u8"))
    is_negative, is_empty = first == _MINUS, sizes == 0
    is_plain = (others == points + is_negative) & (points <= 1) & (others < sizes) & (sizes <= 8)
    is_plain &= (first != 0) | (points == 1) | (sizes == 1)

    codes *= is_digit.view(np.uint8)
    point -= 1  # now a mask of the bytes before it
    choice = np.bitwise_count(point) // 8 + np.uint8(9) * is_negative + np.uint8(18) * is_empty
    point &= words
    words ^= point
    words >>= 8  # the decimals close up, and a zero follows them
    words |= point
    for width in (1, 2, 4):  # neighbours join into numbers of two, four and eight digits
        pairs = words.view(f"<u{2 * width}")
        pairs *= (10**width << 8 * width) + 1
        pairs >>= 8 * width
    values = _DIVISORS.take(choice)
    return np.divide(words.view("<i8"), values, out=values), is_plain | is_empty
