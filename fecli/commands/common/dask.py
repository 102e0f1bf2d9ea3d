"""Spreads tasks over a Dask cluster whose workers see the same files."""

import logging
import os
import tempfile
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

from fecli.commands.common.command import Request
from fecli.config.options import DaskOptions
from fecli.errors import DataError, UsageError, quote
from fecli.parallel import THREADS

T = TypeVar("T")
R = TypeVar("R")

_LOOPBACK = "127.0.0.1"
CONNECT_SECONDS = 10


@dataclass(frozen=True)
class TaskMap:
    """Like `map`. The work and its items are plain values, and a task may run twice."""

    cluster: Any = None  # without one, the work is done here

    def __call__(self, work: Callable[[T], R], items: Sequence[T], /) -> Iterator[R]:
        return map(work, items) if self.cluster is None else _spread(self.cluster, work, items)

    @property
    def workers(self) -> int:
        return 1 if self.cluster is None else sum(self.cluster.client.nthreads().values())


@contextmanager
def task_map(
    options: DaskOptions, reads: Sequence[str] = (), writes: Sequence[Path] = ()
) -> Iterator[TaskMap]:
    """A map that runs on the cluster, whose workers must reach these paths, or else here."""
    if options.scheduler is None:
        yield TaskMap()
        return
    from fecli.commands.common.cluster import Cluster

    needs = [(path, os.R_OK) for path in reads] + [(str(p), os.W_OK | os.X_OK) for p in writes]
    with ExitStack() as stack:
        yield TaskMap(Cluster(_connect(options.scheduler, stack), needs))


def shared_paths(paths: Sequence[str]) -> list[str]:
    """The inputs as a worker, which has another current folder, can open them."""
    for path in paths or ["-"]:
        if path == "-" or (Path(path).exists() and not Path(path).is_file()):
            raise UsageError("--scheduler needs files that the workers can open, not a pipe.")
    return [str(Path(path).absolute()) for path in paths]


def portable(request: Request) -> Request:
    """The request, for a worker that opens the input itself."""
    return replace(request, arguments=shared_paths(request.inputs), document=None)


def _connect(address: str, stack: ExitStack) -> Any:
    try:
        import distributed
    except ImportError:
        raise UsageError(
            "--scheduler needs Dask, the extra 'cluster'. In fecli's folder run pip install "
            "'.[cluster]', or with its git URL pip install 'fecli[cluster] @ git+URL'."
        ) from None
    # Standard error is for fecli's own errors and warnings.
    for name in ("distributed", "distributed.client"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    target = _start_local(stack) if address == "local" else address
    try:
        with warnings.catch_warnings(action="ignore"):  # Dask's table of versions
            client = distributed.Client(target, timeout=CONNECT_SECONDS, set_as_default=False)
        stack.callback(_close, client)
    except (ValueError, TypeError):
        raise UsageError(
            f"--scheduler: {quote(address)} is not an address. Give tcp://HOST:8786, or local."
        ) from None
    except OSError:
        raise DataError(
            f"--scheduler: no Dask scheduler answers at {address}. "
            "Check the address, or give local."
        ) from None
    return client


def _close(client: Any) -> None:
    with suppress(OSError):  # a scheduler that is gone takes no leave
        client.close(timeout=CONNECT_SECONDS)


def _start_local(stack: ExitStack) -> Any:
    import dask
    from distributed import LocalCluster

    # The command exits without a tear-down, and Python's helper would remark on tidying up for it.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    scratch = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
    stack.enter_context(dask.config.set(temporary_directory=scratch))
    cluster = LocalCluster(
        n_workers=THREADS,
        threads_per_worker=1,
        memory_limit=None,
        host=_LOOPBACK,
        dashboard_address=None,
        # Even without a dashboard, the scheduler would serve HTTP on port 8787.
        scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
        silence_logs=logging.CRITICAL,
        # Ctrl-C reaches the workers too, and each would print a traceback.
        preload=["import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"],
    )
    return stack.enter_context(cluster)


def _spread(cluster: Any, work: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    client = cluster.client
    # As a task's result the work travels once to each worker, and outlives the death of any.
    with warnings.catch_warnings(action="ignore"):  # of the size of a large recipe
        shared = client.submit(partial(_Shared, work), pure=False)
    futures = [client.submit(partial(_call, item), shared, pure=False) for item in items]
    try:
        for future in futures:
            yield cluster.result(future)
    except KilledWorker:
        raise DataError(
            "--scheduler: one task crashed several workers. Give them more memory."
        ) from None
    except CancelledError:
        raise DataError("--scheduler: the cluster stopped the work. Run it again.") from None
    except ImportError as error:
        raise DataError(f"--scheduler: {error}. Install it on every worker.") from None


@dataclass
class _Shared:
    """Each worker runs its own copy, since what the work caches, such as a file, cannot travel."""

    work: Callable[[Any], Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return _Shared, (self.work,)

    @cached_property
    def own(self) -> Callable[[Any], Any]:
        return deepcopy(self.work)


def _call(item: Any, shared: _Shared) -> Any:
    return shared.own(item)
