"""Find outliers, then flag, clip or drop them."""

from fecli.options import Family
from fecli.stages.method import Method
from fecli.stages.outliers.fences import Iqr, Mad, Quantile, Sigma

METHODS = Family[Method]("outliers", (Iqr, Sigma, Mad, Quantile))
