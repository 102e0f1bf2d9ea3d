"""Moves between NumPy and Arrow by buffer.

`pa.array`, `pa.scalar`, `to_numpy` and a Python literal passed to a kernel each import pandas,
which would double the time of a small job.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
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


def to_bytes(array: Texts) -> tuple[NDArray[np.uint8], Ints]:
    """The bytes of all texts, end to end, and the offsets between them."""
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(array) + 1, array.offset * 4)
    first = int(bounds[0])
    span = np.frombuffer(data or b"", np.uint8)[first : bounds[-1]]
    return span, bounds - first if first else bounds


def texts(items: Sequence[str]) -> Texts:
    encoded = [item.encode() for item in items]
    offsets = np.zeros(len(encoded) + 1, np.int32)
    np.cumsum(np.fromiter(map(len, encoded), np.int32, len(encoded)), out=offsets[1:])
    return from_bytes(b"".join(encoded), offsets)


def text(item: str) -> pa.Scalar:
    return texts([item])[0]


def blank(array: Texts, mask: Mask) -> Texts:
    """The texts with the masked ones made null."""
    return array.take(from_numpy(np.arange(len(array), dtype=np.int32), valid=~mask))
