"""Frames that were compressed apart may follow one another, so each thread makes its own."""

from pathlib import Path
from typing import Any

import pyarrow as pa

from fecli.io.streams import CODECS


def compress(data: Any, path: str) -> Any:
    """The bytes as a frame of the kind that the path's extension names, if it names any."""
    codec = CODECS.get(Path(path).suffix.lower())
    if codec is None:
        return data
    if codec == "bz2":
        import bz2

        return bz2.compress(data)
    if codec == "zstd":
        from zstandard import ZstdCompressor  # Arrow's writes no checksum

        return ZstdCompressor(level=2, write_checksum=True).compress(data)
    return pa.Codec(codec, compression_level=2).compress(data)
