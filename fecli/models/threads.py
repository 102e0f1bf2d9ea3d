"""Runs fits side by side, each on one core."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from fecli.parallel import ordered_map, single_openmp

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
    with suppress_warnings():
        yield from ordered_map(single_openmp(work), items)
