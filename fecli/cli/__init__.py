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

from fecli.allocator import reuse_freed_memory
from fecli.cli.boundary import Terminated, run

__all__ = ["main", "run"]


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, _terminate)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as it is under nohup
        signal.signal(signal.SIGHUP, _terminate)
    _fill_closed_streams()
    # Imports make many objects and no garbage.
    gc.set_threshold(200_000)
    # Idle BLAS threads would spin on a core that the reader needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    # And the booster's would spin for one another when the machine is busy.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    # In KiB. Arrow's allocator would reserve 1 GB at a time, and `ulimit -v` counts it all.
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "65536")
    reuse_freed_memory()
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


def _terminate(number: int, _: object) -> NoReturn:
    raise Terminated(number)
