"""One pool of threads for all work. Arrow and NumPy release the GIL, so threads fill the cores."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ContextDecorator, ExitStack
from functools import cache
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# Each thread holds chunks in flight, so their number bounds the memory of a streamed file.
THREADS = min(_CORES, 8)

_BYTES_AHEAD = 20 << 20
_LONG = 20_000  # rows, from which the work on a column outweighs the calls for it
_BLOCK_CELLS = 1 << 18

_NAME = "fecli-worker"
_pool = ThreadPoolExecutor(THREADS, thread_name_prefix=_NAME)


class _SingleBlas(ContextDecorator):
    """Holds BLAS to one thread while the pool works. Its own threads would fight the pool's."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._users = 0
        self._limit = ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            self._users += 1
            if self._users == 1:
                self._limit.enter_context(_blas("scipy.linalg" in sys.modules).limit(limits=1))

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


@cache
def _blas(with_scipy: bool) -> Any:
    """The BLAS libraries in use: NumPy's, and SciPy's own once that is loaded."""
    return ThreadpoolController().select(user_api="blas")


single_blas = _SingleBlas()


def _start_afresh() -> None:
    """A forked child has none of its parent's threads, and would wait for them for ever."""
    global _pool
    _pool = ThreadPoolExecutor(THREADS, thread_name_prefix=_NAME)
    vars(single_blas).update(vars(_SingleBlas()))


os.register_at_fork(after_in_child=_start_afresh)


def ordered_map(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `map`, on the pool, and never far ahead of its consumer."""
    if threading.current_thread().name.startswith(_NAME):
        # A worker that waited for other workers could starve the pool.
        yield from map(work, items)
        return
    pending: deque[Future[R]] = deque()
    with single_blas:
        try:
            for item in items:
                pending.append(_pool.submit(work, item))
                # Blocks and chunks have a size in bytes, which is large in a wide table.
                fitting = _BYTES_AHEAD // max(getattr(item, "size", 0), 1)
                ahead = max(min(THREADS, fitting), min(THREADS, 2))
                # When a live pipe pauses, the next item may be long in coming.
                while len(pending) > (0 if getattr(item, "pauses", False) else ahead):
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


def map_columns(work: Callable[[T], R], columns: Collection[T], rows: int) -> list[R]:
    """Do the work for each column, on the pool if the columns are long enough to repay it."""
    return list(
        ordered_map(work, columns) if rows >= _LONG and len(columns) > 1 else map(work, columns)
    )


def column_blocks(columns: Sequence[T], rows: int) -> list[Sequence[T]]:
    """Short columns in runs, so that one array operation serves many. A long column is alone."""
    width = 1 if rows >= _LONG else _BLOCK_CELLS // max(rows, 1)
    return [columns[at : at + width] for at in range(0, len(columns), width)]


def map_blocks(
    work: Callable[[Sequence[T]], Iterable[R]], columns: Sequence[T], rows: int
) -> list[R]:
    """Do the work for each of the `column_blocks`, on the pool, and join the results."""
    blocks = column_blocks(columns, rows)
    return [each for done in (ordered_map if blocks[1:] else map)(work, blocks) for each in done]
