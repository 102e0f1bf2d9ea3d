"""Runs fits side by side, each on one core."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from fecli.parallel import ordered_map

T = TypeVar("T")
R = TypeVar("R")


@contextmanager
def suppress_warnings() -> Iterator[None]:
    """Keep scikit-learn's warnings, on any thread, off standard error."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"sklearn\.")
        yield


def map_fits(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `ordered_map`. Make the `Learner` first, so that its libraries are loaded."""
    openmp = ThreadpoolController().select(user_api="openmp")

    def confined(item: T) -> R:
        # OpenMP's threads would fight the pool's, and add up in any order, so digits would vary.
        with openmp.limit(limits=1):  # it holds for the calling thread only
            return work(item)

    with suppress_warnings():
        yield from ordered_map(confined, items)
