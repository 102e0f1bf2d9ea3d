"""Long loops say how far they are; the terminal, if there is one, listens."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

_TRIAL, _LONG = 3.0, 60.0  # seconds: of the pace that a forecast rests on, and of a wait worth one

Label = str | Callable[[], str]  # a function, if it changes as the loop goes on
# Given a label and a total, a listener opens a bar and gives the function that advances it.
Listener = Callable[[Label, float | None], AbstractContextManager[Callable[[float], None]]]
listener: ContextVar[Listener | None] = ContextVar("listener", default=None)
# It is given the warnings that cannot wait for the end, as on a live pipe.
notified: ContextVar[Callable[[str], None] | None] = ContextVar("notified", default=None)
# How many times the present work is yet to be done, as by folds that take turns.
_turns: ContextVar[int] = ContextVar("turns", default=1)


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


@contextmanager
def repeated(turns: int) -> Iterator[None]:
    """The work inside is the first of that many turns, which its forecasts then count."""
    token = _turns.set(_turns.get() * turns)
    try:
        yield
    finally:
        _turns.reset(token)


def forecast(sizes: Iterable[int], label: str, total: int, advice: str) -> None:
    """Run a loop that yields how much it did. If that will take long, say so early."""
    started, done, is_told = time.monotonic(), 0, False
    whole = total * _turns.get()
    for size in track(sizes, label, total, float):
        done, spent = done + size, time.monotonic() - started
        if not is_told and spent > _TRIAL and (left := spent * (whole - done) / done) > _LONG:
            notify(f"{label.lower()} will take about {left / 60:.0f} min more. {advice}")
            is_told = True
