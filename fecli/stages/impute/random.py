"""Fills with random draws, which keep a column's spread."""

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Categories, Context, Values
from fecli.numerics.copies import scramble
from fecli.numerics.moments import bounds, mean_and_std
from fecli.stages.impute.filling import Filling, Imputer, with_fills
from fecli.stages.method import Fit

_STRIDE = np.uint64(0x9E3779B97F4A7C15)  # SplitMix64's


class Noise(msgspec.Struct, frozen=True, tag="noise"):
    seed: int
    mean: float
    std: float
    low: float
    high: float

    def apply(self, batch: Batch, name: str, rows: Ints) -> Values:
        # Box and Muller's transform.
        radii = np.sqrt(-2 * np.log1p(-_uniform(self.seed, 2 * rows)))
        normal = radii * np.cos(2 * np.pi * _uniform(self.seed, 2 * rows + 1))
        return with_fills(batch, name, np.clip(self.mean + self.std * normal, self.low, self.high))


class Urn(msgspec.Struct, frozen=True, tag="urn"):
    seed: int
    levels: list[str]
    running_counts: Ints

    def apply(self, batch: Batch, name: str, rows: Ints) -> Values:
        tickets = _uniform(self.seed, rows) * self.running_counts[-1]
        codes = np.searchsorted(self.running_counts, tickets, side="right")
        return with_fills(batch, name, codes.astype(np.float64), self.levels)


class Draws(Filling, frozen=True, tag="draws"):
    columns: dict[str, Noise | Urn]

    def reads(self) -> list[str]:
        return list(self.columns)

    def targets(self) -> list[str]:
        return list(self.columns)

    def fill(self, batch: Batch, to_fill: list[str]) -> dict[str, Values]:
        rows = batch.row_ids
        return {n: self.columns[n].apply(batch, n, rows[batch.missing(n)]) for n in to_fill}


class Random(Imputer, frozen=True, tag="random"):
    """The mean plus normal noise of the column's spread, clipped to its range.

    Categories are drawn by their frequency. A draw depends on --seed, the column and the row's
    number.
    """

    term = "随机填补"
    example = "houses.csv -t price --seed 7"
    weighting = "native"

    def learn(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        rules: dict[str, Noise | Urn] = {}
        findings = {}
        for name in columns:
            seed = int(context.random("impute", "random", name).integers(2**53))
            if batch.kind(name) == "text":
                categories = batch.categories(name)
                rules[name] = Urn(
                    seed, categories.names, _running_counts(categories, batch.weights)
                )
            else:
                mean, std = mean_and_std(values := batch.numbers(name), weights=batch.weights)
                rules[name] = Noise(seed, mean, std, *bounds(values))
                findings[name] = {"mean": mean, "std": std}
        return Fit(Draws(rules), findings)


def _running_counts(categories: Categories, weights: Floats | None) -> Ints:
    """An urn holds whole tickets, so weights are shared out over very many."""
    totals = np.cumsum(categories.weighed(weights))
    counts: Ints = totals if weights is None else (totals / totals[-1] * 2**52).astype(np.int64)
    return counts


def _uniform(seed: int, places: Ints) -> Floats:
    """The draws at these places of an endless stream, so that no batch needs those before it."""
    bits = scramble(places.astype(np.uint64) * _STRIDE + np.uint64(seed))
    return (bits >> np.uint64(11)).astype(np.float64) / 2**53
