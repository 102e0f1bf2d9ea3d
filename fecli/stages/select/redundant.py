"""Removes features that repeat others."""

from itertools import combinations
from typing import Annotated

import numpy as np

from fecli.arrays import Floats, Mask
from fecli.numerics.moments import mean_and_std
from fecli.options import option
from fecli.parallel import map_columns
from fecli.stages.extremes import refuse_extremes
from fecli.stages.select.association import associate, target_column
from fecli.stages.select.selector import Merit, Ranking, Selector, labelled
from fecli.table.batch import Batch
from fecli.table.context import Context
from fecli.table.levels import Levels

_BLOCK_ROWS = 1 << 13


class Redundant(Selector, frozen=True, tag="redundant"):
    """Drop one of each pair of features whose correlation is over --max-correlation.

    Numbers are compared with numbers (absolute Pearson), and text with text (Tschuprow's T net of
    chance, which is 1 for the same levels under other names), on the rows that have both. The one
    that explains more of the target stays; without a target, the one with fewer gaps. `score` is 1
    less the greatest `correlation` with a feature that was kept before it, named in `closest`. All
    rows count alike, whatever their --weight.
    """

    example = "houses.csv -t price --max-correlation 0.8"

    max_correlation: Annotated[
        float, option("The greatest correlation between two kept features.", ge=0, le=1)
    ] = 0.95

    def rank(self, batch: Batch, columns: list[str], context: Context) -> Ranking:
        refuse_extremes(batch, columns)
        order = _preference(batch, columns, context)
        numbers = [name for name in order if batch.kind(name) == "number"]
        texts = [name for name in order if batch.kind(name) == "text"]
        merits = self._sift(numbers, _number_correlations(batch, numbers))
        return Ranking(merits | self._sift(texts, _text_correlations(batch, texts)))

    def _sift(self, order: list[str], correlations: Floats) -> dict[str, Merit]:
        """Only kept features count against a later one, so a chain loses no more than it must."""
        kept, merits = np.zeros(len(order), bool), {}
        for index, name in enumerate(order):
            rivals = np.where(kept, correlations[index].round(12), 0)
            greatest = float(rivals.max())
            kept[index] = passes = greatest <= self.max_correlation
            closest = order[rivals.argmax()] if greatest else None
            merits[name] = Merit(
                1 - greatest, passes, (), {"correlation": greatest, "closest": closest}
            )
        return merits

    def has_own_cut(self) -> bool:
        return True


def _preference(batch: Batch, columns: list[str], context: Context) -> list[str]:
    filled = {name: 1 - float(batch.missing(name).mean()) for name in columns}
    worth = dict.fromkeys(columns, 0.0)
    if context.target is not None:
        rows = labelled(batch, context.target)
        response = target_column(rows, context.target)
        found = map_columns(lambda name: associate(rows.values(name), response), columns, len(rows))
        worth = {n: round(a.adjusted * filled[n], 12) for n, a in zip(columns, found, strict=True)}
    return sorted(columns, key=lambda name: (-worth[name], -filled[name], name))


def _number_correlations(batch: Batch, columns: list[str]) -> Floats:
    """Each pair on the rows that have both, from sums that matrix products give for all pairs."""
    size, values = len(columns), [batch.numbers(name) for name in columns]
    if not size:
        return np.empty((0, 0))
    center, spread = np.transpose(map_columns(mean_and_std, values, len(batch)))[:, :, None]
    shared, sums, squares, products = np.zeros((4, size, size))
    for start in range(0, len(batch), _BLOCK_ROWS):
        block = np.array([each[start : start + _BLOCK_ROWS] for each in values])
        gaps = np.isnan(block)
        block = np.where(gaps, 0, (block - center) / np.where(spread > 0, spread, 1))
        # Without gaps, one row of ones stands for every column.
        present = 1.0 - (gaps if gaps.any() else gaps[:1])
        shared += present @ present.T
        sums += block @ present.T
        squares += np.square(block) @ present.T
        products += block @ block.T
    scatter = shared * squares - np.square(sums)
    scatter[scatter < 1e-12 * shared * squares] = 0  # constant on the shared rows
    scale = np.sqrt(scatter * scatter.T)
    usable = (scale > 0) & _overlaps(shared, shared.diagonal()[:, None])
    covariance = np.abs(shared * products - sums * sums.T)
    return np.divide(covariance, scale, out=np.zeros_like(scale), where=usable).clip(max=1)


def _text_correlations(batch: Batch, columns: list[str]) -> Floats:
    levels = [batch.levels(name) for name in columns]
    pairs = list(combinations(range(len(columns)), 2))
    found = map_columns(lambda pair: _tschuprow(*(levels[i] for i in pair)), pairs, len(batch))
    correlations = np.zeros((len(columns), len(columns)))
    for (earlier, later), value in zip(pairs, found, strict=True):
        correlations[later, earlier] = value
    return correlations


def _tschuprow(earlier: Levels, later: Levels) -> float:
    """Cramér's V would be 1 for a town and its country, and the town is not redundant."""
    fewer, more = sorted([len(earlier.names), len(later.names)])
    shared = np.sum(~(earlier.missing | later.missing), dtype=float)
    if fewer < 2 or not _overlaps(shared, later.counts.sum()):
        return 0.0
    return float(associate(earlier, later).correlation * ((fewer - 1) / (more - 1)) ** 0.25)


def _overlaps(shared: Floats, own: Floats) -> Mask:
    """A column is not made redundant by one that lacks most of its rows, or by two rows."""
    return shared >= np.maximum(own / 2, 3)
