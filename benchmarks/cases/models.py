"""Cross-validation. The folds differ from the peer's, so the scores agree only closely."""

import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.case import case, same_answer

close = partial(same_answer, tolerance=0.02)
MODEL = "evaluate -t target --model"


@case(f"{MODEL} logistic", floor=1, rows=200_000, agree=close)
def model_logistic(frame):
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_validate
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    levels = OneHotEncoder(max_categories=50, handle_unknown="ignore")
    prepare = make_column_transformer(
        (numbers, list(frame.filter(regex="^[xn]"))), (levels, list(frame.filter(regex="^c")))
    )
    scores = cross_validate(
        make_pipeline(prepare, LogisticRegression(max_iter=1000)),
        frame,
        frame["target"],
        scoring=["roc_auc", "accuracy"],
        return_train_score=True,
        n_jobs=-1,
    )
    return {"auc": scores["test_roc_auc"].mean(), "accuracy": scores["test_accuracy"].mean()}


@case(f"{MODEL} forest -c x*,n*", floor=1, rows=10_000, agree=close)
def model_forest(frame):
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.impute import SimpleImputer
    from sklearn.model_selection import cross_validate
    from sklearn.pipeline import make_pipeline

    scores = cross_validate(
        make_pipeline(SimpleImputer(strategy="median"), RandomForestClassifier(n_jobs=-1)),
        frame.filter(regex="^[xn]"),
        frame["target"],
        scoring=["roc_auc", "accuracy"],
        return_train_score=True,
        n_jobs=-1,
    )
    return {"auc": scores["test_roc_auc"].mean(), "accuracy": scores["test_accuracy"].mean()}


@case(f"{MODEL} boosting -c x*,n* --param max_iter=100", floor=1, rows=100_000, agree=close)
def model_boosting(frame):
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import cross_validate

    scores = cross_validate(
        HistGradientBoostingClassifier(early_stopping=False),
        frame.filter(regex="^[xn]"),
        frame["target"],
        scoring=["roc_auc", "accuracy"],
        return_train_score=True,
        n_jobs=-1,
    )
    return {"auc": scores["test_roc_auc"].mean(), "accuracy": scores["test_accuracy"].mean()}


PIPELINE = """target: target
split: {test_size: 0.2}
steps:
  - impute: {method: median, columns: ["x*"]}
  - encode: {method: mean, columns: ["c*"]}
  - scale: {method: zscore}
evaluate: {model: logistic}
"""


@case("run p.yaml", floor=2, rows=200_000, agree=close, files={"p.yaml": PIPELINE})
def run_split_and_evaluate(frame):
    from sklearn.compose import make_column_transformer
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score
    from sklearn.model_selection import cross_validate, train_test_split
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler, TargetEncoder

    prepare = make_column_transformer(
        (SimpleImputer(strategy="median"), list(frame.filter(regex="^[xn]"))),
        (TargetEncoder(), list(frame.filter(regex="^c"))),
    )
    pipeline = make_pipeline(prepare, StandardScaler(), LogisticRegression())
    train, test = train_test_split(frame, test_size=0.2, stratify=frame["target"], random_state=0)
    cross_validate(
        pipeline, train, train["target"], scoring="roc_auc", return_train_score=True, n_jobs=-1
    )
    pipeline.fit(train, train["target"])
    pd.DataFrame(pipeline[:-1].transform(frame)).to_csv("features.csv", index=False)
    return {"auc": roc_auc_score(test["target"], pipeline.decision_function(test))}


def _train(flags, peer, table, folder):
    """Both sides learn from the first rows, so that only scoring is timed."""
    rows = pd.read_csv(table, nrows=20_000)
    rows.to_csv(folder / "train.csv", index=False)
    command = f"{MODEL} {flags} train.csv -c x*,n* --folds 2 --save recipe.json -q".split()
    fecli = Path(sys.executable).with_name("fecli")
    subprocess.run([fecli, *command], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    model = peer().fit(rows.filter(regex="^[xn]"), rows["target"])
    (folder / "model.pickle").write_bytes(pickle.dumps(model))


def _lightgbm():
    from lightgbm import LGBMClassifier

    return LGBMClassifier(n_estimators=500, num_leaves=31, verbose=-1)


def _forest():
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import make_pipeline

    return make_pipeline(SimpleImputer(strategy="median"), RandomForestClassifier(n_jobs=-1))


def _scores_agree(ours, report, theirs):
    """The two sides grow their own trees."""
    return ours["score_1"].corr(theirs["score_1"]) > 0.9


def _scoring(label, floor, flags, peer):
    prepare = partial(_train, flags, peer)
    command = "apply --recipe recipe.json --predict"
    return case(command, floor, label=label, prepare=prepare, agree=_scores_agree)


@_scoring("predict-boosting", 5, "boosting --param max_iter=500", _lightgbm)
@_scoring("predict-forest", 2, "forest", _forest)
def predict(frame):
    import pickle

    with open("model.pickle", "rb") as file:  # noqa: PTH123
        scores = pickle.load(file).predict_proba(frame.filter(regex="^[xn]"))
    return frame.assign(
        prediction=scores.argmax(axis=1), score_0=scores[:, 0], score_1=scores[:, 1]
    )


def _reasons_agree(ours, report, theirs):
    """The two sides grow their own trees, and LightGBM's effects are Shapley values."""
    return (ours["reason_1"] == theirs["reason_1"]).mean() > 0.6


@case(
    "apply --recipe recipe.json --predict --explain 1",
    floor=10,
    rows=20_000,
    label="explain-boosting",
    prepare=partial(_train, "boosting --param max_iter=500", _lightgbm),
    agree=_reasons_agree,
)
def explain(frame):
    import pickle

    with open("model.pickle", "rb") as file:  # noqa: PTH123
        model = pickle.load(file)
    x = frame.filter(regex="^[xn]")
    effects = model.predict(x, pred_contrib=True)[:, :-1]
    first = abs(effects).argmax(axis=1)
    return frame.assign(
        score_1=model.predict_proba(x)[:, 1],
        reason_1=x.columns[first],
        effect_1=effects[range(len(x)), first],
    )
