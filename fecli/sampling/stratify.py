"""Deals rows to parts at random, so that each part has its share of every stratum."""

from dataclasses import dataclass

import numpy as np

from fecli.arrays import Floats, Ints, Mask
from fecli.data import Batch, Context
from fecli.numerics.moments import sorted_present, sorted_quantiles
from fecli.sampling.coverage import cover
from fecli.sampling.repeats import Repeats
from fecli.sampling.units import find_units

SIZE_SLACK = 0.25  # whole groups may miss a part's size by this much

_MOST_QUANTILES = 10
_ROWS_A_QUANTILE = 10
_PLACED_UNITS = 1000  # the largest are placed with care; chance evens out the many others
_BALANCED_STRATA = 200


@dataclass(frozen=True)
class Strata:
    """The rows to divide. A unit is rows that stay together: a group, or the repeats of a row."""

    strata: Ints  # each row's class or quantile, from 1; 0 if it has no target
    units: Ints | None  # each row's unit, from 0; None if every row is its own
    classes: list[str]  # the names of the strata from 1, if they are classes
    repeats: Repeats | None = None

    @classmethod
    def of(cls, batch: Batch, context: Context) -> "Strata":
        (units, repeats), target = find_units(batch, context), context.target
        if target is None:
            return cls(np.zeros(len(batch), np.int8), units, [], repeats)
        values = target.values(batch)
        codes = values if target.classes else _quantile_codes(values)
        # NumPy sorts 16-bit keys by radix, which is several times quicker.
        kind = np.int16 if len(target.classes) < 2**15 - 1 else np.int32
        strata: Ints = np.zeros(len(batch), kind)
        np.add(codes, 1, out=strata, where=~np.isnan(values), casting="unsafe")
        return cls(strata, units, target.classes, repeats)

    @property
    def unit_count(self) -> int:
        return len(self.strata) if self.units is None else int(self.units.max(initial=-1)) + 1

    def in_folds(self, count: int, random: "np.random.Generator") -> Ints:
        """Each row's fold, from 0."""
        if self.units is not None:
            wanted = np.full(count, len(self.strata) / count)
            sides = self._place_units(self.units, wanted, np.zeros(self.unit_count, bool), random)
            if self.classes:
                sides = cover(self.units, self.strata, sides, count, random)
            return sides[self.units]
        sides = np.empty(len(self.strata), np.int32)
        sides[_shuffled_within(self.strata, random)] = np.arange(len(sides), dtype=np.int32) % count
        return sides

    def in_parts(self, sizes: Ints, random: "np.random.Generator") -> Ints:
        """Each row's part. The first part gets any class that cannot be divided."""
        if self.units is None:
            return _by_quota(self.strata, sizes, random)
        some_unit = np.zeros(self.strata.max() + 1, np.intp)
        some_unit[self.strata] = self.units
        is_spread = np.bincount(self.strata, self.units != some_unit[self.strata]) > 0
        pinned = np.bincount(self.units, ~is_spread[self.strata] & (self.strata > 0)) > 0
        pinned &= bool(self.classes) and pinned[self.units].sum() <= sizes[0]
        sides = self._place_units(self.units, sizes.astype(np.float64), pinned, random)
        if self.classes:
            parts = np.flatnonzero(sizes)
            ranks = cover(self.units, self.strata, parts.searchsorted(sides), len(parts), random)
            misses = np.abs(np.bincount(ranks[self.units], minlength=len(parts)) / sizes[parts] - 1)
            # A class in every part is not worth parts of quite other sizes.
            if misses.max() <= SIZE_SLACK and not ranks[pinned].any():
                sides = parts[ranks]
        return sides[self.units]

    def draws(self, random: "np.random.Generator") -> Ints:
        """How often each row is drawn with replacement, within its stratum. Some row is not."""
        strata = self.strata if self.units is None else self._unit_strata(self.units)
        # A unit that is alone in its stratum is never left over, which only a class is worth.
        if np.bincount(strata).max() == 1 or (self.units is not None and not self.classes):
            strata = np.zeros_like(strata)
        counts, order = np.bincount(strata), np.argsort(strata, kind="stable")
        starts, sizes = np.repeat(np.cumsum(counts) - counts, counts), np.repeat(counts, counts)
        drawn = np.ones(1, np.intp)
        while drawn.all():
            drawn = np.bincount(order[starts + random.integers(sizes)], minlength=len(order))
        return drawn if self.units is None else drawn[self.units]

    def _unit_strata(self, units: Ints) -> Ints:
        """A unit counts as of its rarest class, or of its mean quantile."""
        if not self.classes:
            return (np.bincount(units, self.strata) / np.bincount(units)).astype(np.int16)
        by_rarity = np.argsort(np.bincount(self.strata), kind="stable")
        rarest = np.full(self.unit_count, len(by_rarity))
        np.minimum.at(rarest, units, np.argsort(by_rarity)[self.strata])
        return by_rarity.take(rarest)

    def _place_units(
        self, units: Ints, wanted: Floats, pinned: Mask, random: "np.random.Generator"
    ) -> Ints:
        """Each unit's side."""
        sizes = np.bincount(units)
        # Large units go first, for small ones to make up for; the noise lets seeds differ.
        priority = np.where(pinned, np.inf, sizes * random.uniform(0.25, 1, len(sizes)))
        first, rest = np.split(np.argsort(-priority), [max(_PLACED_UNITS, 2 * len(wanted))])
        sides = np.zeros(len(sizes), np.int32)
        sides[first] = _balance(self._contents(units, first), wanted, int(pinned.sum()))
        if len(rest):
            room = np.maximum(wanted - np.bincount(sides[first], sizes[first], len(wanted)), 0)
            quotas = np.diff(np.rint(np.cumsum(room) / room.sum() * len(rest)), prepend=0)
            sides[rest] = _by_quota(self._unit_strata(units)[rest], quotas.astype(int), random)
        return sides

    def _contents(self, units: Ints, chosen: Ints) -> Floats:
        """The chosen units' rows by stratum, and then in all."""
        width = min(int(self.strata.max()) + 1, _BALANCED_STRATA)
        slots = np.full(self.unit_count, len(chosen))
        slots[chosen] = np.arange(len(chosen))
        cells = np.bincount(
            slots[units] * width + self.strata % width, None, (len(chosen) + 1) * width
        )
        table = cells.reshape(-1, width)[:-1].astype(np.float64)
        return np.column_stack([table, table.sum(axis=1)])


def _quantile_codes(values: Floats) -> Ints:
    ordered = sorted_present(values)
    count = min(len(ordered) // _ROWS_A_QUANTILE, _MOST_QUANTILES)
    edges = sorted_quantiles(ordered, np.arange(1, count) / max(count, 1))
    # A value that many rows share, such as 0 or a cap, is a stratum of its own.
    shared = edges[1:][edges[1:] == edges[:-1]]
    return np.searchsorted(edges, values) + np.searchsorted(shared, values, "right")


def _shuffled_within(strata: Ints, random: "np.random.Generator") -> Ints:
    """Positions by stratum, and at random within each."""
    random.shuffle(order := np.arange(len(strata)))
    return order.take(np.argsort(strata.take(order), kind="stable")) if strata.any() else order


def _by_quota(strata: Ints, sizes: Ints, random: "np.random.Generator") -> Ints:
    """Sides of exactly these sizes. The first side is served last, and lacks no stratum."""
    left = np.bincount(strata)
    quotas = np.zeros((len(left), len(sizes)), np.intp)
    for side in range(len(sizes) - 1, 0, -1):
        quotas[:, side] = _apportion(int(sizes[side]), left, random)
        left = left - quotas[:, side]
    quotas[:, 0] = left
    sides = np.empty(len(strata), np.int32)
    labels = np.tile(np.arange(len(sizes), dtype=np.int32), len(left))
    sides[_shuffled_within(strata, random)] = np.repeat(labels, quotas.ravel())
    return sides


def _apportion(seats: int, counts: Ints, random: "np.random.Generator") -> Ints:
    """By largest remainder, strata with no seat yet first. Each keeps a row back if it can."""
    spare = np.maximum(counts - 1, 0)
    most = spare if spare.sum() >= seats else counts
    exact = seats * counts / max(counts.sum(), 1)
    given = np.minimum(exact.astype(np.intp), most)
    while (lacking := seats - given.sum()) > 0:
        order = np.lexsort((random.random(len(counts)), given - exact, given > 0))
        given[order[given[order] < most[order]][:lacking]] += 1
    return given


def _balance(contents: Floats, wanted: Floats, pinned: int) -> Ints:
    """Put each unit where it adds least to the chi-square between the sides' rows and their due.

    This is Sainte-Laguë's rule, which favours neither large sides nor small ones. The first
    `pinned` units go to the first side.
    """
    open_sides = np.flatnonzero(wanted)
    held = np.zeros((len(open_sides), contents.shape[1]))
    shares = contents / np.maximum(contents.sum(axis=0), 1)
    sides = np.zeros(len(contents), np.intp)
    for unit, rows in enumerate(contents):
        costs = (2 * held + rows) @ shares[unit] / wanted[open_sides]
        if (is_empty := held[:, -1] == 0).sum() >= len(contents) - unit:
            costs[~is_empty] = np.inf
        sides[unit] = 0 if unit < pinned else costs.argmin()
        held[sides[unit]] += rows
    return open_sides[sides]
