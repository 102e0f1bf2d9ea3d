"""Fills from the most similar rows, which the recipe stores."""

import threading
from collections.abc import Callable
from functools import cached_property

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.data import Batch, Values, Vocabulary
from fecli.numerics.moments import mean_and_std, present
from fecli.numerics.neighbors import Neighbors
from fecli.stages.common.space import Space, complete_if_enough
from fecli.stages.impute.filling import Filling, incomplete, with_fills

_SEARCHES_KEPT = 4


class Stored(msgspec.Struct, frozen=True):
    """A column of the donors: its numbers, or the positions of its categories."""

    values: Floats
    vocabulary: Vocabulary | None = None

    @classmethod
    def of(cls, batch: Batch, name: str) -> "Stored":
        if batch.kind(name) != "text":
            return cls(batch.numbers(name))
        categories = batch.categories(name)
        return cls(
            np.where(categories.missing, np.nan, categories.codes), Vocabulary(categories.names)
        )

    def read(self, batch: Batch, name: str) -> Floats:
        """New rows in the same terms. A category that no donor has is one past the last."""
        if self.vocabulary is None:
            return batch.numbers(name)
        categories = batch.categories(name)
        codes = self.vocabulary.codes(categories)
        return np.where(
            categories.missing, np.nan, np.where(codes < 0, len(self.vocabulary), codes)
        )

    def typical(self, must_occur: bool) -> float:
        """For a row that has no predictor: the mode, the mean, or the value nearest the mean."""
        values = present(self.values)
        if self.vocabulary is not None:
            return float(np.bincount(values.astype(np.intp)).argmax())
        mean = mean_and_std(values)[0]
        return float(values[np.abs(values - mean).argmin()]) if must_occur else mean

    def put(self, batch: Batch, name: str, fills: Floats) -> Values:
        return with_fills(batch, name, fills, self.vocabulary.levels if self.vocabulary else None)


class Donors(Filling, frozen=True, tag="donors"):
    filled: list[str]
    stored: dict[str, Stored]
    space: Space  # of the predictors that are numbers
    text: list[str]  # the other predictors
    neighbors: int
    power: float

    @classmethod
    def of(
        cls,
        batch: Batch,
        columns: list[str],
        predictors: list[str],
        neighbors: int,
        power: float,
        standardize: bool,
    ) -> "Donors":
        text = [name for name in predictors if batch.kind(name) == "text"]
        space = Space.fit(batch, [name for name in predictors if name not in text], standardize)
        stored = {name: Stored.of(batch, name) for name in [*columns, *predictors]}
        return cls(columns, stored, space, text, neighbors, power)

    def reads(self) -> list[str]:
        return list(self.stored)

    def targets(self) -> list[str]:
        return self.filled

    def fill(self, batch: Batch, to_fill: list[str]) -> dict[str, Values]:
        # Columns with the same donors share a search.
        pools: dict[bytes, list[str]] = {}
        for name in to_fill:
            pools.setdefault(np.packbits(self.pool(name)).tobytes(), []).append(name)
        filled = {}
        for key, names in pools.items():
            askers = incomplete(batch, names)
            donors, search = self._search(key, names[0])
            points = self._points(batch.take(askers))
            distances, rows = search.query(points, self.neighbors)
            for name in names:
                own, column = batch.missing(name)[askers], self.stored[name]
                values = column.values[donors[rows[own]]]
                fills = _blend(values, _weights(distances[own]), column.vocabulary is not None)
                if (clueless := np.isnan(points[own]).all(axis=1)).any():
                    fills[clueless] = column.typical(must_occur=self.neighbors == 1)
                filled[name] = column.put(batch, name, fills)
        return filled

    def pool(self, name: str) -> Mask:
        """The rows that may give to this column."""
        has_value = ~np.isnan(self.stored[name].values)
        return complete_if_enough(self._complete, has_value, self.neighbors)

    @cached_property
    def _complete(self) -> Mask:
        complete = np.ones(len(self.stored[self.filled[0]].values), bool)
        for name in [*self.space.numbers, *self.text]:
            complete &= ~np.isnan(self.stored[name].values)
        return complete

    @cached_property
    def _searches(self) -> "tuple[threading.Lock, dict[bytes, tuple[Ints, Neighbors]]]":
        return threading.Lock(), {}

    def _search(self, key: bytes, name: str) -> tuple[Ints, Neighbors]:
        lock, searches = self._searches
        with lock:
            if key in searches:
                return searches[key]
            donors = np.flatnonzero(self.pool(name))
            points = self._arrange(len(donors), lambda name: self.stored[name].values[donors])
            nominal = np.arange(points.shape[1]) >= len(self.space.numbers)
            found = donors, Neighbors(points, self.power, nominal)
            if len(searches) < _SEARCHES_KEPT:
                searches[key] = found
            return found

    def _points(self, batch: Batch) -> Floats:
        return self._arrange(len(batch), lambda name: self.stored[name].read(batch, name))

    def _arrange(self, count: int, column: Callable[[str], Floats]) -> Floats:
        names = [*self.space.numbers, *self.text]
        points = np.empty((count, len(names)), order="F")
        for at, name in enumerate(names):
            points[:, at] = column(name)
        self.space.scale(points[:, : len(self.space.numbers)])
        return points


def _weights(distances: Floats) -> Floats:
    """Inverse distances that sum to 1. Donors at no distance share all the weight."""
    weights = np.divide(distances[:, :1], distances, np.ones_like(distances), where=distances > 0)
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def _blend(values: Floats, weights: Floats, is_text: bool) -> Floats:
    if is_text:
        votes = [(weights * (values == each[:, None])).sum(axis=1) for each in values.T]
        return np.take_along_axis(values, np.argmax(votes, axis=0)[:, None], axis=1).ravel()
    # Offsets from the nearest keep the mean of equal values exact, and halves cannot overflow.
    halves = values / 2
    means: Floats = 2 * (halves[:, 0] + (weights * (halves - halves[:, :1])).sum(axis=1))
    return means
