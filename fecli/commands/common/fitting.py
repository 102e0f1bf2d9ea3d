"""Fits steps on a command's input, or on a sample of it, for rows that are then written."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fecli.arrays import Ints
from fecli.commands.common.inputs import Input
from fecli.commands.common.outputs import Finish
from fecli.data import Batch, interleave
from fecli.data.identifiers import counts_along
from fecli.data.selectors import reserved
from fecli.errors import UsageError
from fecli.io.chunk import Chunk
from fecli.numerics.picks import sample_rows
from fecli.pipeline.fit import Training, fit_pipeline
from fecli.pipeline.fitted import FittedPipeline, FittedStep
from fecli.pipeline.held_out import with_held_out
from fecli.pipeline.leaks import refuse_shuffled_parts
from fecli.pipeline.replay import Replay
from fecli.sampling.marked import guarding_folds, marked_parts
from fecli.stages.method import Method

# A chunk of more columns has so few rows that the calls for each would cost more than the work.
_WIDE = 500


class Unwritten(NamedTuple):
    """Fitted steps, the rows to write, and what is left to do to each part of those."""

    pipeline: FittedPipeline
    rows: Batch
    finish: Finish | None = None


def fit_sample(data: Input, rows: Batch) -> Batch:
    """Those of the rows that --fit-sample lets the steps learn from."""
    if data.fit_sample is None or data.fit_sample >= len(rows):
        return rows
    random = data.context.random("fit-sample")
    return rows.take(sample_rows(len(rows), data.fit_sample, random))


def fit_whole(data: Input, methods: Sequence[Method], rows: Batch) -> tuple[Training, Batch]:
    """The training on some rows of the input, and all those rows as the steps leave them."""
    if data.fit_sample is None or data.fit_sample >= len(rows):
        training = fit_pipeline(methods, rows, data.context)
        return training, training.rows
    sample = _Sample(data, methods, rows)
    return sample.training, sample.finish(rows)


def fit_streamed(data: Input, methods: Sequence[Method]) -> Unwritten:
    """The last step is left to the writer if it can be, so that its result is not held whole."""
    train, *held = marked_parts(data.batch, data.context)
    if held:
        refuse_shuffled_parts(methods, data.batch, data.context)
        training, rows = fit_whole(data, methods, train)
        return Unwritten(training.pipeline, with_held_out(training.pipeline, rows, held))
    data = replace(data, context=guarding_folds(data.batch, data.context))
    if data.is_sampled:
        sample = _Sample(data, methods, data.batch)

        def read_and_finish(part: Batch, chunk: Chunk) -> Batch:
            rows = part.row_ids - chunk.start
            return sample.finish(Batch(data.reader.within(chunk), rows, part.columns))

        return Unwritten(sample.training.pipeline, data.batch, read_and_finish)
    head = Training.start(data.batch, data.context, len(methods) > 1).extend(methods[:-1])
    if not methods:
        return Unwritten(head.pipeline, head.rows)
    fit = head.learn(method := methods[-1])
    if len(head.rows.columns) > _WIDE or fit.change or fit.learned.needs_all_rows():
        training = head.then(method, fit)
        return Unwritten(training.pipeline, training.rows)
    last = FittedStep.of(method, fit)

    def finish(part: Batch, chunk: Chunk) -> Batch:
        with head.placing(method):
            return last.tally.apply(fit.learned, part, drop_rows=True)

    return Unwritten(head.pipeline.then(last), head.rows, finish)


class _Sample:
    """The sample keeps its training values, such as out-of-fold codes; the rest are replayed."""

    def __init__(self, data: Input, methods: Sequence[Method], rows: Batch) -> None:
        sample = fit_sample(data, rows)
        self._ids = sample.row_ids
        if data.is_sampled:
            sample = Batch.of(data.reader.sample(data.table.gather(self._ids)), rows.names)
            sample = _without_counters(sample, self._ids, data)
        self.training = fit_pipeline(methods, sample, data.context)
        pipeline, trained = self.training.pipeline, self.training.rows
        for step in pipeline.steps:
            if step.fit.learned.needs_all_rows() or not step.method.takes_sample:
                title = step.method.title()
                raise UsageError(f"--fit-sample: {title} needs all the rows. Leave it out.")
        self._replay = Replay(pipeline.saved, True, [step.tally for step in pipeline.steps])
        kept = self._ids[np.searchsorted(sample.row_ids, trained.row_ids)]
        self._trained = Batch(rows.source, kept, trained.columns)

    def finish(self, part: Batch) -> Batch:
        ids = part.row_ids
        span = [ids[0], ids[-1] + 1] if len(ids) else [0, 0]
        rest = part.take(~np.isin(ids, self._ids[slice(*np.searchsorted(self._ids, span))]))
        own = self._trained.take(slice(*np.searchsorted(self._trained.rows, span)))
        placed = Batch(part.source, own.row_ids - part.source.text.start, own.columns)
        return interleave([self._replay.apply(rest), placed])


def _without_counters(sample: Batch, positions: Ints, data: Input) -> Batch:
    """In a sample that is read alone, a counter no longer rises evenly."""
    roles = reserved(sample, data.context)
    names = [name for name in sample.names if name not in roles]
    counters = [name for name in names if counts_along(sample, name, positions)]
    return sample if counters == names else sample.with_roles(dict.fromkeys(counters, "identifier"))
