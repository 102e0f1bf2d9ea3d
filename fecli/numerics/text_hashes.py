"""Hashes of whole texts. Recipes and keyed splits rest on them, so they must never change."""

import zlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray


def text_hashes(texts: Sequence[str]) -> NDArray[np.uint32]:
    """The CRC-32 of each text's UTF-8."""
    return np.fromiter(map(zlib.crc32, map(str.encode, texts)), np.uint32, len(texts))
