"""Learners that grow decision trees."""

from fecli.models.learners.base import Learner
from fecli.models.learners.tree_estimators import ForestEstimator, TreeEstimator


class SingleTree(Learner):
    name = "tree"
    classifiers = ("tree.DecisionTreeClassifier",)
    regressors = ("tree.DecisionTreeRegressor",)
    adapter = TreeEstimator
    needs_scale = False
    is_quick = True


class RandomForest(Learner):
    name = "forest"
    classifiers = ("ensemble.RandomForestClassifier",)
    regressors = ("ensemble.RandomForestRegressor",)
    adapter = ForestEstimator
    memorizes = True
    needs_scale = False
