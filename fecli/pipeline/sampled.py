"""Learning from a sample, for the rows of a table that is too long to learn from whole."""

from collections.abc import Sequence

import numpy as np

from fecli.arrays import Ints
from fecli.data.batch import Batch, interleave
from fecli.data.roles import Context
from fecli.errors import UsageError
from fecli.pipeline.fit import Training
from fecli.stages.method import Method


def draw_sample(rows: int, size: int, context: Context) -> Ints:
    return np.sort(context.random("fit-sample").choice(rows, size, replace=False))


class SampledTraining(Training):
    """The sample keeps its training values, such as out-of-fold codes; the rest are replayed."""

    def __init__(
        self, methods: Sequence[Method], sample: Batch, context: Context, ids: Ints, rows: Batch
    ) -> None:
        """`ids` are the sample's rows in the table, and `rows` are all that are to be written."""
        super().__init__(methods, sample, context)
        for step in self.steps:
            if step.fit.learned.needs_all_rows() or not step.method.takes_sample:
                name = f"{step.method.stage()} {step.method.tag()}"
                raise UsageError(f"--fit-sample: {name} needs all the rows. Leave it out.")
        trained = self.output()
        kept = ids[np.searchsorted(sample.row_ids, trained.row_ids)]
        self._trained = Batch(rows.source, kept, trained.columns)
        self._ids, self._all = ids, rows

    def unfinished(self) -> Batch:
        return self._all

    def finished(self) -> Batch:
        return self.finish(self._all)

    def finish(self, part: Batch) -> Batch:
        ids = part.row_ids
        span = [ids[0], ids[-1] + 1] if len(ids) else [0, 0]
        rest = part.take(~np.isin(ids, self._ids[slice(*np.searchsorted(self._ids, span))]))
        for step in self.steps:
            rest = step.tally.patch(rest, step.fit.learned.apply(rest), drop_rows=True)
        own = self._trained.take(slice(*np.searchsorted(self._trained.rows, span)))
        placed = Batch(part.source, own.row_ids - part.source.text.start, own.columns)
        return interleave([rest, placed])
