"""Bytes that wait for later: in memory while they are few, and then in the temporary folder."""

import tempfile
from contextlib import suppress
from typing import Any

from fecli.errors import DataError

_IN_MEMORY = 1 << 23


class Spool(tempfile.SpooledTemporaryFile[bytes]):
    """A failure to write names the temporary folder, and not the output that the bytes are for."""

    def __init__(self) -> None:
        super().__init__(_IN_MEMORY)
        self._failure: OSError | None = None

    def write(self, data: Any) -> int:
        try:
            if self._failure:  # Arrow writes on as it closes, and the file is past use
                raise self._failure
            written = super().write(data)
            self.flush()
        except OSError as error:
            self._failure = error
            raise DataError(
                f"the temporary folder {tempfile.tempdir or '/tmp'} cannot be written: "
                f"{error.strerror}. Set TMPDIR to a folder with room for the table."
            ) from None
        return written

    def close(self) -> None:
        with suppress(OSError):  # what is left to write no longer matters
            super().close()
