"""Moves between NumPy and Arrow by buffer.

`pa.array`, `pa.scalar`, `to_numpy` and a Python literal passed to a kernel each import pandas,
which would double the time of a small job.
"""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import DTypeLike, NDArray

from fecli.arrays import Ints, Mask

Texts: TypeAlias = pa.StringArray  # an empty cell is null


def _bits(mask: Mask) -> pa.Buffer:
    return pa.py_buffer(np.packbits(mask, bitorder="little"))


def _unpack(bits: pa.Buffer, array: pa.Array) -> Mask:
    count = array.offset + len(array)
    unpacked = np.unpackbits(np.frombuffer(bits, np.uint8), count=count, bitorder="little")
    return unpacked[array.offset :].view(np.bool_)


def from_numpy(values: NDArray[Any], valid: Mask | None = None) -> pa.Array:
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    buffers = [None if valid is None else _bits(valid), data]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def to_numpy(array: pa.Array, dtype: DTypeLike, null: Any = 0) -> NDArray[Any]:
    """The values of an array whose Arrow type matches `dtype`, with `null` for the nulls."""
    if not len(array):
        return np.empty(0, dtype)
    validity, data = array.buffers()
    if dtype is bool:
        values = _unpack(data, array)
    else:
        values = np.frombuffer(data, dtype, len(array), array.offset * np.dtype(dtype).itemsize)
    return np.where(_unpack(validity, array), values, null) if array.null_count else values


def from_bytes(data: Any, offsets: Ints) -> Texts:
    """The texts that lie between neighbouring offsets."""
    buffers = [None, pa.py_buffer(offsets.astype(np.int32, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def stretches(data: Any, starts: Ints, ends: Ints) -> Texts:
    """A copy of the bytes from each start to its end. An empty stretch is null.

    The stretches must be in rising order, and must not overlap.
    """
    bounds = np.empty(2 * len(starts) + 1, np.int32)
    bounds[:-1:2], bounds[1::2], bounds[-1] = starts, ends, len(data)
    is_filled = ends > starts
    picks = np.arange(0, 2 * len(starts), 2, dtype=np.int32)
    picked = from_numpy(picks, None if is_filled.all() else is_filled)
    return pc.array_take(from_bytes(data, bounds), picked, boundscheck=False)


def lengths(array: Texts) -> Ints:
    """Each text's bytes; 0 for a null."""
    return to_numpy(pc.binary_length(array), np.int32)


def to_bytes(array: Texts) -> tuple[NDArray[np.uint8], Ints]:
    """The bytes of all texts, end to end, and the offsets between them."""
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(array) + 1, array.offset * 4)
    first = int(bounds[0])
    span = np.frombuffer(data or b"", np.uint8)[first : bounds[-1]]
    return span, bounds - first if first else bounds


def texts(items: Sequence[str]) -> Texts:
    data = "".join(items).encode(errors="surrogateescape")
    sized = items if data.isascii() else [item.encode(errors="surrogateescape") for item in items]
    offsets = np.zeros(len(items) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, sized), np.int32, len(items)), out=offsets[1:])
    return from_bytes(data, offsets)


def text(item: str) -> pa.Scalar:
    return texts([item])[0]


def blank(array: pa.Array, mask: Mask) -> pa.Array:
    """The array with the masked items made null."""
    if array.type != pa.string() or array.offset or not len(array):
        return array.take(from_numpy(np.arange(len(array), dtype=np.int32), valid=~mask))
    # Their bytes stay in the buffer, which saves a copy.
    validity, *rest = array.buffers()
    valid = _unpack(validity, array) > mask if array.null_count else ~mask
    return pa.Array.from_buffers(array.type, len(array), [_bits(valid), *rest])


def rewrite(
    array: Texts, mark: str, change: Callable[[list[str]], list[str]], among: Mask | None = None
) -> Texts:
    """The array with those texts changed that hold the mark. Each distinct one is changed once."""
    if not has_any(array, mark):
        return array
    marked = to_numpy(pc.match_substring(array, mark), bool, False)
    if not len(rows := np.flatnonzero(marked if among is None else marked & among)):
        return array
    encoded = pick(array, rows).dictionary_encode()
    picks = np.arange(len(array), dtype=np.int32)
    picks[rows] = len(array) + to_numpy(encoded.indices, np.int32)
    return pick(pa.concat_arrays([array, texts(change(encoded.dictionary.to_pylist()))]), picks)


def is_blank(array: Texts) -> bool:
    """Whether no text has more than spaces."""
    return not len(to_bytes(pc.utf8_trim_whitespace(array))[0])


def matches(array: Texts, pattern: str) -> Mask:
    return to_numpy(pc.match_substring_regex(array, pattern), bool, False)


def is_among(array: Texts, wanted: Texts) -> Mask:
    return to_numpy(pc.is_in(array, value_set=wanted), bool)


def pick(array: pa.Array, rows: Ints) -> pa.Array:
    return pc.array_take(array, from_numpy(rows))


def has_any(array: Texts, characters: str) -> bool:
    """False only if no text holds any of the characters."""
    data = to_bytes(array)[0].tobytes()
    # One byte is found far sooner than several.
    return any(code[-1] in data and code in data for code in map(str.encode, characters))


def first_bytes(array: Texts) -> NDArray[np.uint8]:
    """Each text's first byte, or 0 if it is null or empty."""
    data, offsets = to_bytes(array)
    if not len(data):
        return np.zeros(len(array), np.uint8)
    first: NDArray[np.uint8] = data.take(offsets[:-1], mode="clip")
    first *= offsets[1:] > offsets[:-1]
    if array.null_count:
        first *= _unpack(array.buffers()[0], array)
    return first


def byte_set(characters: bytes) -> Mask:
    """A table to look bytes up in."""
    table = np.zeros(256, bool)
    table[list(characters)] = True
    return table


def swapped(data: Any, old: str, new: str) -> NDArray[np.uint8]:
    """The bytes with one character for another. `bytes.translate` is ten times slower."""
    codes = np.frombuffer(data, np.uint8)
    steps: NDArray[np.uint8] = (codes == ord(old)).view(np.uint8)
    steps *= (ord(new) - ord(old)) % 256
    steps += codes
    return steps


def swap_byte(array: Texts, old: str, new: str) -> Texts:
    validity, offsets, data = array.buffers()
    buffers = [validity, offsets, pa.py_buffer(swapped(data or b"", old, new))]
    return pa.Array.from_buffers(array.type, len(array), buffers, offset=array.offset)
