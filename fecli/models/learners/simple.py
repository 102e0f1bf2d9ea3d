"""Learners that are neither linear nor trees."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Self

from fecli.arrays import Floats
from fecli.data import Context
from fecli.models.fitted import Fitted
from fecli.models.learners.base import Learner
from fecli.models.packed import Packed


class NaiveBayes(Learner):
    name = "naive-bayes"
    classifiers = ("naive_bayes.GaussianNB",)


class NearestNeighbors(Learner):
    name = "knn"
    classifiers = ("neighbors.KNeighborsClassifier",)
    regressors = ("neighbors.KNeighborsRegressor",)


class Baseline(Learner):
    name = "baseline"
    classifiers = ("dummy.DummyClassifier",)
    regressors = ("dummy.DummyRegressor",)
    own_params = ()
    needs_scale = needs_features = False

    def solve(self, x: Packed, y: Floats, weights: Floats | None) -> Fitted:
        return self.prior(x, y, weights)


class KMeansClusters(Learner):
    name = "kmeans"
    regressors = ("cluster.KMeans",)
    defaults = {"n_init": 10}
    makes_clusters = is_quick = True

    @classmethod
    def of(cls, context: Context, params: Mapping[str, str] | None = None) -> Self:
        """By default there is a cluster for each class of the target."""
        learner = super().of(context, params)
        if "n_clusters" in learner.params or not (context.target and context.target.classes):
            return learner
        return replace(
            learner, params={**learner.params, "n_clusters": len(context.target.classes)}
        )
