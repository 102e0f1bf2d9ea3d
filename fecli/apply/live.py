"""Cuts a pipe into the parts that steps which look back take one after the other."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from fecli.apply.alignment import Alignment
from fecli.data import Batch
from fecli.io.chunk import Chunk, Run
from fecli.pipeline.memory import resumes
from fecli.pipeline.recipe import Recipe

RUN_BYTES = 16 << 20


def live_runs(
    chunks: Iterable[Chunk], read: Callable[[Run], Batch], is_in_order: Callable[[Batch], bool]
) -> Iterator[tuple[Run, Batch]]:
    """A run ends where the pipe pauses or ends, and when it is full of rows in time order.

    Rows out of order are held until then, so that `cat FILE |` gives what the file does.
    """
    held: list[Chunk] = []
    size, may_cut = 0, True
    for chunk in chunks:
        held.append(chunk)
        size += chunk.size
        if chunk.pauses or (may_cut and size >= RUN_BYTES):
            batch = read(run := Run(held))
            if may_cut := chunk.pauses or is_in_order(batch):
                yield run, batch
                held, size = [], 0
            del run, batch  # or two runs would be in memory
    if held:
        yield (run := Run(held)), read(run)


def comes_in_order(recipes: Sequence[Recipe], batch: Batch) -> bool:
    for recipe in recipes:
        clocks = [step.learned.clock for step in recipe.steps if resumes(step.learned)]
        rows = Alignment(recipe.names, batch.names).inward(batch)
        if (clock := next(filter(None, clocks), None)) and all(n in rows for n in clock.columns):
            times = clock.seconds(rows)
            if (times < np.fmax.accumulate(times)).any():
                return False
    return True
