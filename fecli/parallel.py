"""One pool of threads for all work. Arrow and NumPy release the GIL, so threads fill the cores."""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Each thread holds chunks in flight, so their number bounds the memory of a streamed file.
THREADS = min(_CORES, 8)

_NAME = "fecli-worker"
_pool = ThreadPoolExecutor(THREADS, thread_name_prefix=_NAME)


def ordered_map(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, on the pool, and never far ahead of its consumer."""
    if threading.current_thread().name.startswith(_NAME):
        # A worker that waited for other workers could starve the pool.
        yield from map(work, items)
        return
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(_pool.submit(work, item))
            if len(pending) > THREADS:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def map_columns(work: Callable[[T], R], columns: Iterable[T], rows: int) -> list[R]:
    """Do the work for each column, on the pool if the columns are long enough to repay it."""
    return list(ordered_map(work, columns) if rows >= 20_000 else map(work, columns))
