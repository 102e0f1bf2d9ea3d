"""Removes features that repeat others."""

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import Annotated

import numpy as np

from fecli.arrays import Floats, Mask
from fecli.data import Batch, Categories, Context
from fecli.numerics.moments import mean_and_std, weighed
from fecli.options import option
from fecli.parallel import map_columns
from fecli.stages.common.extremes import refuse_extremes
from fecli.stages.select.association import associate, target_column
from fecli.stages.select.selector import Merit, Ranking, Selector, labelled

_BLOCK_ROWS, _BLOCK_CELLS = 1 << 13, 1 << 20


class Redundant(Selector, frozen=True, tag="redundant"):
    """Drop one of each pair of features whose correlation is over --max-correlation.

    Numeric columns are compared with each other (absolute Pearson), and so are categorical ones
    (Tschuprow's T corrected for chance, which is 1 for the same categories under other names), on
    the rows that have both. The one that explains more of the target stays; without a target, the
    one with fewer missing values. `score` is 1 minus the greatest `correlation` with a feature that
    was kept before it, named in `closest`.
    """

    example = "houses.csv -t price --max-correlation 0.8"
    weighting = "native"

    max_correlation: Annotated[
        float, option("The largest correlation allowed between two kept features.", ge=0, le=1)
    ] = 0.95

    def rank(self, batch: Batch, columns: list[str], context: Context) -> Ranking:
        refuse_extremes(batch, columns)
        order = _preference(batch, columns, context)
        numbers = [name for name in order if batch.kind(name) == "number"]
        texts = [name for name in order if batch.kind(name) == "text"]
        merits = self._sift(numbers, _number_correlations(batch, numbers))
        return Ranking(merits | self._sift(texts, _text_correlations(batch, texts)))

    def _sift(self, order: list[str], correlations: Iterable[Floats]) -> dict[str, Merit]:
        """Only kept features count against a later one, so a chain loses no more than it must."""
        kept, merits = np.zeros(len(order), bool), {}
        for index, (name, row) in enumerate(zip(order, correlations, strict=True)):
            rivals = np.where(kept[: len(row)], row.round(12), 0)
            greatest = float(rivals.max())
            kept[index] = passes = greatest <= self.max_correlation
            closest = order[rivals.argmax()] if greatest else None
            findings = {"correlation": greatest, "closest": closest}
            merits[name] = Merit(1 - greatest, passes, findings=findings)
        return merits

    def has_own_cut(self) -> bool:
        return True


def _preference(batch: Batch, columns: list[str], context: Context) -> list[str]:
    filled = {
        name: 1 - float(np.average(batch.missing(name), weights=batch.weights)) for name in columns
    }
    worth = dict.fromkeys(columns, 0.0)
    if context.target is not None:
        rows = labelled(batch, context.target.values(batch))
        response = target_column(rows, context.target)
        found = map_columns(
            lambda name: associate(rows.values(name), response, weights=rows.weights),
            columns,
            len(rows),
        )
        worth = {n: round(a.adjusted * filled[n], 12) for n, a in zip(columns, found, strict=True)}
    return sorted(columns, key=lambda name: (-worth[name], -filled[name], name))


def _number_correlations(batch: Batch, columns: list[str]) -> Iterator[Floats]:
    """Each column's, with at least all before it. A wide table's matrix is never held whole."""
    values = [batch.numbers(name) for name in columns]
    moments = np.array(map_columns(mean_and_std, values, len(batch)))
    step = _BLOCK_CELLS // (len(columns) + 1) + 1
    for start in range(0, len(columns), step):
        yield from _correlate(
            values[: start + step], moments[: start + step], slice(start, None), batch.weights
        )


def _correlate(values: list[Floats], moments: Floats, own: slice, weights: Floats | None) -> Floats:
    """Those columns with all, each pair on the rows that have both, by sums of matrix products."""
    center, spread = moments.T[:, :, None]
    totals = np.zeros((6, len(values[own]), len(values)))
    shared, sums, other_sums, squares, other_squares, products = totals
    step = min(_BLOCK_CELLS // len(values) + 1, _BLOCK_ROWS)
    for start in range(0, len(values[0]), step):
        block = np.array([each[start : start + step] for each in values])
        missing = np.isnan(block)
        block = np.where(missing, 0, (block - center) / np.where(spread > 0, spread, 1))
        # Without missing values, one row of ones stands for every column.
        present = 1.0 - (missing if missing.any() else missing[:1])
        own_present = present[own] if missing.any() else present
        copies = None if weights is None else weights[start : start + step]
        own_present, own_block = weighed(own_present, copies), weighed(block[own], copies)
        shared += own_present @ present.T
        sums += own_block @ present.T
        other_sums += own_present @ block.T
        squares += (own_block * block[own]) @ present.T
        other_squares += own_present @ np.square(block).T
        products += own_block @ block.T
    scale = np.sqrt(_scatter(shared, sums, squares) * _scatter(shared, other_sums, other_squares))
    usable = (scale > 0) & _overlaps(shared, shared[:, own].diagonal()[:, None])
    covariance = np.abs(shared * products - sums * other_sums)
    return np.divide(covariance, scale, out=np.zeros_like(scale), where=usable).clip(max=1)


def _scatter(counts: Floats, sums: Floats, squares: Floats) -> Floats:
    """Times the count; 0 for a column that is constant on the shared rows."""
    scatter = counts * squares - np.square(sums)
    return np.where(scatter < 1e-12 * counts * squares, 0, scatter)


def _text_correlations(batch: Batch, columns: list[str]) -> Floats:
    categories = [batch.categories(name) for name in columns]
    pairs = list(combinations(range(len(columns)), 2))
    found = map_columns(
        lambda pair: _tschuprow(categories[pair[0]], categories[pair[1]], batch.weights),
        pairs,
        len(batch),
    )
    correlations = np.zeros((len(columns), len(columns)))
    for (earlier, later), value in zip(pairs, found, strict=True):
        correlations[later, earlier] = value
    return correlations


def _tschuprow(earlier: Categories, later: Categories, weights: Floats | None) -> float:
    """Cramér's V would be 1 for a town and its country, and the town is not redundant."""
    fewer, more = sorted([len(earlier.names), len(later.names)])
    shared = weighed(np.where(earlier.missing | later.missing, 0.0, 1.0), weights).sum(
        keepdims=True
    )
    if fewer < 2 or not _overlaps(shared, later.weighed(weights).sum()):
        return 0.0
    correlation = associate(earlier, later, weights=weights).correlation
    return float(correlation * ((fewer - 1) / (more - 1)) ** 0.25)


def _overlaps(shared: Floats, own: Floats) -> Mask:
    """A column is not made redundant by one that lacks most of its rows, or by two rows."""
    return shared >= np.maximum(own / 2, 3)
