"""Runs fits side by side, each on one core."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from fecli.parallel import ordered_map

T = TypeVar("T")
R = TypeVar("R")


@contextmanager
def hushed() -> Iterator[None]:
    """Keep scikit-learn's warnings, on any thread, off standard error."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"sklearn\.")
        yield


def map_fits(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `ordered_map`, without the threads that OpenMP would add to each fit.

    Make the `Learner` first, so that its libraries are loaded.
    """
    from threadpoolctl import ThreadpoolController

    openmp = ThreadpoolController().select(user_api="openmp")

    def confined(item: T) -> R:
        # OpenMP's limit holds for one thread only.
        with openmp.limit(limits=1):
            return work(item)

    with hushed():
        yield from ordered_map(confined, items)
