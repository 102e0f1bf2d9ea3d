"""Rows that lie far from every cluster."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from fecli.arrays import Floats, Mask
from fecli.data import Context
from fecli.models.threads import map_fits
from fecli.numerics.copies import Copies
from fecli.numerics.em import RIDGE, Normal
from fecli.numerics.moments import quantiles
from fecli.numerics.neighbors import Neighbors
from fecli.options import option
from fecli.stages.common.space import Space
from fecli.stages.outliers.density import DistanceMethod
from fecli.stages.outliers.gaussian import Alpha
from fecli.stages.outliers.parts import distance_parts, normal_parts
from fecli.stages.outliers.reference import ReferenceMethod, learning_rows
from fecli.stages.outliers.rows import Detection, Detector, far_out

_MOST_COMPONENTS = 5
_DRAWS = 50_000


class Centers(Detector, frozen=True, tag="centers"):
    centers: Floats
    power: float

    def score_block(self, x: Floats) -> Floats:
        return Neighbors(self.centers, self.power).query(x, 1)[0][:, 0]

    def parts(self, x: Floats) -> Floats:
        nearest = Neighbors(self.centers, self.power).query(x, 1)[1]
        return distance_parts(x, self.centers, nearest, self.power)


class Likelihood(Detector, frozen=True, tag="likelihood"):
    weights: Floats
    normals: list[Normal]

    def score_block(self, x: Floats) -> Floats:
        scores: Floats = -np.logaddexp.reduce(self._log_densities(x))
        return scores

    def parts(self, x: Floats) -> Floats:
        """Under the row's likeliest component."""
        parts, likeliest = np.zeros(x.shape), self._log_densities(x).argmax(axis=0)
        for at, normal in enumerate(self.normals):
            parts[likeliest == at] = normal_parts(normal, x[likeliest == at], self.owners)
        return parts

    def _log_densities(self, x: Floats) -> Floats:
        # The likeliest values stand in for missing values, so that all rows are on one scale.
        densities = [normal.log_density(normal.complete(x)) for normal in self.normals]
        weighted: Floats = densities + np.log(self.weights)[:, None]
        return weighted


class KMeans(DistanceMethod, frozen=True, tag="kmeans"):
    """Rows far from the nearest k-means centre. The score is that distance.

    Outliers can form tiny clusters of their own, so a cluster is ignored if it has a single row, or
    under a quarter of the average cluster's size. The cut-off is as for `knn`, with a power of 1.5.
    The centres are learned from at most 100,000 rows, by least squares; --distance measures the
    score.
    """

    term = "基于聚类的检测"
    example = "houses.csv -t price -c area,lot,built --clusters 3"

    clusters: Annotated[int, option("The number of clusters; at most half the rows.", ge=1)] = 8

    def measure(self, space: Space, x: Floats, reference: Mask, context: Context) -> Detection:
        from sklearn import cluster

        random = context.random("outliers", "kmeans")
        rows, findings = learning_rows(x, reference, 100_000, random)
        # With a centre for each row, none would be far from one.
        count = min(self.clusters, len(Copies.find(rows).first), max(len(rows) // 2, 1))
        starts = [
            cluster.KMeans(count, random_state=seed) for seed in random.integers(2**32, size=4)
        ]
        model = _fit_best(starts, rows, lambda model: model.inertia_)
        sizes = np.bincount(model.labels_, minlength=count)
        kept = sizes >= min(max(len(rows) / count / 4, 2), sizes.max())
        detector = Centers(model.cluster_centers_[kept], self.power, space=space)
        scores = detector.scores(x)
        findings |= {"cluster_sizes": sizes[kept], "tiny_clusters": int((~kept).sum())}
        return Detection(detector, scores, far_out(scores, space.width, 1.5), findings)


class Mixture(ReferenceMethod, frozen=True, tag="mixture"):
    """Rows of low likelihood under a Gaussian mixture. The score is minus the log density.

    A component with under 5% of the rows is ignored, since outliers can form components of their
    own. The cut-off is the score that a share --alpha of samples from the mixture would exceed. It
    is learned from at most 20,000 rows.
    """

    term = "基于模型的检测"
    example = "houses.csv -t price -c area,lot,built --components 3"

    components: Annotated[
        int | None, option("The number of Gaussians. By default, 1 to 5 by BIC.", ge=1)
    ] = None
    alpha: Alpha = 0.001

    def measure(self, space: Space, x: Floats, reference: Mask, context: Context) -> Detection:
        space.refuse_if_wide("--columns")
        random = context.random("outliers", "mixture")
        rows, findings = learning_rows(x, reference, 20_000, random)
        model = self._best(rows, int(random.integers(2**32)))
        kept = model.weights_ >= min(0.05, model.weights_.max() / 4)
        weights = model.weights_[kept] / model.weights_[kept].sum()
        ridge = np.full(space.width, RIDGE)
        normals = [
            Normal(mean, covariance, ridge)
            for mean, covariance in zip(model.means_[kept], model.covariances_[kept], strict=True)
        ]
        detector = Likelihood(weights, normals, space=space)
        draws = [
            detector.scores(random.multivariate_normal(each.mean, each.covariance, size, "ignore"))
            for each, size in zip(normals, random.multinomial(_DRAWS, weights), strict=True)
        ]
        threshold = float(quantiles(np.concatenate(draws), [1 - self.alpha])[0])
        findings |= {"weights": weights, "tiny_components": int((~kept).sum())}
        return Detection(detector, detector.scores(x), threshold, findings)

    def _best(self, rows: Floats, seed: int) -> Any:
        from sklearn.mixture import GaussianMixture

        distinct = len(Copies.find(rows).first)
        # A component with barely more rows than columns would collapse onto them, and win.
        most = np.clip(distinct // (5 * (rows.shape[1] + 1)), 1, _MOST_COMPONENTS)
        counts = [min(self.components, distinct)] if self.components else range(1, most + 1)
        models = [GaussianMixture(count, random_state=seed) for count in counts]
        return _fit_best(models, rows, lambda model: model.bic(rows))


def _fit_best(models: list[Any], rows: Floats, loss: Callable[[Any], float]) -> Any:
    return models[np.argmin(list(map_fits(lambda model: loss(model.fit(rows)), models)))]
