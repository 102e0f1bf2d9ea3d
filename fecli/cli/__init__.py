"""The `fecli` command."""

import atexit
import gc
import logging
import os
import signal
import sys
import warnings
from contextlib import suppress
from typing import NoReturn

from fecli.cli.boundary import Terminated, run

__all__ = ["main", "run"]

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, _terminate)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, _terminate)
    _fill_closed_streams()
    # Imports make many objects and no garbage.
    gc.set_threshold(200_000)
    # Idle BLAS threads would spin on a core that the reader needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    _tune_allocators()
    if not sys.warnoptions:
        # A library's plans are for fecli's developers, and would have cron send mail every night.
        warnings.simplefilter("ignore", FutureWarning)
    # Without a HOME to write to, matplotlib makes a temporary one, says so, and clears it at exit.
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    code = run(sys.argv[1:])
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):
            stream.flush()
    # Every file is closed by now. Taking the interpreter apart would only cost time.
    os._exit(code)


def _fill_closed_streams() -> None:
    """After `>&-` a stream is None, and the next file to be opened would take its place."""
    # Standard output gets a file that refuses writes, so that data cannot vanish unnoticed.
    streams = {"stdin": os.O_RDONLY, "stdout": os.O_RDONLY, "stderr": os.O_WRONLY}
    for name, access in streams.items():
        if getattr(sys, name) is None:
            mode = "r" if name == "stdin" else "w"
            setattr(sys, name, os.fdopen(os.open(os.devnull, access), mode))


def _tune_allocators() -> None:
    """Reuse freed memory, and reserve little that is not used, since `ulimit -v` counts it all."""
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "65536")  # KiB; Arrow's takes 1 GB at a time
    with suppress(ImportError, AttributeError, OSError):  # where the C library is not glibc
        import ctypes
        import resource

        mallopt = ctypes.CDLL(None).mallopt
        # Or else each chunk's buffers go back to the system, and are faulted in again.
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        mallopt(_M_TRIM_THRESHOLD, 256 << 20)
        if resource.getrlimit(resource.RLIMIT_AS)[0] != resource.RLIM_INFINITY:
            mallopt(_M_ARENA_MAX, 1)  # an arena for each thread takes 64 MB


def _terminate(number: int, _: object) -> NoReturn:
    raise Terminated(number)
