"""Principal component analysis."""

from typing import Annotated

import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Context
from fecli.errors import DataError, UsageError
from fecli.numerics.dominant_variance import dominant_variance
from fecli.options import option
from fecli.stages.method import ColumnMethod, Fit
from fecli.stages.reduce.findings import describe
from fecli.stages.reduce.projection import Projection, oriented, output_names, refuse_missing
from fecli.stages.reduce.spectrum import Spectrum


class Pca(ColumnMethod, frozen=True, tag="pca"):
    """Principal components pc1, pc2...: the orthogonal axes of greatest variance.

    The columns are centred and replaced. Each axis has its largest loading positive. A missing
    value is an error when learning; in apply it gives missing outputs. `apply --inverse` goes back.
    """

    stage = "reduce"
    weighting = "native"
    term = "主成分分析"
    example = "clusters.csv -t kind -c cpu,memory,traffic --components 2"

    components: Annotated[
        int | float, option("How many axes to keep; under 1, the share of variance.", gt=0)
    ] = 0.95
    standardize: Annotated[bool, option("Divide each column by its sample standard deviation.")] = (
        False
    )
    whiten: Annotated[bool, option("Give each output a variance of 1.")] = False

    def __post_init__(self) -> None:
        if self.components > 1 and self.components % 1:
            raise UsageError("--components is a whole number, or a share under 1.")

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        refuse_missing(batch, columns, "pca")
        spectrum = Spectrum.of(batch, columns, self.standardize)
        shares = spectrum.variances / spectrum.variances.sum()
        count = self._count(shares)
        axes = oriented(spectrum.axes(count))
        # What a step of 1 along each of the spectrum's axes comes to in the output.
        stretch = np.full((count, 1), 1.0 if self.standardize else spectrum.scale[0])
        if self.whiten:
            deviations = np.sqrt(spectrum.variances[:count, None])
            np.divide(1, deviations, out=stretch, where=deviations > 0)
        projection = Projection(
            columns,
            output_names(batch, columns, "pc", count),
            spectrum.center,
            weights=axes * (stretch / spectrum.scale),
            inverse=axes * (spectrum.scale / stretch),
        )
        findings = describe(projection, axes, shares, batch, context)
        swamped = [] if self.standardize else dominant_variance(columns, spectrum.deviations)
        return Fit(projection, findings=findings, warnings=swamped)

    def _count(self, shares: Floats) -> int:
        if self.components < 1:
            return int(np.searchsorted(shares.cumsum(), self.components - 1e-12)) + 1
        if self.components > len(shares):
            raise DataError(
                f"--components {self.components}: these rows and columns have only "
                f"{len(shares)} axes. Ask for at most that many."
            )
        return int(self.components)
