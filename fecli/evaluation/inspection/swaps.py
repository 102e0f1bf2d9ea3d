"""Predicts rows in which one column of the input has another row's value."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Change
from fecli.evaluation.model import FittedModel
from fecli.pipeline.lineage import lineage, sources_of
from fecli.pipeline.recipe import Step, columns_read
from fecli.pipeline.replay import Replay

_BLOCK_CELLS = 1 << 22


class Swap(NamedTuple):
    column: str | None  # None leaves the rows as they are
    donors: Ints | int


class Swapper:
    """Features that come from one column simply move with it, so most steps need no replay.

    Only the steps from the first that mixes columns are done again. If a step looks at other rows
    none can be, and all the features that a column feeds move together.
    """

    def __init__(self, model: FittedModel, rows: Batch) -> None:
        """The rows have been through the steps."""
        self._model, self.given = model, rows
        steps, features = model.prepared.pipeline.saved, model.prepared.features.columns
        known = lineage(steps, {})
        mixed = [name for name in features if len(known.get(name, ())) > 1]
        windows = [n for s in steps if s.learned.needs_all_rows() for n in s.learned.writes()]
        cut = len(steps)
        if mixed and not Replay(steps).needs_all_rows():
            cut, mixed = next(at for at, step in enumerate(steps) if _mixes(step)), []
            needed = columns_read(steps, None).union(sources_of(features, known))
            names = [name for name in model.prepared.pipeline.input.names if name in needed]
            inputs = rows.original().columns
            rows = Replay(steps[:cut]).apply(rows.with_columns({n: inputs[n] for n in names}))
        # What moves with these is no function of their value alone.
        self.entangled = set(sources_of([*mixed, *windows], known))
        self._rows, self._rest = rows, Replay(steps[cut:])
        before, read = lineage(steps[:cut], {}), columns_read(steps[cut:], None).union(features)
        self._feeds: dict[str | None, list[str]] = {}
        for name in filter(read.__contains__, rows.names):
            for source in sources_of([name], before):
                self._feeds.setdefault(source, []).append(name)

    def outputs(self, rows: Ints, swaps: Sequence[Swap]) -> Floats:
        """For each swap, the outputs of those rows."""
        size = max(_BLOCK_CELLS // (len(rows) * matrix_width(self._model)), 1)
        blocks = [self._outputs(rows, swaps[at : at + size]) for at in range(0, len(swaps), size)]
        outputs = np.concatenate(blocks)[:, : self._model.learner.classes or 1]
        return outputs.reshape(len(swaps), len(rows), -1)

    def _outputs(self, rows: Ints, swaps: Sequence[Swap]) -> Floats:
        own = np.tile(rows, (len(swaps), 1))
        moved: dict[str, list[int]] = {}
        for at, swap in enumerate(swaps):
            for name in self._feeds.get(swap.column, []):
                moved.setdefault(name, []).append(at)
        change = Change()
        for name, places in moved.items():
            picks = own.copy()
            for at in places:
                picks[at] = swaps[at].donors
            change.rewritten[name] = self._rows.values(name)[picks.ravel()]
        return self._model.outputs(self._rest.apply(self._rows.take(own.ravel()).patch(change)))


def matrix_width(model: FittedModel) -> int:
    return max(len(model.problem.design.labels()), len(model.prepared.rows.columns))


def _mixes(step: Step) -> bool:
    return any(len(output.sources) > 1 for output in step.learned.writes().values())
