"""Seeded simulations of how often the 95% intervals hold the truth."""

import numpy as np
import pytest
from scipy.stats import norm

from fecli.data import Target
from fecli.metrics.assessment import Assessment
from fecli.metrics.comparison import describe_models
from fecli.metrics.intervals import closed_forms
from fecli.metrics.predictions import ModelOutput, Predictions
from fecli.metrics.scoring import METRICS

CLASSES, NUMBERS = Target("y", "classification", ["0", "1"]), Target("y", "regression")
RUNS = 300


def scored(truth, scores):
    return Predictions(CLASSES, truth * 1.0, ModelOutput(scores=scores))


def mistaken(errors):
    return Predictions(NUMBERS, np.zeros(len(errors)), ModelOutput(errors))


def least_coverage(samples, truths, groups=None):
    held = []
    for sample in samples:
        values = {name: METRICS[name].measure(sample) for name in truths}
        found = closed_forms(sample, values, groups)
        held.append([found[name][0] <= truth <= found[name][1] for name, truth in truths.items()])
    return np.mean(held, axis=0).min()


def related(random, groups, shared=0.8):
    """Standard normal values, with that share of their variance common to a group."""
    common = random.normal(size=(RUNS, groups.max() + 1))[:, groups]
    return shared**0.5 * common + (1 - shared) ** 0.5 * random.normal(size=common.shape)


GROUPS = {
    "40 of 25": np.repeat(np.arange(40), 25),
    "12 of 25": np.repeat(np.arange(12), 25),
    "uneven": np.repeat(np.arange(40), np.geomspace(2, 150, 40).astype(int)),
}


@pytest.mark.parametrize("groups", GROUPS.values(), ids=GROUPS)
@pytest.mark.parametrize("labels_by_group", [True, False])
def test_metrics_of_classes_in_groups(groups, labels_by_group):
    truth = (groups if labels_by_group else np.arange(len(groups))) % 2
    scores = related(np.random.default_rng(0), groups) + truth - 0.5
    right = norm.cdf(0.5)
    truths = {"auc": norm.cdf(0.5**0.5), "accuracy": right, "recall": right, "fpr": 1 - right}
    called = np.bincount(truth) * [1 - right, right]
    truths["precision"] = called[1] / called.sum()
    assert least_coverage((scored(truth, each) for each in scores), truths, groups) >= 0.9


@pytest.mark.parametrize("groups", GROUPS.values(), ids=GROUPS)
def test_errors_in_groups(groups):
    errors = related(np.random.default_rng(0), groups)
    truths = {"mse": 1, "rmse": 1, "mae": (2 / np.pi) ** 0.5, "mean_error": 0}
    assert least_coverage(map(mistaken, errors), truths, groups) >= 0.9


@pytest.mark.parametrize("groups", GROUPS.values(), ids=GROUPS)
def test_delongs_test_in_groups_finds_few_false_differences(groups):
    random, truth = np.random.default_rng(0), groups % 2
    models = [Assessment(name, {"auc": 0.5}, {}, {}) for name in "ab"]
    found = [
        describe_models(models, [scored(truth, each + truth) for each in pair], groups)
        for pair in zip(related(random, groups), related(random, groups), strict=True)
    ]
    assert np.mean([each["comparison"]["pairs"][0]["p_value"] < 0.05 for each in found]) <= 0.1


@pytest.mark.parametrize("positives", [5, 10, 200])
@pytest.mark.parametrize("auc", [0.7, 0.95])
def test_auc_of_few_positives(positives, auc):
    truth = np.arange(200 + positives) < positives
    scores = np.random.default_rng(0).normal(size=(RUNS, len(truth)))
    scores += truth * norm.ppf(auc) * 2**0.5
    assert least_coverage((scored(truth, each) for each in scores), {"auc": auc}) >= 0.9


@pytest.mark.parametrize("rows", [50, 200, 1000])
def test_lognormal_errors(rows):
    random = np.random.default_rng(0)
    errors = random.lognormal(size=(RUNS, rows)) * random.choice([-1, 1], (RUNS, rows))
    truths = {"mse": np.e**2, "rmse": np.e, "mae": np.e**0.5, "mean_error": 0}
    assert least_coverage(map(mistaken, errors), truths) >= 0.85


@pytest.mark.parametrize("flags", ["", "--intervals 50"])
def test_six_well_ranked_rows_prove_little(fecli, flags):
    table = {"y": [0, 0, 0, 1, 1, 1], "p": [0.1, 0.2, 0.3, 0.7, 0.8, 0.9]}
    report = fecli(f"evaluate -t y --score p {flags} --report report.json", table).report
    low, high = report["intervals"]["auc"]
    assert 0.3 < low < 0.7
    assert high == 1


def test_copies_within_groups_do_not_narrow_the_intervals(fecli):
    random, truth = np.random.default_rng(0), np.arange(60) % 2
    table = {"y": truth, "g": np.arange(60)}
    table |= {name: random.normal(truth - 0.5) for name in "pq"}
    line = "evaluate -t y --score p --score q --group g --report report.json"
    once = fecli(line, table).report
    copied = fecli(line, {name: np.repeat(each, 20) for name, each in table.items()}).report
    for name, interval in once["intervals"].items():
        assert copied["intervals"][name] == pytest.approx(interval, abs=0.02)
    p_values = [each["comparison"]["pairs"][0]["p_value"] for each in (once, copied)]
    assert p_values[1] == pytest.approx(p_values[0], abs=0.02)


def test_folds_that_agree_for_want_of_positives_prove_little(fecli):
    table = {"x": [*np.linspace(0, 1, 45), 7, 9, 8, 7.5, 8.5], "y": [0] * 45 + [1] * 5}
    report = fecli("evaluate -t y --model logistic --report report.json", table).report
    assert report["metrics"]["auc"] == 1
    assert report["intervals"]["auc"][0] < 0.9


def test_a_runs_test_rows_count_by_group(fecli, write):
    random, groups = np.random.default_rng(0), np.repeat(np.arange(100), 25)
    x = random.normal(size=100)[groups] + groups % 2 + random.normal(0, 0.1, 2500)
    write("t.csv", {"x": x, "y": groups % 2, "g": groups})
    write(
        "p.yaml", "input: t.csv\ntarget: y\ngroup: g\nsplit: holdout\nevaluate: {model: logistic}"
    )
    intervals = fecli("run p.yaml --report report.json").report["intervals"]
    assert min(np.ptp(intervals[name]) for name in ("auc", "accuracy")) > 0.25
