import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import PredefinedSplit, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeRegressor

from fecli.metrics.sampling_error import student_t

rng = np.random.default_rng(1)
X = pd.DataFrame(rng.normal(size=(160, 3)) * [1, 10, 100], columns=list("abc"))
AMOUNT = 2 * X.a + 0.1 * X.b + rng.normal(size=160)
TARGETS = {"amount": AMOUNT, "flag": (AMOUNT > 1) * 1, "grade": pd.qcut(AMOUNT, 3, labels=False)}
EVALUATE = "evaluate -t y --report report.json"


def scaled(*steps):
    return make_pipeline(StandardScaler(), *steps)


def table(target="flag"):
    return X.assign(y=TARGETS[target])


@pytest.mark.parametrize(
    ("flags", "target", "oracle"),
    [
        ("logistic", "flag", scaled(LogisticRegression(solver="newton-cg", tol=1e-10))),
        ("logistic --param C=0.1", "grade", scaled(LogisticRegression(C=0.1))),
        (
            "logistic --param class_weight=balanced",
            "flag",
            scaled(LogisticRegression(class_weight="balanced")),
        ),
        ("ridge --param alpha=5", "amount", scaled(Ridge(5))),
        ("ridge", "flag", scaled(RidgeClassifier())),
        (
            "polynomial --param degree=3",
            "amount",
            scaled(PolynomialFeatures(3), LinearRegression()),
        ),
        ("lda", "grade", LinearDiscriminantAnalysis()),
        ("naive-bayes", "flag", scaled(GaussianNB())),
        ("knn --param n-neighbors=9", "flag", scaled(KNeighborsClassifier(9))),
        ("tree --param max_depth=3", "amount", DecisionTreeRegressor(max_depth=3, random_state=0)),
        ("forest --param n_estimators=7", "grade", RandomForestClassifier(7, random_state=0)),
        (
            "boosting --param max_iter=5 --param max_features=1.0 --param min_samples_leaf=9",
            "flag",
            HistGradientBoostingClassifier(max_iter=5, l2_regularization=1, min_samples_leaf=9),
        ),
        (
            "boosting --param n_estimators=5",
            "amount",
            GradientBoostingRegressor(n_estimators=5, random_state=0),
        ),
        ("baseline", "amount", DummyRegressor()),
        ("baseline", "flag", DummyClassifier()),
    ],
)
def test_each_learner_scores_as_in_scikit_learn(fecli, flags, target, oracle):
    result = fecli(f"{EVALUATE} --model {flags} --folds 3 --predictions p.csv", table(target))
    names = {"amount": {"r2": "r2"}, "flag": {"auc": "roc_auc", "accuracy": "accuracy"}}
    scoring = names.get(target, {"accuracy": "accuracy", "auc": "roc_auc_ovr"})
    folds = PredefinedSplit(pd.read_csv("p.csv").fold)
    theirs = cross_validate(
        oracle, X, TARGETS[target], cv=folds, scoring=scoring, return_train_score=True
    )
    for name in scoring:
        assert result.report["metrics"][name] == pytest.approx(theirs[f"test_{name}"].mean())
        assert result.report["train_metrics"][name] == pytest.approx(theirs[f"train_{name}"].mean())
    assert not result.err


def test_counts_are_summed_and_intervals_corrected(fecli):
    report = fecli(f"{EVALUATE} --model logistic --repeats 2", table()).report
    assert sum(report["metrics"][name] for name in ("tp", "fp", "fn", "tn")) == 320
    assert report["confusion"]["matrix"][1][1] == report["metrics"]["tp"]
    values = [fold["metrics"]["auc"] for fold in report["folds"]]
    error = np.sqrt((1 / 10 + 1 / 4) * np.var(values, ddof=1))
    assert report["intervals"]["auc"] == pytest.approx(
        stats.t.interval(0.95, 9, np.mean(values), error)
    )
    assert report["baseline_metrics"]["auc"] == 0.5


@pytest.mark.parametrize("freedom", [1, 2, 4, 49, 5000])
def test_student_t(freedom):
    assert student_t(freedom) == pytest.approx(stats.t.ppf(0.975, freedom), rel=1e-6)


def test_resampled_intervals_hold_the_value(fecli):
    report = fecli(f"{EVALUATE} --model logistic --intervals 30", table()).report
    for name in ("auc", "f1", "tp"):
        low, high = report["intervals"][name]
        assert low < report["metrics"][name] < high


def test_bootstrap_adds_the_632_estimate(fecli):
    report = fecli(f"{EVALUATE} --model ridge -m bootstrap", table("amount")).report
    assert len(report["folds"]) == 50
    blend = 0.368 * report["train_metrics"]["mse"] + 0.632 * report["metrics"]["mse"]
    assert report["bootstrap_632"]["mse"] == pytest.approx(blend)


def test_time_and_groups_shape_the_folds(fecli):
    rows = table().assign(day=np.arange(160)[::-1], host=np.arange(160) % 11)
    fecli(f"{EVALUATE} --model logistic --time day --predictions p.csv", rows)
    folds = pd.read_csv("p.csv").sort_values("day")
    assert folds.fold.fillna(0).is_monotonic_increasing
    assert (folds.fold.isna() == folds.prediction.isna()).all()
    report = fecli(f"{EVALUATE} --model logistic --group host --predictions p.csv", rows).report
    assert pd.read_csv("p.csv").groupby("host").fold.nunique().max() == 1
    assert "host" not in report["model"]["features"]


def test_predictions_line_up_and_give_the_same_score(fecli):
    rows = table().astype({"y": str})
    rows.loc[[3, 50], "y"] = ""
    report = fecli(f"{EVALUATE} --model logistic -m holdout --predictions p.csv", rows).report
    held = pd.read_csv("p.csv")
    assert (report["left_out"], len(held)) == (2, 160)
    held = held.dropna()
    assert report["metrics"]["auc"] == pytest.approx(metrics.roc_auc_score(held.y, held.score_1))


@pytest.mark.parametrize(
    ("flags", "verdict"), [("ridge -c c", "underfit"), ("tree", "overfit"), ("ridge", "good")]
)
def test_verdicts(fecli, flags, verdict):
    report = fecli(f"{EVALUATE} --model {flags}", table("amount")).report
    assert report["diagnosis"]["verdict"] == verdict


def test_a_sweep_of_degree_trades_bias_for_variance(fecli):
    random = np.random.default_rng(0)
    x = random.uniform(0, 2 * np.pi, 80)
    sine = {"x": x, "y": np.sin(x) + random.normal(0, 0.3, 80)}
    line = f"{EVALUATE} --model polynomial --sweep degree=1,3,5,12 --bias-variance"
    sweep = fecli(line, sine).report["sweep"]
    points = pd.DataFrame(sweep["points"]).set_index("value")
    assert points.bias[1] > 2 * points.bias[5]
    assert points.variance[3] < points.variance[5] < points.variance[12]
    assert points.train_error.is_monotonic_decreasing
    np.testing.assert_allclose(points.bias + points.variance, points.loss, rtol=1e-12)
    assert sweep["best"] in (3, 5)
    assert sweep["optimistic"]


@pytest.mark.parametrize("method", ["kfold", "bootstrap", "holdout"])
def test_the_variance_of_a_mean_is_the_textbook_one(fecli, method):
    rows = {"x": np.zeros(400), "y": np.random.default_rng(0).normal(0, 2, 400), "g": range(400)}
    line = f"{EVALUATE} --model baseline -m {method} --bias-variance"
    found = fecli(line, rows).report["bias_variance"]
    assert found["bias"] == pytest.approx(4, rel=0.25)
    assert found["variance"] == pytest.approx(4 / (400 if method == "bootstrap" else 320), rel=0.5)


def test_domingos_form_adds_up(fecli):
    line = f"{EVALUATE} --model tree --bias-variance -m bootstrap --rounds 20"
    found = fecli(line, table()).report["bias_variance"]
    assert found["bias"] + found["net_variance"] == pytest.approx(found["loss"])
    assert 0 < found["net_variance"] < found["variance"] < 0.5


def test_a_learning_curve_skips_sizes_that_cannot_be_fitted(fecli):
    report = fecli(
        f"{EVALUATE} --model knn --param n_neighbors=15 --learning-curve", table()
    ).report
    points = report["learning_curve"]["points"]
    assert [point["rows"] for point in points] == [32, 64, 96, 128]
    assert points[-1]["test_error"] == report["metrics"]["error_rate"] < points[0]["test_error"]


def test_several_models_are_compared(fecli):
    result = fecli(f"{EVALUATE} --model logistic --model tree --param max_depth=1", table())
    models = result.report["comparison"]["models"]
    assert models["logistic"]["metrics"] == result.report["metrics"]
    alone = fecli(f"{EVALUATE} --model tree --param max_depth=1", table()).report
    assert models["tree"]["metrics"] == alone["metrics"]
    assert set(result.cells["model"]) == {"logistic", "tree"}


def test_kmeans_finds_the_kinds(fecli, samples):
    line = "evaluate clusters.csv --model kmeans --exclude cluster --report report.json"
    report = fecli(f"{line} -t kind --predictions p.csv").report
    held = pd.read_csv("p.csv")
    assert report["metrics"]["adjusted_rand"] > 0.9 < metrics.rand_score(held.kind, held.prediction)
    assert abs(report["baseline_metrics"]["adjusted_rand"]) < 0.1
    assert fecli(f"{line} --exclude kind --sweep n_clusters=2,3,6").report["sweep"]["best"] == 3


def test_selection_inside_the_folds_finds_nothing_in_noise(fecli, write):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2000)).round(3)).add_prefix("x")
    write("noise.csv", noise.assign(y=np.arange(200) % 2))
    write("p.yaml", "steps: [{select: {method: anova, top: 10}}]")
    report = fecli(f"{EVALUATE} noise.csv --config p.yaml --model logistic").report
    assert 0.4 < report["metrics"]["auc"] < 0.6
    assert report["diagnosis"]["verdict"] == "overfit"


def test_a_bootstrap_copy_does_not_leak_into_its_own_mean_code(fecli, write):
    rows = {"key": [f"k{i}" for i in range(400)], "y": np.random.default_rng(0).integers(0, 2, 400)}
    write("p.yaml", "steps: [{encode: {method: mean, columns: key}}]")
    report = fecli(
        f"{EVALUATE} --config p.yaml --model logistic -m bootstrap --rounds 10", rows
    ).report
    assert report["train_metrics"]["auc"] == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("name", ["w --weight w", "sample_weight --weight sample_weight"])
def test_weights_reach_the_model(fecli, name):
    weights = np.random.default_rng(0).random(160) * 3
    column, _, flags = name.partition(" ")
    rows = table("amount").assign(**{column: weights})
    model = fecli(f"{EVALUATE} --model ridge {flags}", rows).report["model"]
    oracle = Ridge().fit(StandardScaler().fit_transform(X, sample_weight=weights), AMOUNT, weights)
    assert list(model["coefficients"].values()) == pytest.approx(oracle.coef_)


def test_a_scale_that_a_step_chose_is_kept(fecli, write):
    write("p.yaml", "steps: [{scale: {method: minmax, columns: [a, b]}}]")
    rows = table().assign(c=X.c.where(X.a > -1), town=np.where(X.b > 0, "p", "q"))
    model = fecli(f"{EVALUATE} --config p.yaml --model knn", rows).report["model"]
    assert model["preparation"] == {"filled": ["c"], "one_hot": ["town"], "scaled": ["c"]}


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        ("--model tree --param depth=3", 2, "Did you mean 'max_depth'"),
        ("--model tree --param max_depth=deep", 2, "'max_depth'"),
        ("--model logistic --param C=-1", 2, "'C'"),
        ("--model tree --sweep max_depth=1,0", 2, "'max_depth'"),
        ("--model polynomial --param degree=0", 2, "degree"),
        ("--model tree --trials 2", 2, "Add --sweep"),
        ("--model kmeans --bias-variance", 2, "kmeans"),
        ("--model forrest", 2, "Did you mean 'forest'"),
    ],
)
def test_bad_flags_fail_before_any_data_is_read(fecli, flags, code, words):
    assert words in fecli(f"evaluate absent.csv -t y {flags}", code=code).err


@pytest.mark.parametrize(
    ("flags", "rows", "code", "words"),
    [
        ("--model logistic", table("amount"), 1, "--task classification"),
        ("--model logistic", X.assign(y=1), 1, "two classes"),
        ("--model logistic -c a,y", table(), 2, "is the target"),
        ("--model logistic --exclude a,b,c", table(), 1, "no feature"),
        ("--model knn --param n_neighbors=500", table(), 1, "n_neighbors"),
        ("--model polynomial --param degree=900", table(), 1, "too many"),
    ],
)
def test_unusable_data_gives_one_line(fecli, flags, rows, code, words):
    error = fecli(f"{EVALUATE} {flags}", rows, code=code).err
    assert words in error
    assert error.count("\n") == 1


@pytest.mark.parametrize(
    ("step", "target", "words"),
    [("bin: {columns: y}", "amount", "no way back"), ("encode: {columns: y}", "grade", "replaces")],
)
def test_a_step_may_not_make_the_target_unscorable(fecli, write, step, target, words):
    write("p.yaml", f"steps: [{{{step}}}]")
    assert words in fecli(f"{EVALUATE} --config p.yaml --model ridge", table(target), code=2).err


@pytest.mark.parametrize("model", ["lda", "naive-bayes", "logistic", "forest"])
def test_constant_features_leave_the_baseline(fecli, model):
    report = fecli(
        f"{EVALUATE} --model {model} --save r.json", table().assign(a=1, b=2, c=3)
    ).report
    assert report["metrics"]["brier"] == pytest.approx(report["baseline_metrics"]["brier"])


def test_a_cluster_gives_the_same_bytes(fecli, samples):
    pytest.importorskip("distributed")
    line = "evaluate houses.csv -t price --model ridge --learning-curve --report report.json"
    here = fecli(line)
    report = here.report
    there = fecli(f"{line} --scheduler local")
    assert (there.out, there.report) == (here.out, report)


def test_log_price_ridge_on_ames_is_scored_in_dollars(fecli, write, data):
    write("p.yaml", "steps: [{transform: {method: log, columns: [SalePrice, GrLivArea, LotArea]}}]")
    line = f"evaluate {data}/real/ames_train.csv -t SalePrice --config p.yaml --model ridge"
    report = fecli(f"{line} --param alpha=10 --report report.json --predictions p.csv").report
    held = pd.read_csv("p.csv")
    assert 12_000 < report["metrics"]["mae"] < 18_000
    assert report["metrics"]["mae"] == pytest.approx(
        (held.prediction - held.SalePrice).abs().mean()
    )


def test_attacks_on_nsl_kdd_are_learned_and_predicted(fecli, write, data):
    lines = (data / "real/nsl_kdd_test21.txt").read_text().splitlines(keepends=True)
    write("old.csv", "".join(lines[:-500]))
    write("new.csv", "".join(lines[-500:]))
    roles = "--no-header -t column_42 --negative normal --exclude column_43"
    report = fecli(
        f"evaluate old.csv {roles} --model logistic --save r.json --report report.json"
    ).report
    assert report["metrics"]["auc"] > 0.9
    assert report["recall_by_class"]["neptune"] > 0.98
    new = fecli("apply new.csv --no-header --recipe r.json --predict").frame
    assert ((new.prediction == "normal") == (new.column_42 == "normal")).mean() > 0.88


def test_lda_uses_a_column_that_varies_within_no_class_and_the_others_too(fecli):
    kinds = np.arange(len(X)) % 3
    rows = X.assign(marker=(kinds == 2) * 0.3, a=X.a + 9 * (kinds == 1), y=kinds)
    assert fecli(f"{EVALUATE} --model lda", rows).report["metrics"]["accuracy"] == 1
