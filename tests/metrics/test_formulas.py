"""Every metric of predictions against scikit-learn or brute force."""

import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as sk

from fecli.data.target import Target
from fecli.errors import UsageError
from fecli.metrics.comparison import describe_models
from fecli.metrics.predictions import MetricOptions, ModelOutput, Predictions
from fecli.metrics.scoring import assess, find_metric, measure

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

REGRESSION = Target("y", "regression")


def classes(count):
    return Target("y", "classification", [str(index) for index in range(count)])


@st.composite
def rows(draw, *cells):
    """Columns of one length, and then weights or None."""
    size = draw(st.integers(1, 30))

    def column(cell):
        return np.array(draw(st.lists(cell, min_size=size, max_size=size)), float)

    weights = column(st.sampled_from([0.25, 1, 2, 7])) if draw(st.booleans()) else None
    return *map(column, cells), weights


BITS, TENTHS = st.integers(0, 1), st.integers(0, 10).map(lambda tenths: tenths / 10)


def assert_metrics(trial, wanted):
    values, reasons = measure(trial)
    assert reasons.keys() == {name for name, value in values.items() if value is None}
    for name, value in wanted.items():
        assert values[name] == (None if math.isnan(value) else pytest.approx(value, abs=1e-9)), name


def shared_by_all_classes(truth, called, weights):
    by = {"sample_weight": weights}
    varies = len(set(truth)) > 1 and len(set(called)) > 1
    is_uniform = len({*truth, *called}) == 1
    return {
        "accuracy": sk.accuracy_score(truth, called, **by),
        "error_rate": sk.zero_one_loss(truth, called, **by),
        "balanced_accuracy": sk.balanced_accuracy_score(truth, called, **by),
        "mcc": sk.matthews_corrcoef(truth, called, **by) if varies else math.nan,
        "kappa": math.nan if is_uniform else sk.cohen_kappa_score(truth, called, **by),
    }


@given(rows(BITS, BITS))
def test_two_classes(columns):
    truth, called, weights = columns
    by = {"sample_weight": weights, "zero_division": np.nan}
    tn, fp, fn, tp = sk.confusion_matrix(truth, called, labels=[0, 1], sample_weight=weights).flat
    specificity = sk.recall_score(truth, called, pos_label=0, **by)
    wanted = {
        "precision": sk.precision_score(truth, called, **by),
        "recall": sk.recall_score(truth, called, **by),
        "sensitivity": sk.recall_score(truth, called, **by),
        "f1": sk.f1_score(truth, called, **by),
        "fbeta": sk.fbeta_score(truth, called, beta=2, **by),
        "specificity": specificity,
        "fpr": 1 - specificity,
    } | {"tp": tp, "fp": fp, "fn": fn, "tn": tn}
    trial = Predictions(classes(2), truth, ModelOutput(called), weights, MetricOptions(beta=2))
    assert_metrics(trial, wanted | shared_by_all_classes(truth, called, weights))


@given(rows(st.integers(0, 3), st.integers(0, 4)))
def test_many_classes_of_which_some_are_absent(columns):
    truth, called, weights = columns
    assume(set(truth) & set(called) and len(set(truth)) > 1)
    wanted = shared_by_all_classes(truth, called, weights)
    tables = sk.multilabel_confusion_matrix(truth, called, sample_weight=weights)
    specificity = tables[:, 0, 0] / tables[:, 0].sum(axis=1)
    for average, suffix in {"macro": "", "weighted": "_weighted"}.items():
        by = {"sample_weight": weights, "zero_division": 0, "average": average}
        sizes = tables[:, 1].sum(axis=1) if suffix else None
        wanted |= {
            f"precision{suffix}": sk.precision_score(truth, called, **by),
            f"recall{suffix}": sk.recall_score(truth, called, **by),
            f"f1{suffix}": sk.f1_score(truth, called, **by),
            f"fbeta{suffix}": sk.fbeta_score(truth, called, beta=0.5, **by),
            f"specificity{suffix}": np.average(specificity, weights=sizes),
        }
    trial = Predictions(classes(6), truth, ModelOutput(called), weights, MetricOptions(beta=0.5))
    assert_metrics(trial, wanted)


@given(rows(BITS, TENTHS))
def test_scores_with_ties(columns):
    truth, scores, weights = columns
    assume(len(set(truth)) == 2)
    by = {"sample_weight": weights}
    fpr, tpr, cuts = sk.roc_curve(truth, scores, drop_intermediate=False, **by)
    trial = Predictions(
        classes(2), truth, ModelOutput(None, scores), weights, MetricOptions(at_fpr=0.3)
    )
    wanted = {
        "auc": sk.roc_auc_score(truth, scores, **by),
        "average_precision": sk.average_precision_score(truth, scores, **by),
        "ks": np.abs(tpr - fpr).max(),
        "log_loss": sk.log_loss(truth, scores, **by),
        "brier": sk.brier_score_loss(truth, scores, **by),
        "accuracy": sk.accuracy_score(truth, scores >= 0.5, **by),
        "recall_at_fpr": tpr[fpr <= 0.3 + 1e-12].max(),
    }
    assert_metrics(trial, wanted)

    def costs(cut):
        called = scores >= cut
        missed = [
            np.average(
                called[truth == c] != c, weights=None if weights is None else weights[truth == c]
            )
            for c in (0, 1)
        ]
        return np.average(called != truth, weights=weights), math.hypot(*missed)

    values, least = measure(trial)[0], np.min([costs(cut) for cut in cuts], axis=0)
    assert costs(values["best_threshold"])[0] == pytest.approx(least[0])
    assert costs(values["corner_threshold"])[1] == pytest.approx(least[1])


@given(rows(st.integers(0, 2), TENTHS, TENTHS, TENTHS))
def test_a_score_for_each_class(columns):
    truth, *parts, weights = columns
    assume(len(set(truth)) == 3)
    scores = np.column_stack(parts) + 0.1
    scores /= scores.sum(axis=1, keepdims=True)
    by = {"sample_weight": weights}
    wanted = {
        "auc": sk.roc_auc_score(truth, scores, multi_class="ovr", **by),
        "auc_weighted": sk.roc_auc_score(
            truth, scores, multi_class="ovr", average="weighted", **by
        ),
        "average_precision": sk.average_precision_score(truth, scores, **by),
        "log_loss": sk.log_loss(truth, scores, **by),
        "brier": sk.brier_score_loss(truth, scores, **by),
        "accuracy": sk.accuracy_score(truth, scores.argmax(axis=1), **by),
    }
    assert_metrics(Predictions(classes(3), truth, ModelOutput(None, scores), weights), wanted)


@given(rows(st.integers(-1, 9), st.integers(0, 30).map(lambda thirds: thirds / 3)))
def test_numeric_predictions(columns):
    truth, guess, weights = columns
    by = {"sample_weight": weights}

    def unless(is_undefined, formula):
        return math.nan if is_undefined else formula(truth, guess, **by)

    shares = [2 * abs(a - b) / (abs(a) + abs(b) or 1) for a, b in zip(truth, guess, strict=True)]
    wanted = {
        "mae": sk.mean_absolute_error(truth, guess, **by),
        "mse": sk.mean_squared_error(truth, guess, **by),
        "rmse": sk.root_mean_squared_error(truth, guess, **by),
        "median_ae": sk.median_absolute_error(truth, guess, **by),
        "max_error": sk.max_error(truth, guess),
        "r2": unless(len(set(truth)) == 1, sk.r2_score),
        "explained_variance": unless(len(set(truth)) == 1, sk.explained_variance_score),
        "mape": unless(0 in truth, sk.mean_absolute_percentage_error),
        "rmsle": unless(-1 in truth, sk.root_mean_squared_log_error),
        "smape": np.average(shares, weights=weights),
        "mean_error": np.average(guess - truth, weights=weights),
    }
    trial = Predictions(REGRESSION, truth, ModelOutput(guess), weights)
    assert_metrics(trial, wanted)
    assert sum(assess(trial, "m").figures["residuals"]["histogram"]["counts"]) == len(truth)


def scored(seed, rows=80):
    random = np.random.default_rng(seed)
    truth = (np.arange(rows) % 3 == 0).astype(float)
    return Predictions(
        classes(2), truth, ModelOutput(None, (truth + random.normal(size=rows)).round(1))
    )


def delong_covariance(*trials):
    """From the table of all pairs of a positive and a negative row."""
    wins = [
        np.sign(each.scores[each.truth == 1, None] - each.scores[each.truth == 0]) / 2 + 0.5
        for each in trials
    ]
    sides = (np.array([each.mean(axis=axis) for each in wins]) for axis in (0, 1))
    return sum(np.cov(side) / side.shape[1] for side in sides)


def test_wilson_and_delong_intervals():
    trial = scored(0)
    found = assess(trial, "m")
    tp, fn, auc = (found.metrics[name] for name in ("tp", "fn", "auc"))
    wilson = stats.binomtest(tp, tp + fn).proportion_ci(method="wilson")
    assert found.intervals["recall"] == pytest.approx(tuple(wilson))
    spread = math.sqrt(delong_covariance(trial))
    delong = stats.norm.interval(0.95, auc, spread)
    assert found.intervals["auc"] == pytest.approx(delong, abs=spread / 2)


def test_delongs_test():
    trials = [scored(1), scored(2)]
    found = [assess(trial, name) for trial, name in zip(trials, "ab", strict=True)]
    [pair] = describe_models(found, trials)["comparison"]["pairs"]
    spread = math.sqrt(np.array([1, -1]) @ delong_covariance(*trials) @ [1, -1])
    z = (found[0].metrics["auc"] - found[1].metrics["auc"]) / spread
    assert (pair["z"], pair["p_value"]) == pytest.approx((z, 2 * stats.norm.sf(abs(z))))


@pytest.mark.parametrize(
    ("other", "winner"),
    [
        ([4, 2, 3, 1], "b"),
        ([1, 2, 3, 4], "a"),
        ([3, 4, 2, 1], "a"),
        ([2, 3, 2, 1], "a"),
        ([8, 6, 4, 2], None),
        ([3, 2, 1, 0.5], None),
        ([4, 3, 1, 2], "a"),
    ],
)
def test_dominance(other, winner):
    truth = np.array([1.0, 0, 1, 0])
    trials = [
        Predictions(classes(2), truth, ModelOutput(None, np.array(s, float)))
        for s in ([4, 3, 2, 1], other)
    ]
    found = [assess(trial, name) for trial, name in zip(trials, "ab", strict=True)]
    assert describe_models(found, trials)["comparison"]["pairs"][0]["dominates"] == winner


def test_a_long_curve_is_thinned_and_keeps_its_area():
    random = np.random.default_rng(0)
    truth = (random.random(20_000) < 0.05).astype(float)
    trial = Predictions(
        classes(2), truth, ModelOutput(None, truth + random.normal(size=len(truth)))
    )
    roc = assess(trial, "m").figures["curves"]["roc"]["m"]
    assert len(roc["fpr"]) <= 200
    assert (roc["fpr"][0], roc["tpr"][0], roc["fpr"][-1], roc["tpr"][-1]) == (0, 0, 1, 1)
    assert sk.auc(roc["fpr"], roc["tpr"]) == pytest.approx(roc["auc"], abs=1e-3)


def test_a_named_metric_gives_a_loss():
    trial = scored(0)
    assert find_metric("AUC", trial.target).loss(trial) == -measure(trial)[0]["auc"]
    assert find_metric("log-loss", trial.target).loss(trial) == math.inf
    with pytest.raises(UsageError, match="does not rank"):
        find_metric("rmse", trial.target)
