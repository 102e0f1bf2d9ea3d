"""Splits in which all that is learned from comes before all that is tested."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Context
from fecli.errors import DataError, UsageError
from fecli.numerics.moments import sorted_present
from fecli.options import option
from fecli.sampling.splitter import (
    FOLDS,
    Division,
    Fold,
    Splitter,
    ValidSize,
    check_sizes,
    part_sizes,
    row_count,
)

_TEST_SIZE = 0.2


class Time(Splitter, frozen=True, tag="time"):
    """Test on the latest rows by --time: 0.2 of them, unless --test-size says otherwise.

    With --folds K, the rows are cut into K + 1 blocks, and each block after the first is tested on
    a model of all earlier ones (a rolling origin). Rows of the same time stay on one side. With
    --group the latest groups are tested, and their rows on the wrong side of the cut are left out.
    """

    example = "flows.csv -t attack --time time"

    test_size: Annotated[
        float | None, option("The test part: a share, or a count of rows.", gt=0)
    ] = None
    valid_size: ValidSize = 0.0
    folds: Annotated[int | None, FOLDS] = None
    gap: Annotated[
        float, option("Rows to leave out before each held-out part: a share, or a count.", ge=0)
    ] = 0.0

    def __post_init__(self) -> None:
        check_sizes(self.test_size or _TEST_SIZE, self.valid_size, self.gap)
        if self.folds and self.valid_size:
            raise UsageError("--valid-size does not go with --folds. Keep one of the two.")

    def divide(self, batch: Batch, context: Context) -> Division:
        times = self._times(batch, context)
        line = Chronology.of(times, context.groups(batch))
        folds = self._cut(line, len(batch))
        parts = 3 if self.valid_size else 2
        if any(len(fold.parts()) < parts for fold in folds):
            raise DataError(
                f"{len(batch)} rows at {len(np.unique(times))} distinct times leave a part empty. "
                "Lower --folds, --test-size or --gap"
                + (", or drop --group." if context.group else ".")
            )
        warnings = []
        if context.group and (lost := len(batch) - sum(map(len, folds[-1].parts().values()))):
            warnings.append(
                f"{lost} rows are left out, so that no group and no time is on both sides."
            )
        return Division(folds, warnings)

    def _times(self, batch: Batch, context: Context) -> Floats:
        if context.time is None or (times := context.times(batch)) is None:
            raise UsageError("the method time needs the column of times. Name it with --time.")
        if (missing := np.isnan(times)).any():
            raise DataError(
                f"{batch.place(int(missing.argmax()), context.time.columns[0])}: the time is "
                "missing. Fill it, or drop such rows with fecli impute -m drop-rows."
            )
        return times

    def _cut(self, line: "Chronology", rows: int) -> list[Fold]:
        gap = row_count(self.gap, rows)
        if self.folds:
            return line.rolling(self.folds, row_count(self.test_size or 0, rows), gap)
        train, valid, _ = part_sizes(rows, self.test_size or _TEST_SIZE, self.valid_size).tolist()
        return [
            Fold(
                train=line.between(0, train, gap),
                valid=line.between(train, train + valid, gap),
                test=line.between(train + valid, rows),
            )
        ]


class InOrder(Time, frozen=True, tag="order"):
    """As time, by the rows' own order: the default behind a step that looks back."""

    def _times(self, batch: Batch, context: Context) -> Floats:
        return batch.row_ids.astype(np.float64)


@dataclass(frozen=True)
class Chronology:
    """Rows in order of time, and groups in order of mean time. No part has a row with no time."""

    ranks: Ints  # each row's place in time, the same for the same time
    group_ranks: Ints | None
    rows: int

    @classmethod
    def of(cls, times: Floats, groups: Ints | None) -> "Chronology":
        known = ~np.isnan(times)
        ranks, rows = _middle_ranks(times), int(known.sum())
        if groups is None:
            return cls(ranks, None, rows)
        means = np.bincount(groups, ranks * known) / np.maximum(np.bincount(groups, known), 1)
        places = np.argsort(np.argsort(means, kind="stable"))
        return cls(ranks, _middle_ranks(np.where(known, places[groups], np.nan)), rows)

    def between(self, start: int, stop: int, gap: int = 0) -> Ints:
        """The rows from one place in time up to another, less the last `gap` of them."""
        inside = (self.ranks >= start) & (self.ranks < stop - gap)
        if self.group_ranks is not None:
            inside &= (self.group_ranks >= start) & (self.group_ranks < stop)
        return np.flatnonzero(inside)

    def rolling(self, count: int, test_size: int = 0, gap: int = 0) -> list[Fold]:
        size = test_size or self.rows // (count + 1)
        edges = [self.rows - size * later for later in range(count, -1, -1)]
        return [Fold(self.between(0, a, gap), self.between(a, b)) for a, b in pairwise(edges)]


def _middle_ranks(values: Floats) -> Ints:
    """Equal values share the rank of their middle one, so a cut leaves them on the nearer side.

    The least and the greatest take the ends, so that any cut has rows on both sides; a missing
    value ranks past the end.
    """
    ordered = sorted_present(values)
    starts = np.flatnonzero(np.diff(ordered, prepend=-np.inf))
    middles = (starts + np.append(starts[1:], len(ordered))) // 2
    middles[-1:], middles[:1] = len(ordered) - 1, 0
    ranks = np.full(len(values), len(ordered))
    counts = np.diff(starts, append=len(ordered))
    ranks[np.argsort(values)[: len(ordered)]] = np.repeat(middles[: len(counts)], counts)
    return ranks
