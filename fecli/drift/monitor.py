"""How far new rows have moved from the training rows, column by column."""

import math
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Any

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Categories
from fecli.drift.numbers import BinCounter, NumberBins
from fecli.drift.reference import FEW_CATEGORIES, CategoryBins, Reference
from fecli.io.infer.categories import warn_of_twins

FIGURES = ("psi", "missing", "unseen", "out_of_range")
_UNSEEN = -2  # its place among a column's counts
_RARE = 3.09  # standard deviations that chance passes once in a thousand times


@dataclass(frozen=True)
class Comparison:
    """A column's counts in training and now. Those of chunks and files add up."""

    trained: Ints
    found: Ints
    pools: int  # these two are the reference's
    unseen_rate: float
    other: "Comparison | None" = None  # with a second reference; the closer of the two counts

    def __add__(self, other: "Comparison") -> "Comparison":
        second = self.other and other.other and self.other + other.other
        return replace(self, found=self.found + other.found, other=second)

    def describe(self) -> dict[str, float | None]:
        both = (each._figures() for each in (self, self.other) if each is not None)
        return min(both, key=lambda figures: figures["psi"] or 0)

    def _figures(self) -> dict[str, float | None]:
        found = self.found[:-2].astype(np.float64)  # missing values are a bin as well
        unseen, out_of_range = self.found[-2:].tolist()
        if not (rows := int(found.sum()) + out_of_range):
            return dict.fromkeys(FIGURES)
        if (novel := unseen - self._usual_unseen(rows)) > 0:
            found[: self.pools] *= 1 - novel / found[: self.pools].sum()
        # Values that training gave no reason to expect have a bin of their own.
        found = np.append(found, max(novel, 0) + out_of_range)
        psi = stability_index(np.append(self.trained[:-2], 0.0), found)
        return dict(zip(FIGURES, [psi, *(self.found[-3:] / rows).tolist()], strict=True))

    def _usual_unseen(self, rows: int) -> float:
        """The most rows with new categories that chance explains. The rate is an estimate too."""
        rate, trained = self.unseen_rate, int(self.trained[:-2].sum())
        return rows * rate + _RARE * math.sqrt(rows * rate * (1 - rate) * (1 + 2 * rows / trained))


def stability_index(trained: Floats, found: Floats) -> float:
    """The PSI of two sets of counts, less what sampling gives; 0 if that could explain it all."""
    counts = np.array([trained, found])[:, (trained + found) > 0]
    if not _differ(counts):
        return 0.0
    before, after = (counts + 0.5) / (counts + 0.5).sum(axis=1, keepdims=True)
    chance = (len(before) - 1) * (1 / counts.sum(axis=1)).sum()
    return max(float(np.sum((after - before) * np.log(after / before)) - chance), 0.0)


def _differ(counts: Floats) -> bool:
    """The G-test of a table's two rows, with Wilson and Hilferty's chi-square quantile."""
    if not (freedom := counts.shape[1] - 1):
        return False
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    filled = counts > 0
    statistic = 2 * float(counts[filled] @ np.log(counts[filled] / expected[filled]))
    variance = 2 / (9 * freedom)
    return bool(statistic > freedom * (1 - variance + _RARE * math.sqrt(variance)) ** 3)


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
        bins = {name: reference.bins for name, (_, reference) in watched.items()}
        numbers = {name: each for name, each in bins.items() if isinstance(each, NumberBins)}
        self._categories = {
            name: each for name, each in bins.items() if isinstance(each, CategoryBins)
        }
        self._numeric = [watched[name][0] for name in numbers]
        self._counter = BinCounter.of(list(numbers.values()))
        # All columns' counts lie in one array, which takes a batch's in one step.
        sizes = {name: len(watched[name][1].counts) for name in [*numbers, *self._categories]}
        self._found = np.zeros(sum(sizes.values()), np.int64)
        starts = dict(zip(sizes, accumulate(sizes.values(), initial=0), strict=False))
        self.comparisons = {
            name: Comparison(
                np.array(reference.counts),
                self._found[starts[name] : starts[name] + sizes[name]],
                reference.pools,
                reference.unseen_rate,
            )
            for name, (_, reference) in watched.items()
        }
        # Some unseen categories of the columns that have few.
        self._strangers: dict[str, list[str]] = defaultdict(list)
        self._lock = threading.Lock()

    def watch(self, batch: Batch) -> None:
        numeric, counts, strangers = self._counter.count(batch, self._numeric), [], {}
        for name, bins in self._categories.items():
            counts += bins.count(batch, column := self._watched[name][0])
            if counts[_UNSEEN] and bins.names:
                strangers[name] = set(batch.categories(column).names).difference(bins.names)
        with self._lock:
            self._found += np.append(numeric, np.array(counts, np.int64))
            for name, categories in strangers.items():
                self._strangers[name] = sorted(categories.union(self._strangers[name]))[
                    :FEW_CATEGORIES
                ]

    def warnings(self) -> list[str]:
        """Of unseen categories that are learned ones in another spelling."""
        found = []
        for name, (column, reference) in self._watched.items():
            if name in self._strangers:
                before, now = (
                    warn_of_twins(column, Categories(np.arange(len(names)), names))
                    for names in (
                        reference.categories,
                        reference.categories + self._strangers[name],
                    )
                )
                found += [warning for warning in now if warning not in before]
        return found
