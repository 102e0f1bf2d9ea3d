"""The directions in which a table varies, for tall tables and for wide ones."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch
from fecli.errors import DataError, listing
from fecli.numerics.moments import count_rows, mean_and_std
from fecli.parallel import map_columns
from fecli.stages.common.extremes import refuse_extremes

_BLOCK_ROWS = 1 << 13
_NEGLIGIBLE = 1e-14  # of the largest variance; less than this is rounding error
_WIDEST = 1e300  # of a column; an axis adds many of them up


@dataclass(frozen=True)
class Spectrum:
    """The principal axes of (x - center) / scale."""

    center: Floats
    deviations: Floats  # each column's own
    scale: Floats
    variances: Floats  # falling
    vectors: Floats  # a column for each variance: its axis, or in a wide table a weight a row
    wide_points: Floats | None

    @classmethod
    def of(cls, batch: Batch, columns: list[str], standardize: bool) -> "Spectrum":
        refuse_extremes(batch, columns, _WIDEST)
        moments = map_columns(
            lambda name: mean_and_std(batch.numbers(name), weights=batch.weights),
            columns,
            len(batch),
        )
        center, deviations = np.array(moments).T
        if not deviations.any():
            raise DataError(
                f"nothing varies in {listing(columns)}, so there is no axis to find. "
                "Give more rows or other columns."
            )
        # One unit for all columns leaves the axes as they are, and keeps the squares in range.
        scale = np.where(standardize & (deviations > 0), deviations, deviations.max())
        blocks = _blocks(batch, columns, center, scale)
        # The product along the shorter side has the same eigenvalues, and is far smaller.
        wide = np.concatenate(list(blocks)) if len(batch) < len(columns) else None
        product = sum(block.T @ block for block in blocks) if wide is None else wide @ wide.T
        squares, vectors = np.linalg.eigh(product)
        squares[squares < _NEGLIGIBLE * squares[-1]] = 0
        variances = squares[::-1] / max(count_rows(batch, batch.weights) - 1, 1)
        return cls(center, deviations, scale, variances, vectors[:, ::-1], wide)

    def axes(self, count: int) -> Floats:
        """The first axes, as unit rows."""
        if self.wide_points is None:
            return self.vectors[:, :count].T
        return np.linalg.qr(self.wide_points.T @ self.vectors[:, :count]).Q.T


def _blocks(batch: Batch, columns: list[str], center: Floats, scale: Floats) -> Iterator[Floats]:
    values = [batch.numbers(name) for name in columns]
    for start in range(0, len(batch), _BLOCK_ROWS):
        block = np.array([each[start : start + _BLOCK_ROWS] for each in values]).T
        block -= center
        block /= scale
        if batch.weights is not None:
            block *= np.sqrt(batch.weights[start : start + _BLOCK_ROWS, None])
        yield block
