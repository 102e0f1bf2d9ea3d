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
    _spare_address_space()
    code = run(sys.argv[1:])
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, AttributeError):
            stream.flush()
    # Every file is closed by now. Taking the interpreter apart would only cost time.
    os._exit(code)


def _spare_address_space() -> None:
    """Allocators reserve far more than they use, and `ulimit -v` counts it all."""
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "65536")  # KiB; Arrow's takes 1 GB at a time
    with suppress(ImportError, AttributeError):
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            import ctypes

            ctypes.CDLL(None).mallopt(-8, 1)  # M_ARENA_MAX: glibc takes 64 MB for each thread


def _terminate(*_: object) -> NoReturn:
    raise Terminated
