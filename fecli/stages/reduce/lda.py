"""Fisher's linear discriminants."""

from typing import Annotated

import numpy as np

from fecli.arrays import Counts, Floats, Ints
from fecli.data import Batch, Context
from fecli.errors import DataError
from fecli.numerics.moments import weighed
from fecli.options import option
from fecli.stages.method import ColumnMethod, Fit
from fecli.stages.reduce.findings import describe
from fecli.stages.reduce.projection import Projection, oriented, output_names, refuse_missing
from fecli.stages.reduce.spectrum import Spectrum

_LEAST_VARIANCE = 1e-10  # of a direction of the standardised columns; less means collinear
_LEAST_WITHIN = 1e-8  # the share of an axis's scatter that is taken to lie within classes


class Lda(ColumnMethod, frozen=True, tag="lda"):
    """Fisher's discriminants ld1, ld2...: the axes that best separate the target's classes.

    Each has the greatest ratio of scatter between classes to scatter within them, a variance of 1
    within classes, and its largest loading positive. There are at most classes - 1. Constant and
    collinear columns do no harm. A missing value is an error when learning; in apply it gives
    missing outputs.
    """

    stage = "reduce"
    weighting = "native"
    term = "线性判别式分析"
    example = "clusters.csv -t kind -c cpu,memory,traffic"

    components: Annotated[int | None, option("How many axes to keep; by default all.", ge=1)] = None

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        labels = context.need_target("lda", "classification").values(batch)
        refuse_missing(batch, columns, "lda")
        known = ~np.isnan(labels)
        classes, codes = np.unique(labels[known], return_inverse=True)
        if len(classes) < 2:
            raise DataError("lda needs rows of two classes or more. Check --target.")
        rows = batch if known.all() else batch.take(known)
        spectrum = Spectrum.of(rows, columns, standardize=True)
        offsets = _class_offsets(rows, columns, codes, spectrum)
        axes, ratios = _discriminants(spectrum, offsets, np.bincount(codes, rows.weights))
        count = self.components or len(axes)
        if count > len(axes):
            raise DataError(
                f"--components {count}: {len(classes)} classes in these columns have at most "
                f"{len(axes)} discriminants. Ask for at most that many."
            )
        axes = oriented(axes[:count])
        outputs = output_names(batch, columns, "ld", count)
        projection = Projection(columns, outputs, spectrum.center, axes)
        shares = ratios / (ratios.sum() or 1)
        findings = describe(projection, axes, shares, batch, context)
        return Fit(projection, findings=findings)


def _class_offsets(batch: Batch, columns: list[str], codes: Ints, spectrum: Spectrum) -> Floats:
    """Each class's mean less the centre, a row for each."""
    centred = (batch.numbers(name) - at for name, at in zip(columns, spectrum.center, strict=True))
    sums = np.array([np.bincount(codes, weighed(each, batch.weights)) for each in centred])
    offsets: Floats = sums / np.bincount(codes, batch.weights)
    return offsets.T


def _discriminants(spectrum: Spectrum, offsets: Floats, sizes: Counts) -> tuple[Floats, Floats]:
    """The axes, and the ratio of between to within scatter on each.

    Whitening the total scatter gives Fisher's axes as whitening the within scatter does. It also
    keeps a direction in which no class varies, which is the best of all.
    """
    rows = max(sizes.sum(), 2)
    variances = spectrum.variances[spectrum.variances > _LEAST_VARIANCE]
    whiten = spectrum.axes(len(variances)) / np.sqrt(variances[:, None]) / spectrum.scale
    means = offsets @ whiten.T * np.sqrt(sizes[:, None] / (rows - 1))
    _, roots, turns = np.linalg.svd(means, full_matrices=False)
    between = np.square(roots[: len(sizes) - 1])
    within = np.maximum(1 - between, _LEAST_WITHIN)
    deviations = np.sqrt(within * (rows - 1) / max(rows - len(sizes), 1))
    return turns[: len(between)] @ whiten / deviations[:, None], between / within
