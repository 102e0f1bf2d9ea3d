"""Find outliers, then flag, clip or drop them."""

from fecli.options import Family
from fecli.stages.method import Method
from fecli.stages.outliers.clusters import KMeans, Mixture
from fecli.stages.outliers.density import Dbscan, Knn, Lof
from fecli.stages.outliers.ensemble import Ensemble
from fecli.stages.outliers.fences import Iqr, Mad, Quantile, Sigma
from fecli.stages.outliers.forest import RandomCuts
from fecli.stages.outliers.gaussian import Gaussian
from fecli.stages.outliers.regression import Regression
from fecli.stages.outliers.skew import Auto

METHODS = Family[Method](
    "outliers",
    (
        Auto,
        Iqr,
        Sigma,
        Mad,
        Quantile,
        Gaussian,
        Mixture,
        Regression,
        Knn,
        Dbscan,
        KMeans,
        Lof,
        RandomCuts,
        Ensemble,
    ),
)
