"""Models are chosen by a metric, and a run is judged on its test rows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from fecli.charts import digest, headline


def rows(count, shift=0.0):
    random = np.random.default_rng(1)
    x = random.normal(size=(count, 3))
    y = x.sum(axis=1) + random.normal(size=count) * 1.5 > shift
    return pd.DataFrame(x, columns=list("abc")).assign(y=y * 1)


def run(fecli, frame, sections):
    frame.to_csv("in.csv", index=False)
    Path("p.yaml").write_text(f"{{input: in.csv, target: y, {sections}}}")
    return fecli("run p.yaml -o out.csv --report report.json").report


@pytest.mark.parametrize("values", ["1,2,4", "4,2,1"])
def test_a_sweep_on_a_rare_class_is_decided_by_auc(fecli, values):
    line, frame = "evaluate -t y --model tree --folds 3 --report report.json", rows(3000, 4.3)
    report = fecli(f"{line} --sweep max_depth={values}", frame).report
    alone = {n: fecli(f"{line} --param max_depth={n}", frame).report["metrics"] for n in (1, 2, 4)}
    best = max(alone, key=lambda depth: alone[depth]["auc"])
    assert (report["sweep"]["metric"], report["sweep"]["best"]) == ("auc", best) != ("auc", 1)
    assert (report["metrics"], report["model"]["params"]) == (alone[best], {"max_depth": best})
    asked = fecli(f"{line} --sweep max_depth={values} --metric brier", frame).report["sweep"]
    assert asked["best_error"] == min(each["brier"] for each in alone.values())


@pytest.mark.parametrize("values", ["50,90", "90,50"])
def test_a_full_tie_does_not_go_by_the_order(fecli, values):
    line = f"evaluate -t y --model tree --sweep max_depth={values} --report report.json"
    assert fecli(line, rows(60)).report["sweep"]["best"] == 50


def test_a_sweep_goes_to_the_model_that_has_the_parameter(fecli):
    line = "evaluate -t y --model lda --model tree --sweep max_depth=1,2 --bias-variance"
    report = fecli(f"{line} --report report.json", rows(200)).report
    assert (report["sweep"]["model"], report["model"]["name"]) == ("tree", "lda")
    assert report["metrics"] == report["comparison"]["models"]["lda"]["metrics"]


def test_a_metric_that_cannot_choose_is_refused(fecli):
    line = "evaluate -t y --model ridge --model lda --metric"
    assert "does not rank" in fecli(f"{line} rmse", rows(60), code=2).err
    assert "ridge has no log_loss" in fecli(f"{line} log_loss", rows(60), code=1).err


@pytest.mark.parametrize("model", ["logistic", "forest, param: {n_estimators: 10}"])
def test_a_relation_that_flips_in_the_test_rows_is_not_good(fecli, model):
    frame = rows(400).assign(t=np.arange(400))
    frame.loc[320:, "y"] = 1 - frame["y"]
    sections = f"time: t, split: {{method: time, test_size: 0.2}}, evaluate: {{model: {model}}}"
    report = run(fecli, frame, sections)
    assert report["diagnosis"]["test"] == report["metrics"]["auc"] < 0.3
    assert report["diagnosis"]["verdict"] == "overfit"
    assert "good" not in " ".join(headline.remarks(report))
    guess = [frame["y"][:320].mean()] * 80
    loss = metrics.log_loss(frame["y"][320:], guess)
    assert report["baseline_metrics"]["log_loss"] == pytest.approx(loss)


def test_the_summary_says_which_rows_and_which_model(fecli):
    report = run(fecli, rows(200), "split: {method: holdout}, evaluate: {model: [tree, lda]}")
    own, compared, *_ = digest.results(report)
    counts = [row for row in own.rows if row[0] in ("tp", "fp", "tn", "fn")]
    totals = {
        title: sum(row[at] or 0 for row in counts) for at, title in enumerate(own.names) if at
    }
    assert {title for title, total in totals.items() if total} == {"test", "baseline"}
    assert totals["test"] == totals["baseline"] == report["rows"]
    assert compared.names == ["metric", "tree", "lda"]
    assert "lda has the best auc" in " ".join(headline.remarks(report))


def test_a_forest_is_not_blamed_for_fitting_its_own_rows(fecli):
    line = "evaluate -t y --model forest --param n_estimators=25 --folds 3 --report report.json"
    found = fecli(line, rows(300)).report["diagnosis"]
    assert found["train"] > 0.99 > 0.87 > found["test"] and found["verdict"] == "good"
    noise = rows(300).assign(y=np.random.default_rng(2).integers(0, 2, 300))
    assert fecli(line, noise).report["diagnosis"]["verdict"] == "overfit"
