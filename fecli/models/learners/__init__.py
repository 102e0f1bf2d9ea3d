"""The learners of `--model`."""

from typing import Literal, TypeAlias

from fecli.models.learners.base import Learner
from fecli.models.learners.blend import Blended
from fecli.models.learners.boosting import Boosting
from fecli.models.learners.linear import Discriminant, Logistic, Polynomial, Ridge
from fecli.models.learners.simple import Baseline, KMeansClusters, NaiveBayes, NearestNeighbors
from fecli.models.learners.trees import RandomForest, SingleTree

LEARNERS: dict[str, type[Learner]] = {
    learner.name: learner
    for learner in (
        *(Logistic, Ridge, Polynomial, Discriminant),
        *(NaiveBayes, NearestNeighbors),
        *(SingleTree, RandomForest, Boosting, Blended),
        *(Baseline, KMeansClusters),
    )
}

_SUPERVISED = tuple(name for name, learner in LEARNERS.items() if not learner.makes_clusters)
ModelName: TypeAlias = Literal[tuple(LEARNERS)]  # type: ignore[valid-type]
SupervisedName: TypeAlias = Literal[_SUPERVISED]  # type: ignore[valid-type]
