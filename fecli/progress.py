"""Long loops say how far they are; the terminal, if there is one, listens."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

Label = str | Callable[[], str]  # a function, if it changes as the loop goes on
# Given a label and a total, a listener opens a bar and gives the function that advances it.
Listener = Callable[[Label, float | None], AbstractContextManager[Callable[[float], None]]]
listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
# It is given the warnings that cannot wait for the end, as on a live pipe.
notified: ContextVar[Callable[[str], None] | None] = ContextVar("notified", default=None)


def notify(warning: str) -> None:
    if tell := notified.get():
        tell(warning)


def track(
    items: Iterable[T], label: Label, total: float | None, size: Callable[[T], float] = lambda _: 1
) -> Iterator[T]:
    """Yield the items, and report each as done."""
    if (listen := listener.get()) is None:
        yield from items
        return
    with listen(label, total) as advance:
        for item in items:
            yield item
            advance(size(item))
