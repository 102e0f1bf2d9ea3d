"""Rows far from the nearest row of many small samples."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Context
from fecli.data.selectors import FEATURES
from fecli.numerics.moments import quantiles, sorted_present
from fecli.parallel import map_columns, single_blas
from fecli.stages.common.space import Space
from fecli.stages.outliers.parts import distance_parts, rarity
from fecli.stages.outliers.rows import Detection, Detector, RowMethod, by_blocks

_SAMPLES, _SAMPLE_ROWS = 128, 8
_LARGE_SAMPLES = 16  # each pools up to eight of the small ones
_RANGE = 6  # in a normal column, about this many standard deviations
# Coordinates are whole numbers, whose products are exact in any order. So BLAS can take them, and
# a row's score still does not depend on its batch.
_STEPS, _FARTHEST = 128, 2.0**20
_BLOCK_ROWS = 128  # their distances stay in the cache
_CUT = 3.5
_NEW = 0.001  # the count of a category that was never seen, which alone should pass the cut-off
_LEAST_SPREADS = 0.45, 0.3  # few columns or repeated rows would leave next to no IQR


class Samples(Detector, frozen=True, tag="samples"):
    points: Ints  # by place in a sample, sample and coordinate
    large: int  # the number of large samples: small sample k is pooled in k % large
    weights: Floats  # of each coordinate
    medians: Floats  # of the training rows' distances to the small samples, and to the large
    spreads: Floats

    @cached_property
    def owners(self) -> Ints:
        """Each categorical column has one more coordinate, for the categories that have none."""
        others = np.arange(len(self.space.numbers), len(self.space.columns))
        return np.append(self.space.owners(), others)

    @cached_property
    def _flat(self) -> Floats:
        return self.points.reshape(-1, len(self.weights)).astype(np.float64)

    @cached_property
    def _terms(self) -> Floats:
        return np.column_stack([-2 * self._flat, np.square(self._flat).sum(axis=1)])

    def coordinates(self, x: Floats) -> Floats:
        """Past the range they grow as a square root, so that one long tail cannot dominate."""
        x = _with_others(self.space, x)
        x = np.where(np.abs(x) > _RANGE, np.sign(x) * np.sqrt(_RANGE * np.abs(x)), x)
        placed: Floats = np.rint(x * self.weights)
        return placed.clip(-_FARTHEST, _FARTHEST)

    def distances(self, x: Floats) -> Floats:
        """The mean distance to the nearest row of a small sample, and to that of a large one."""
        means = (self._means(*each) for each in self._squares(self.coordinates(x)))
        return np.concatenate([np.zeros((0, 2)), *means])

    def judge(self, distances: Floats) -> Floats:
        return (distances - self.medians) / self.spreads

    def score_block(self, x: Floats) -> Floats:
        scores: Floats = self.judge(self.distances(x)).max(axis=1)
        return scores

    def parts(self, x: Floats) -> Floats:
        """Of the distances to the kind of sample that gave the score."""
        placed, nearest, count = self.coordinates(x), [], _LARGE_SAMPLES
        for squares, *rest in self._squares(placed):
            by_large = self.judge(self._means(squares, *rest)).argmax(axis=1) == 1
            small, large = (
                squares.reshape(len(self._flat) // width, width, -1)[:, :count].argmin(axis=0)
                * width
                for width in (_SAMPLES, self.large)
            )
            nearest.append(np.where(by_large, large, small).T + np.arange(count))
        return distance_parts(placed, self._flat, np.concatenate(nearest))

    def _squares(self, placed: Floats) -> Iterator[tuple[Floats, Floats, Floats]]:
        """By blocks of rows: the squared distance from each point, less the row's squared length;
        that length; and the share of the spread that lies in the row's known values."""
        variances = np.rint(self._flat.var(axis=0)) + 1
        for at in range(0, len(placed), _BLOCK_ROWS):
            missing = np.isnan(block := placed[at : at + _BLOCK_ROWS])
            rows = np.column_stack([np.where(missing, 0, block), np.ones(len(block))])
            with single_blas:
                squares = self._terms @ rows.T
                if (lacking := missing.any(axis=0)).any():
                    squares -= np.square(self._flat[:, lacking]) @ missing[:, lacking].T
            known = np.maximum(~missing @ variances, 1) / variances.sum()
            yield squares, np.square(rows).sum(axis=1) - 1, known

    def _means(self, squares: Floats, lengths: Floats, known: Floats) -> Floats:
        small = squares.reshape(-1, _SAMPLES, len(lengths)).min(axis=0)
        large = small.reshape(-1, self.large, len(lengths)).min(axis=0)
        # Rounded, so that the sums are exact too.
        means = [
            np.rint(16 * np.sqrt(np.fmax(s + lengths, 0))).mean(axis=0) for s in (small, large)
        ]
        distances: Floats = (np.array(means) / np.sqrt(known)).T / (16 * _STEPS)
        return distances


class Ensemble(RowMethod, frozen=True, tag="ensemble"):
    """Rows far from the nearest row of many random samples. It needs no tuning.

    Samples of 8 rows find rows that are far from most, and samples of 64 those that lie between the
    others. The score is the greater of the two mean distances, in IQRs above its median. Numbers
    are scaled by their range without its extremes, and a category counts for more the rarer it is.
    A row with missing values is scored on the columns that it has. The cut-off is 3.5. The recipe
    stores up to 1,024 rows, rounded.
    """

    example = "flows.csv -t attack --explain 2"
    kinds = FEATURES

    def place(self, batch: Batch, columns: list[str], context: Context) -> Space:
        space = Space.fit(batch, columns, standardize=False)
        units = map_columns(lambda name: _units(batch.numbers(name)), space.numbers, len(batch))
        center, spread = np.reshape(units, (-1, 2)).T
        return replace(space, center=center, spread=spread, has_missing_text=True)

    def detect(self, space: Space, x: Floats, context: Context) -> Detection:
        # In a small table, a row would too often find itself in the sample.
        size = int(np.clip(len(x) // 16, 1, _SAMPLE_ROWS))
        pooled = 1 << int(np.log2(np.clip(len(x) / 4 / size, 1, _SAMPLES / _LARGE_SAMPLES)))
        random = context.random("outliers", "ensemble")
        drawn = random.choice(len(x), min(len(x), size * _SAMPLES), replace=False)
        detector = Samples(
            np.zeros(0, int), _SAMPLES // pooled, _weights(space, x), *np.eye(2), space=space
        )
        placed = np.nan_to_num(detector.coordinates(x[drawn])).clip(-32767, 32767)
        points = placed[_dealt(len(drawn), size, pooled, random)].astype(np.int16)
        detector = replace(detector, points=points)
        distances = by_blocks(detector.distances, x)
        q1, medians, q3 = np.array([quantiles(each, [0.25, 0.5, 0.75]) for each in distances.T]).T
        detector = replace(detector, medians=medians, spreads=np.maximum(q3 - q1, _LEAST_SPREADS))
        return Detection(detector, detector.judge(distances).max(axis=1), _CUT)


def _dealt(rows: int, size: int, pooled: int, random: "np.random.Generator") -> Ints:
    """The rows of each sample. If they are too few, they are shuffled and reused."""
    rounds = [random.permutation(rows) for _ in range(size * _SAMPLES // rows + 1)]
    dealt = np.concatenate(rounds)[: size * _SAMPLES]
    return dealt.reshape(-1, pooled, size).T.reshape(size, _SAMPLES)


def _units(values: Floats) -> tuple[float, float]:
    """The median, and a unit that errors can hardly stretch."""
    ordered = sorted_present(values)
    median, trim = float(ordered[len(ordered) // 2]), len(ordered) // 1000
    # Rows at the median are left out, so that a column of mostly zeros is measured by the rest.
    if not len(others := ordered[ordered != median]):
        return median, 1.0
    low, high = others[len(others) // 20], others[-1 - len(others) // 20]
    bulk = max(high, median) / _RANGE - min(low, median) / _RANGE
    whole = ordered[-1 - trim] / _RANGE - ordered[trim] / _RANGE
    return median, float(min(whole or bulk, 2.5 * bulk)) or 1.0


def _with_others(space: Space, x: Floats) -> Floats:
    owners = space.owners()
    texts = range(len(space.numbers), len(space.columns))
    return np.column_stack([x, *(1 - x[:, owners == at].sum(axis=1) for at in texts)])


def _weights(space: Space, x: Floats) -> Floats:
    owners, counts = space.owners(), np.ones(space.width)
    counts[len(space.numbers) :] = np.nansum(x[:, len(space.numbers) :], axis=0)
    squares, others = np.ones(space.width), []
    for at in range(len(space.numbers), len(space.columns)):
        own = counts[owners == at]
        rest = np.count_nonzero(~np.isnan(x[:, owners.searchsorted(at)])) - own.sum()
        found = 1 + 1.5 * rarity(np.append(own, rest.clip(_NEW, own.min())))
        squares[owners == at] = found[:-1]
        others.append(found[-1])
    return _STEPS * np.sqrt(np.append(squares, others))
