"""Applies a step to batches, and adds up what it did for the report."""

import threading
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from fecli.data import Batch, Change
from fecli.stages.method import Learned


class Tally:
    def __init__(self) -> None:
        self.rows_in = self.rows_out = 0
        self.added: list[str] = []
        self.removed: list[str] = []
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.totals: Counter[str] = Counter()
        self._lock = threading.Lock()

    def apply(self, learned: Learned, batch: Batch, drop_rows: bool) -> Batch:
        batch = batch.gather(learned.reads())
        return self.patch(batch, learned.apply(batch), drop_rows)

    def patch(self, batch: Batch, change: Change, drop_rows: bool) -> Batch:
        """The batch with the change made, which is counted."""
        patched = batch.patch(change)
        totals = change.totals.copy()
        if change.drop is not None:
            totals["dropped" if drop_rows else "would_drop"] = int(np.count_nonzero(change.drop))
            if drop_rows and change.drop.any():
                patched = patched.take(~change.drop)
        elif change.copies is not None:
            patched = patched.take(np.arange(len(batch)).repeat(change.copies))
            totals["copies"] = len(patched) - len(batch)
        with self._lock:
            self.rows_in += len(batch)
            self.rows_out += len(patched)
            self.added = [name for name in change.new_names if name in patched]
            self.removed = [name for name in change.removed if name in batch]
            self.totals.update(totals)
            for name, counts in change.counts.items():
                own = self.counts[name]  # a column is listed even if nothing was counted
                if counts:
                    own.update(counts)
        return patched

    def describe(self, findings: dict[str, dict[str, Any]] | None = None) -> dict[str, Any]:
        """A step's part of the report, with the counts joined to any findings by column."""
        findings = findings or {}
        # Batches finish in any order, and the report must not show it.
        names = [*findings, *sorted(self.counts.keys() - findings.keys())]
        counts = {name: dict(sorted(each.items())) for name, each in self.counts.items() if each}
        return {
            "rows_in": self.rows_in,
            "rows_out": self.rows_out,
            **dict(sorted(self.totals.items())),
            "columns": {name: findings.get(name, {}) | counts.get(name, {}) for name in names},
            "added": self.added,
            "removed": self.removed,
        }
