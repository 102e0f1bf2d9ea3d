"""What the steps that look back remember between the parts of one log."""

from collections.abc import Iterable
from typing import TypeGuard

import numpy as np

from fecli.data import Batch, Change
from fecli.pipeline.recipe import Step
from fecli.stages.common.past import Past, Resumable
from fecli.stages.method import Learned

# The latest rows are kept whether needed or not, so that a row that comes late finds its past.
SPARE_ROWS = 20_000


def resumes(learned: object) -> TypeGuard[Resumable]:
    return isinstance(learned, Resumable) and learned.can_resume()


def needing_later_rows(steps: Iterable[Step]) -> list[Step]:
    """The steps whose result for a row is not settled until the input ends."""
    return [each for each in steps if each.learned.needs_all_rows() and not resumes(each.learned)]


class Memory:
    """Batches must come in order, on one thread."""

    def __init__(self) -> None:
        self._pasts: dict[int, tuple[Resumable, Past]] = {}
        self._written = -np.inf  # the latest time of the rows before the last `forget`
        self._latest = -np.inf
        self._late = 0  # in this batch
        self.late_rows = 0  # those that were earlier than a row already written

    @property
    def rows(self) -> int:
        """The most that any step remembers."""
        return max((past.size for _, past in self._pasts.values()), default=0)

    def past(self, learned: object) -> Past | None:
        return self._pasts[id(learned)][1] if id(learned) in self._pasts else None

    def apply(self, learned: Learned, batch: Batch) -> Change:
        if not resumes(learned):
            return learned.apply(batch)
        change, past = learned.resume(batch, self.past(learned))
        self._pasts[id(learned)] = learned, past
        if past.times is not None:
            times = past.times[past.size - len(batch) :]
            self._late = max(self._late, int(np.count_nonzero(times < self._written)))
            self._latest = np.fmax.reduce(times, initial=self._latest)
        return change

    def forget(self, like: Batch) -> None:
        """After each batch of a live log: let go of the rows that no step needs any more."""
        self.late_rows += self._late
        self._written, self._late = self._latest, 0
        for key, (learned, past) in self._pasts.items():
            if past.size > SPARE_ROWS:
                kept = learned.still_needs(past, like, _now(past))
                kept[-SPARE_ROWS:] = True
                self._pasts[key] = learned, past.take(kept)


def _now(past: Past) -> float:
    """A median, as one wrong time far in the future must not wipe out the windows."""
    times = np.zeros(0) if past.times is None else past.times[~np.isnan(past.times)][-SPARE_ROWS:]
    return float(np.median(times)) if len(times) else -np.inf
