"""Learners that are neither linear nor trees."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

import numpy as np

from fecli.arrays import Floats
from fecli.data import Context
from fecli.models.fitted import Fitted
from fecli.models.learners.base import Learner
from fecli.models.learners.estimators import Estimator
from fecli.models.linear import Linear, log_shares
from fecli.models.packed import Packed
from fecli.models.stored.linear import LinearModel
from fecli.models.stored.neighbors import Neighbors
from fecli.models.stored.simple import Centers, GaussianClasses

_POWERS: dict[str, float] = {
    "euclidean": 2,
    "l2": 2,
    "nan_euclidean": 2,
    "manhattan": 1,
    "l1": 1,
    "cityblock": 1,
}
_POWERS |= dict.fromkeys(["chebyshev", "infinity"], np.inf)


class NaiveBayes(Learner):
    name = "naive-bayes"
    classifiers = ("naive_bayes.GaussianNB",)

    def estimate(self, x: Floats, y: Floats, weights: Floats | None) -> GaussianClasses:
        fitted = Estimator(self.estimator(), self.classes).fit(x, y, weights).estimator
        means, variances = np.zeros((self.classes, x.shape[1])), np.ones((self.classes, x.shape[1]))
        shares, present = np.zeros(self.classes), fitted.classes_[fitted.class_prior_ > 0]
        shares[fitted.classes_] = fitted.class_prior_
        means[present] = fitted.theta_[fitted.class_prior_ > 0]
        variances[present] = np.maximum(fitted.var_[fitted.class_prior_ > 0], 1e-100)
        return GaussianClasses(means, variances, log_shares(shares))


class NearestNeighbors(Learner):
    name = "knn"
    classifiers = ("neighbors.KNeighborsClassifier",)
    regressors = ("neighbors.KNeighborsRegressor",)

    def estimate(self, x: Floats, y: Floats, weights: Floats | None) -> Neighbors:
        asked = self.estimator()
        weights = np.ones(len(y)) if weights is None else weights
        if asked.n_neighbors > (rows := max(np.count_nonzero(weights), weights.sum())):
            raise ValueError(f"n_neighbors is {asked.n_neighbors}, more than the {rows:g} rows")
        if asked.metric in ("seuclidean", "mahalanobis", "precomputed"):
            raise ValueError(f"the metric {asked.metric} needs more than the rows")
        p = asked.p if asked.metric in ("minkowski", "p") else _POWERS.get(asked.metric)
        metric, kept = asked.metric if p is None else "minkowski", weights > 0
        if p == np.inf:  # which JSON cannot hold
            metric, p = "chebyshev", None
        by_distance = asked.weights == "distance"
        return Neighbors(
            x[kept], y[kept], weights[kept], self.classes, asked.n_neighbors, by_distance, metric, p
        )


class Baseline(Learner):
    name = "baseline"
    classifiers = ("dummy.DummyClassifier",)
    regressors = ("dummy.DummyRegressor",)
    own_params = ()
    needs_scale = needs_features = False

    def solve(self, x: Packed, y: Floats, weights: Floats | None) -> Fitted:
        return self.prior(x, y, weights)

    def estimate(self, x: Floats, y: Floats, weights: Floats | None) -> Fitted:
        if self.params.get("strategy") == "stratified":
            # Its expected scores: a row's prediction must not depend on a draw.
            return self.prior(Packed.of(x), y, weights)
        [outputs] = super().estimate(x, y, weights).outputs(x[:1])
        intercepts = log_shares(outputs) if self.classes else outputs
        linear = Linear(np.zeros((x.shape[1], len(outputs))), intercepts)
        return LinearModel(linear, bool(self.classes))


class KMeansClusters(Learner):
    name = "kmeans"
    regressors = ("cluster.KMeans",)
    defaults = {"n_init": 10}
    makes_clusters = is_quick = True

    def estimate(self, x: Floats, y: Floats, weights: Floats | None) -> Centers:
        return Centers(self.estimator().fit(x, sample_weight=weights).cluster_centers_)

    @classmethod
    def of(cls, context: Context, params: Mapping[str, str] | None = None) -> Self:
        """By default there is a cluster for each class of the target."""
        learner = super().of(context, params)
        if "n_clusters" in learner.params or not (context.target and context.target.classes):
            return learner
        return replace(
            learner, params={**learner.params, "n_clusters": len(context.target.classes)}
        )
