import numpy as np
import pandas as pd
import pytest
from sklearn import linear_model
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler

from fecli.evaluation.candidate import Candidate
from fecli.evaluation.experiment import Experiment
from fecli.evaluation.options import ModelOptions
from fecli.models.cross_validation import cross_validate
from fecli.models.learners.linear import Ridge
from fecli.sampling.shuffled import KFold
from fecli.stages.scale.methods import MinMax

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(90, 3)), columns=list("abc"))
TABLE = X.assign(y=X.a - X.b + rng.normal(size=90))


def test_cross_validation_from_python_matches_scikit_learn(rows_of):
    rows, context = rows_of(TABLE, target="y")
    found = Experiment(ModelOptions(model=["ridge"]), [MinMax()]).run(rows, context)
    folds = [(fold.train, fold.test) for fold in KFold().divide(rows, context).folds]
    oracle = make_pipeline(MinMaxScaler(), linear_model.Ridge())
    wanted = cross_val_score(oracle, X, TABLE.y, cv=folds).mean()
    assert found.report["metrics"]["r2"] == pytest.approx(wanted)


def test_candidates_share_their_fitted_steps(rows_of, monkeypatch):
    fits, fit = [], MinMax.fit
    monkeypatch.setattr(MinMax, "fit", lambda *given: fits.append(1) or fit(*given))
    rows, context = rows_of(TABLE, target="y")
    candidates = [Candidate(Ridge.of(context, {"alpha": each}), [MinMax()]) for each in "19"]
    results = list(cross_validate(candidates, rows, context, KFold().divide(rows, context).folds))
    assert len(fits) == len(results) == 5
    assert not np.allclose(results[0][0].outputs, results[0][1].outputs)
