"""Rows that the steps did not learn from, beside those that they did."""

from collections.abc import Iterable

from fecli.data import Batch, interleave
from fecli.pipeline.fitted import FittedPipeline
from fecli.pipeline.recipe import columns_read
from fecli.pipeline.replay import Replay
from fecli.pipeline.respelling import respell_held_out


def with_held_out(pipeline: FittedPipeline, trained: Batch, held: Iterable[Batch]) -> Batch:
    """All rows in the input's order. Each held-out part is replayed whole, as `run` does it."""
    saved, read = pipeline.saved, columns_read(pipeline.saved, None)
    replay = Replay(saved, tallies=[step.tally for step in pipeline.steps])
    parts = [
        replay.apply(respell_held_out(part, pipeline.input, pipeline.context, saved, read))
        for part in held
    ]
    return interleave([trained, *parts]) if parts else trained
