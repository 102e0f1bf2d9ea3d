"""Rows of low probability under one multivariate normal."""

from typing import Annotated

import numpy as np

from fecli.arrays import Floats
from fecli.data import Context
from fecli.numerics.em import Normal, fit_normal
from fecli.numerics.picks import sample_rows
from fecli.numerics.tails import chi_square_critical
from fecli.options import option
from fecli.stages.common.space import Space
from fecli.stages.outliers.parts import normal_parts
from fecli.stages.outliers.rows import Detection, Detector, RowMethod

Alpha = Annotated[float, option("The share of rows that the model expects to flag.", gt=0, lt=1)]
_MOST_REFITS = 10
_MOST_ROWS = 200_000


class Mahalanobis(Detector, frozen=True, tag="mahalanobis"):
    normal: Normal

    def score_block(self, x: Floats) -> Floats:
        return np.sqrt(self.normal.mahalanobis(x))

    def parts(self, x: Floats) -> Floats:
        return normal_parts(self.normal, x, self.owners)


class Gaussian(RowMethod, frozen=True, tag="gaussian"):
    """Rows whose squared Mahalanobis distance is past the chi-square tail --alpha.

    The score is the distance. Outliers distort the fit and mask each other, so it is repeated
    without them until no more are found, or a tenth of the rows are. A row with missing values is
    scored on the columns that it has. It is learned from at most 200,000 rows.
    """

    term = "基于模型的检测"
    example = "houses.csv -t price -c area,rooms,built"

    alpha: Alpha = 0.001

    def detect(self, space: Space, x: Floats, context: Context) -> Detection:
        space.refuse_if_wide("--columns")
        rows = x[sample_rows(len(x), _MOST_ROWS, context.random("outliers", "gaussian"))]
        odd = np.zeros(len(rows), bool)
        for refits in range(_MOST_REFITS + 1):
            normal, _ = fit_normal(rows[~odd], tolerance=1e-4)
            # Constant and collinear columns add no degree of freedom.
            freedom = max(round(float(np.vdot(normal.precision, normal.covariance))), 1)
            threshold = chi_square_critical(self.alpha, freedom) ** 0.5
            detector = Mahalanobis(normal, space=space)
            before, odd = odd, detector.scores(rows) > threshold
            if (odd == before).all() or (refits and odd.mean() > 0.1) or odd.mean() > 0.5:
                break
        findings = {"degrees_of_freedom": freedom, "refits": refits}
        findings |= {"sampled_rows": len(rows)} if len(rows) < len(x) else {}
        return Detection(detector, detector.scores(x), threshold, findings)
