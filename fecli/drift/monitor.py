"""How far new rows have moved from the training rows, column by column."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fecli.arrays import Ints
from fecli.data import Batch, Levels
from fecli.drift.reference import FEW_LEVELS, Reference
from fecli.io.infer.categories import warn_of_twins

FIGURES = ("psi", "missing", "unseen", "out_of_range")
_UNSEEN = -2  # its place among a column's counts


@dataclass(frozen=True)
class Comparison:
    """A column's counts in training and now. Those of chunks and files add up."""

    trained: Ints
    found: Ints

    def __add__(self, other: "Comparison") -> "Comparison":
        return Comparison(self.trained, self.found + other.found)

    def describe(self) -> dict[str, float | None]:
        trained, found = self.trained[:-2], self.found[:-2]  # gaps are a bin as well
        if not (rows := found.sum()):
            return dict.fromkeys(FIGURES)
        shares = (self.found[-3:] / rows).tolist()
        return dict(zip(FIGURES, [stability_index(trained, found), *shares], strict=True))


def stability_index(trained: Ints, found: Ints) -> float:
    """The PSI of two sets of counts, less what sampling alone would give."""
    used = (trained + found) > 0
    before, after = ((each[used] + 0.5) / (each[used] + 0.5).sum() for each in (trained, found))
    chance = (used.sum() - 1) * (1 / trained.sum() + 1 / found.sum())
    return max(float(np.sum((after - before) * np.log(after / before)) - chance), 0.0)


def describe_drift(
    comparisons: Mapping[str, Comparison], steps: Sequence[dict[str, Any]]
) -> dict[str, Any]:
    """The report's `drift`. A number is unseen if one of its `steps` has no code for it."""
    drift = {name: each.describe() for name, each in comparisons.items()}
    for step in steps:
        for name, counts in step["columns"].items():
            if counts.get("unseen") and name in drift and not drift[name]["unseen"]:
                drift[name]["unseen"] = counts["unseen"] / step["rows_in"]
    return drift


class Drift:
    """Counts the batches that pass, from any thread."""

    def __init__(self, watched: Mapping[str, tuple[str, Reference]]) -> None:
        """`watched` has, by its name in the recipe, each column's name in the batches."""
        self._watched = watched
        # All columns' counts lie in one array, which takes a batch's in one step.
        sizes = [len(reference.counts) for _, reference in watched.values()]
        self._found = np.zeros(sum(sizes), np.int64)
        parts = np.split(self._found, np.cumsum(sizes, dtype=np.intp))
        self.comparisons = {
            name: Comparison(np.array(reference.counts), found)
            for (name, (_, reference)), found in zip(watched.items(), parts, strict=False)
        }
        # Some unseen levels of the columns that have few.
        self._strangers: dict[str, list[str]] = defaultdict(list)
        self._lock = threading.Lock()

    def watch(self, batch: Batch) -> None:
        counts, strangers = [], {}
        for name, (column, reference) in self._watched.items():
            counts += reference.bins.count(batch, column)
            if counts[_UNSEEN] and reference.levels:
                strangers[name] = set(batch.levels(column).names).difference(reference.levels)
        with self._lock:
            self._found += np.array(counts, np.int64)
            for name, levels in strangers.items():
                self._strangers[name] = sorted(levels.union(self._strangers[name]))[:FEW_LEVELS]

    def warnings(self) -> list[str]:
        """Of unseen levels that are learned ones in another spelling."""
        found = []
        for name, (column, reference) in self._watched.items():
            if name in self._strangers:
                before, now = (
                    warn_of_twins(column, Levels(np.arange(len(names)), names))
                    for names in (reference.levels, reference.levels + self._strangers[name])
                )
                found += [warning for warning in now if warning not in before]
        return found
