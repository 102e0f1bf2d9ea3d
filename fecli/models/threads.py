"""Runs fits side by side, each on one core."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

from fecli.parallel import ordered_map

T = TypeVar("T")
R = TypeVar("R")


@contextmanager
def suppress_warnings() -> Iterator[None]:
    """Keep scikit-learn's warnings, on any thread, off standard error."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"sklearn\.")
        # Its fits empty the process's filters for a moment, so other threads' warnings get past.
        if getattr(warnings.showwarning, "func", None) is not _show_others:
            warnings.showwarning = partial(_show_others, warnings.showwarning)
        yield


def _show_others(show: Callable[..., None], text: Any, kind: Any, file: str, *rest: Any) -> None:
    if "sklearn" not in Path(file).parts:
        show(text, kind, file, *rest)


def map_fits(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Like `ordered_map`. Make the `Learner` first, so that its libraries are loaded."""
    openmp = ThreadpoolController().select(user_api="openmp")

    def confined(item: T) -> R:
        # OpenMP's threads would fight the pool's, and add up in any order, so digits would vary.
        with openmp.limit(limits=1):  # it holds for the calling thread only
            return work(item)

    with suppress_warnings():
        yield from ordered_map(confined, items)
