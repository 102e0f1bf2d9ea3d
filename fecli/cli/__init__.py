"""The `fecli` command."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

from fecli.cli.boundary import Terminated, run

__all__ = ["main", "run"]


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, _terminate)
    # Imports make many objects and no garbage.
    gc.set_threshold(200_000)
    # Idle BLAS threads would spin on a core that the reader needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # Arrow's allocator would reserve address space a gigabyte at a time, which `ulimit -v` counts.
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "65536")
    code = run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    # Every file is closed by now. Taking the interpreter apart would only cost time.
    os._exit(code)


def _terminate(*_: object) -> NoReturn:
    raise Terminated
