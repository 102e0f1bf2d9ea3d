"""Cuts a pipe or a long file into the parts that steps which look back take in turn."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from fecli.apply.alignment import Alignment
from fecli.arrays import Floats
from fecli.data import Batch
from fecli.io.chunk import Chunk, Run
from fecli.pipeline.memory import Memory, resumes
from fecli.pipeline.recipe import Recipe

RUN_BYTES = 16 << 20
LONG_FILE_BYTES = 256 << 20  # past this, a pass to check the order is worth the memory it saves


class TimeOrder:
    """Tells whether a table's rows come in the order in which its recipes look back."""

    def __init__(self, recipes: Sequence[Recipe], names: Sequence[str]) -> None:
        self._clocks = [
            (Alignment(recipe.names, names), clock)
            for recipe in recipes
            if (clock := recipe.context.time)
            if any(resumes(step.learned) for step in recipe.steps)
        ]
        found = [each.spelling.get(name) for each, clock in self._clocks for name in clock.columns]
        self._is_known = None not in found  # or else an earlier recipe makes the times
        self.columns = list(dict.fromkeys(filter(None, found)))

    def holds(self, batches: Iterable[Batch]) -> bool:
        if not (self._is_known and self._clocks):
            return self._is_known
        latest: Floats = np.full((len(self._clocks), 1), -np.inf)
        for batch in batches:
            own = [clock.seconds(each.inward(batch)) for each, clock in self._clocks]
            times = np.hstack([latest, own])
            if (times < (so_far := np.fmax.accumulate(times, axis=1))).any():
                return False
            latest = so_far[:, -1:]
        return True


def live_runs(
    chunks: Iterable[Chunk], read: Callable[[Run], Batch], order: TimeOrder, memory: Memory
) -> Iterator[tuple[Run, Batch]]:
    """A run ends where the pipe pauses or ends, and when it is full of rows in time order.

    Rows out of order are held until then, so that `cat FILE |` gives what the file does.
    """
    held: list[Chunk] = []
    size, rows, may_cut = 0, 0, True
    for chunk in chunks:
        held.append(chunk)
        size, rows = size + chunk.size, rows + chunk.rows
        # Each run goes over the remembered rows again, so it must not be much shorter than they.
        if chunk.pauses or (may_cut and size >= RUN_BYTES and rows >= memory.rows):
            batch = read(run := Run(held))
            if may_cut := chunk.pauses or order.holds([batch]):
                yield run, batch
                held, size, rows = [], 0, 0
            del run, batch
    if held:
        yield (run := Run(held)), read(run)
