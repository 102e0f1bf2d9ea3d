"""Gradient boosting on arrays: scikit-learn grows the trees, on bins and folds made here."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.models.binned import Binned
from fecli.models.linear import NEVER
from fecli.models.stored.ensembles import BoostedTrees
from fecli.models.stored.nodes import LEAF, GrownTree, Nodes
from fecli.models.target_scale import TargetScale
from fecli.models.threads import map_fits
from fecli.sampling.splitter import Fold

Spread = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]  # `map`, on a cluster

MOST_ROUNDS = 1000
QUICK = {"learning_rate": 0.25, "max_iter": 150, "n_iter_no_change": 6, "max_leaf_nodes": 16}
_THREADED_ROWS = 100_000


@dataclass(frozen=True)
class Member:
    """One run of boosting. It numbers the columns in use and their bins, and scales the target."""

    trees: list[GrownTree]  # round by round, with a tree for each of the intercepts
    intercepts: Floats
    gains: Floats
    held_out: Ints  # the rows that stopped it

    @property
    def rounds(self) -> int:
        return len(self.trees) // len(self.intercepts)


class Booster:
    """`y` holds numbers, or positions among the classes, of which two or more must occur.

    `params` are those of scikit-learn's HistGradientBoosting. `QUICK` suits a search:

        booster = Booster(Binned.of(x), y, classes, params=QUICK)
        members = booster.fit_folds(folds)
        booster.out_of_fold(members, x), booster.model(members).gains
    """

    def __init__(
        self,
        binned: Binned,
        y: Floats,
        classes: int,
        weights: Floats | None = None,
        params: Mapping[str, Any] | None = None,
        seed: int = 0,
    ) -> None:
        from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor

        self._classes, self._seed = classes, seed
        self._weights = None if weights is None else weights / weights[weights > 0].mean()
        self._params = {**_defaults(y, classes), **(params or {})}
        # Columns that no tree can split, as in sparse logs, are the slowest to search.
        used = binned.splittable(self._params["min_samples_leaf"])
        self._used = used if len(used) else np.arange(1)
        self._binned, self._width = binned.columns(self._used), binned.width
        self._is_log = self._params.get("loss") in ("poisson", "gamma")
        self._scale = TargetScale() if classes else TargetScale.of(y, self._is_log)
        self._y = y.astype(np.intp) if classes else self._scale.apply(y)
        self._kind = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor

    def fit_folds(self, folds: Sequence[Fold], spread: Spread | None = None) -> list[Member]:
        """A member for each fold, cut back to the round that is best on the fold's test rows."""
        fit, jobs = partial(self._map, lambda pair: self._fit_fold(*pair)), list(enumerate(folds))
        return [each for [each] in spread(fit, [[job] for job in jobs])] if spread else fit(jobs)

    def fit_all(self, rounds: int) -> Member:
        rows = np.arange(len(self._y))
        return self._map(lambda each: self._fit(each, rows[:0], 0, rounds), [rows])[0]

    def model(self, members: Sequence[Member]) -> BoostedTrees:
        """The mean of the members' raw scores, in the units of the columns and the target."""
        edges = np.full((len(self._binned.edges), 256), np.inf)
        for row, each in zip(edges, self._binned.edges, strict=True):
            row[: len(each)] = each
        trees = [
            tree._replace(
                columns=np.where(tree.columns == LEAF, LEAF, self._used[tree.columns]),
                thresholds=edges[tree.columns, np.minimum(tree.thresholds, 255).astype(int)],
            )
            for member in members
            for tree in member.trees
        ]
        intercepts = np.mean([member.intercepts for member in members], axis=0)
        scale = 1 / len(members)
        if self._is_log:
            intercepts += np.log(self._scale.spread)
        else:
            intercepts, scale = self._scale.undo(intercepts), scale * self._scale.spread
        outputs, intercepts = place_outputs(intercepts, self._y, self._classes, len(trees))
        gains = np.zeros(self._width)
        gains[self._used] = np.sum([member.gains for member in members], axis=0)
        shares = gains / (gains.sum() or 1)
        return BoostedTrees(Nodes.of(trees), outputs, intercepts, scale, shares, self._is_log)

    def out_of_fold(self, members: Sequence[Member], x: Floats) -> Floats:
        """Raw scores: predictions, or a margin for each class. NaN for a row not held out."""
        scores = np.full((len(x), self._classes or 1), np.nan)
        for member in members:
            scores[member.held_out] = self.model([member]).raw_scores(x[member.held_out])
        return scores

    def _map(self, fit: Callable[[Any], Member], jobs: Sequence[Any]) -> list[Member]:
        # A lone large fit may use OpenMP. Each column is summed by one thread, so no digit varies.
        is_lone = len(jobs) == 1 and len(self._y) > _THREADED_ROWS
        return [fit(jobs[0])] if is_lone else list(map_fits(fit, jobs))

    def _fit_fold(self, number: int, fold: Fold) -> Member:
        train, test = fold.train, fold.test
        if self._classes:
            # Every member must know every class, so rows of one that it would lack move over.
            lacking = ~np.isin(self._y, self._y[train])
            train, test = np.union1d(train, np.flatnonzero(lacking)), test[~lacking[test]]
        if self._weights is not None and not (
            self._weights[test].any() and self._weights[train].any()
        ):
            train, test = np.arange(len(self._y)), test[:0]
        rounds = self._params["max_iter"]
        return self._fit(train, test, number, rounds if len(test) else min(rounds, 100))

    def _fit(self, train: Ints, test: Ints, number: int, rounds: int) -> Member:
        settings = {"max_iter": rounds, "early_stopping": bool(len(test))}
        settings["random_state"] = (self._params.get("random_state", self._seed) or 0) + number
        settings["random_state"] %= 2**32
        estimator = self._kind(**self._params | settings)
        given = {"X": self._binned.matrix(train), "y": self._y[train]}
        if len(test):
            given |= {"X_val": self._binned.matrix(test), "y_val": self._y[test]}
        if self._weights is not None:
            given["sample_weight"] = self._weights[train]
            given |= {"sample_weight_val": self._weights[test]} if len(test) else {}
        estimator.fit(**given)
        if len(test):
            rounds = max(int(np.argmax(estimator.validation_score_)), 1)
        return Member(*read_trees(estimator, rounds), test)


def read_trees(estimator: Any, rounds: int) -> tuple[list[GrownTree], Floats, Floats]:
    """The first rounds' trees, the intercepts and the gains. scikit-learn keeps them private."""
    trees, gains = [], np.zeros(estimator.n_features_in_)
    for nodes in (tree.nodes for each in estimator._predictors[:rounds] for tree in each):
        is_fork = nodes["is_leaf"] == 0
        np.add.at(gains, nodes["feature_idx"][is_fork], nodes["gain"][is_fork])
        trees.append(
            GrownTree(
                np.where(is_fork, nodes["feature_idx"], LEAF),
                nodes["num_threshold"],
                nodes["missing_go_to_left"] == 0,
                nodes["left"],
                nodes["right"],
                nodes["value"].astype(np.float32)[:, None],
                nodes["count"],
            )
        )
    return trees, estimator._baseline_prediction[0], gains


def place_outputs(intercepts: Floats, y: Any, classes: int, trees: int) -> tuple[Ints, Floats]:
    """Each tree's output and each output's intercept, among all the target's classes."""
    present = np.unique(y).astype(np.intp) if classes else np.zeros(1, np.intp)
    free = present[-len(intercepts) :]  # of two classes, the first keeps a margin of zero
    placed = np.full(classes or 1, NEVER)
    placed[present], placed[free] = 0, intercepts
    return np.resize(free, trees).astype(np.int16 if classes < 1 << 15 else np.int32), placed


def _defaults(y: Floats, classes: int) -> dict[str, Any]:
    shares = np.unique(y, return_counts=True)[1] / len(y) if classes else None
    first_loss = 0.5 if shares is None else -float(shares @ np.log(shares))
    return {
        "max_iter": MOST_ROUNDS,
        "n_iter_no_change": 20,
        "tol": 2e-5 * first_loss,
        "l2_regularization": 1.0,  # without it, the leaves of a rare class grow without bound
        "max_features": 0.5,
        "min_samples_leaf": min(max(len(y) // 600, 3), 20),
    }
