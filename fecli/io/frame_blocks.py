"""Builds a DataFrame from columns, of which many may be the lines of one array."""

from collections.abc import Hashable, Mapping
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

_FEW = 12  # so many columns are no quicker as a block


def frame_of(columns: Mapping[Hashable, Any], rows: int) -> pd.DataFrame:
    """Nothing is copied. A block stays one, since pandas is slow on thousands of loose columns."""
    index = pd.RangeIndex(rows)
    parts: list[Any] = []
    for _, run in groupby(columns.items(), lambda item: id(_base(item[1]))):
        own = dict(run)
        if (block := _block_of(list(own.values()))) is not None:
            parts.append(pd.DataFrame(block.T, index, list(own), copy=False))
        elif parts and isinstance(parts[-1], dict):
            parts[-1] |= own
        else:
            parts.append(own)
    frames = [
        pd.DataFrame(p, index, copy=False) if isinstance(p, dict) else p for p in parts or [{}]
    ]
    return pd.concat(frames, axis=1) if frames[1:] else frames[0]


def _base(column: Any) -> Any:
    return column.base if isinstance(column, np.ndarray) else None


def _block_of(lines: list[Any]) -> Any:
    """The array that consists of just these contiguous lines, in this order, if there is one."""
    block = _base(lines[0]) if len(lines) > _FEW else None
    if not isinstance(block, np.ndarray) or block.shape != (len(lines), len(lines[0])):
        return None
    starts = block.ctypes.data + block.strides[0] * np.arange(len(lines))
    is_alike = block.flags.c_contiguous and all(line.dtype == block.dtype for line in lines)
    return block if is_alike and [line.ctypes.data for line in lines] == starts.tolist() else None
