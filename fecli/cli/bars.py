"""Progress bars with the time left, for the loops that turn out to be long."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from fecli.charts.wording import printable
from fecli.progress import Label

if TYPE_CHECKING:
    from rich.table import Table

PATIENCE = 1.0  # the seconds that a loop runs before it gets a bar
_REFRESH = 0.2


@dataclass(eq=False)
class _Loop:
    label: Label
    total: float | None
    done: float = 0
    started: float = field(default_factory=time.monotonic)

    def advance(self, amount: float) -> None:
        self.done += amount

    @property
    def age(self) -> float:
        return time.monotonic() - self.started

    def status(self) -> str:
        if not (self.total and self.done):
            return f"{_clock(self.age)} so far"
        share = min(self.done / self.total, 1)
        return f"{share:.0%}, {_clock(self.age * (1 - share) / share)} left"


class Bars:
    """Loops only count. A thread of its own watches them, so short work never pays for rich."""

    def __init__(self) -> None:
        self._loops: list[_Loop] = []
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    @contextmanager
    def open(self, label: Label, total: float | None) -> Iterator[Callable[[float], None]]:
        """The listener of `fecli.progress`."""
        if self._watcher.ident is None:
            self._watcher.start()
        self._loops.append(loop := _Loop(label, total))
        try:
            yield loop.advance
        finally:
            self._loops.remove(loop)

    def close(self) -> None:
        self._closed.set()
        if self._watcher.is_alive():
            self._watcher.join()

    def _long_loops(self) -> list[_Loop]:
        return [loop for loop in self._loops.copy() if loop.age >= PATIENCE]

    def _watch(self) -> None:
        while not self._closed.wait(_REFRESH):
            if self._long_loops():
                self._draw_while_long()

    def _draw_while_long(self) -> None:
        from rich.console import Console
        from rich.live import Live

        with Live(
            console=Console(stderr=True),
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        ) as live:
            while (loops := self._long_loops()) and not self._closed.is_set():
                live.update(_grid(loops), refresh=True)
                self._closed.wait(_REFRESH)


def _grid(loops: list[_Loop]) -> "Table":
    from rich.progress_bar import ProgressBar
    from rich.table import Table
    from rich.text import Text

    grid = Table.grid(padding=(0, 1))
    for loop in loops:
        bar = ProgressBar(loop.total, loop.done, width=30)
        label = loop.label if isinstance(loop.label, str) else loop.label()
        grid.add_row(Text(printable(label)), bar, Text(loop.status()))
    return grid


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}"
