"""Selection by an L1 penalty."""

from functools import partial
from typing import Annotated, Any

import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Context
from fecli.models.learners.linear import Ridge
from fecli.models.linear import ridge_targets
from fecli.models.problem import Problem
from fecli.models.threads import map_fits
from fecli.options import option
from fecli.progress import track
from fecli.stages.select.group_lasso import GroupLasso
from fecli.stages.select.selector import Merit, Ranking
from fecli.stages.select.validation import HeldOut, Validation
from fecli.stages.select.wrapper import CrossValidated

_PATH = np.logspace(0, -3, 46)  # shares of the least strength that leaves no feature
_LOOK_AHEAD = 8


class Lasso(CrossValidated, frozen=True, tag="lasso"):
    """Keep the features with a nonzero coefficient under least squares with an L1 penalty.

    Features are standardised, the categories of a column enter together (a group lasso), and
    classes are fitted as columns of 1 and -1. The strength is the greatest whose cross-validated
    error is within one standard error of the least. `score` is the size of the coefficient;
    features with none rank by how near they are to entering.
    """

    term = "基于惩罚项"
    example = "houses.csv -t price -c area,lot,rooms,built,town,garage"

    strength: Annotated[
        float | None, option("The penalty, as alpha in scikit-learn's Lasso.", gt=0)
    ] = None

    def rank(self, batch: Batch, columns: list[str], context: Context) -> Ranking:
        # Ridge's problem is the same Gram matrix that the lasso is solved on.
        learner = Ridge.of(context)
        lasso = GroupLasso(Problem(batch, columns, context, learner))
        findings: dict[str, Any] = {"strength": self.strength}
        if self.strength is None:
            findings = _tune(self.validation(batch, columns, context, learner), lasso.limit * _PATH)
        lasso.solve(findings["strength"], tolerance=1e-9)
        merits = {
            name: Merit(size, size > 0, (size, pull))
            for name, size, pull in zip(columns, lasso.sizes().tolist(), lasso.pulls(), strict=True)
        }
        return Ranking(merits, findings)


def _tune(validation: Validation, strengths: Floats) -> dict[str, Any]:
    """Walk down the path in all folds, until the error has stopped falling."""
    folds = [(GroupLasso(problem), test) for problem, test in validation.folds]
    errors, path = [], []
    for strength in track(strengths, "Following the lasso path", len(strengths)):
        errors.append(list(map_fits(partial(_error, strength), folds)))
        size = np.mean([np.count_nonzero(lasso.sizes()) for lasso, _ in folds])
        path.append({"strength": strength, "size": size, "score": np.mean(errors[-1])})
        means = np.mean(errors, axis=1)
        if len(errors) - (best := means.argmin()) > _LOOK_AHEAD:
            break
    limit = means[best] + np.std(errors[best]) / np.sqrt(max(len(folds) - 1, 1))
    chosen = path[np.argmax(means <= limit)]
    return {
        "strength": chosen["strength"],
        "metric": "rmse",
        "score": chosen["score"],
        "path": path,
    }


def _error(strength: float, fold: tuple[GroupLasso, HeldOut]) -> float:
    lasso, test = fold
    outputs = lasso.solve(strength).outputs(test.x)
    squares = np.square(outputs - ridge_targets(test.y, lasso.learner.classes)).mean(axis=1)
    has_weights = test.weights is not None and test.weights.any()
    return float(np.sqrt(np.average(squares, weights=test.weights if has_weights else None)))
