"""Features made from random labels must not predict them, even in a bootstrap sample."""

import json

import numpy as np
import pytest


@pytest.mark.parametrize(
    "step",
    [
        {"encode": {"method": "mean", "columns": ["user"]}},
        {"derive": {"method": "group", "columns": ["y"], "by": ["user"], "stats": ["mean"]}},
        {"derive": {"method": "window", "columns": ["y"], "lags": [1]}},
    ],
    ids=["mean", "group", "window"],
)
def test_copies_of_a_row_do_not_hand_it_its_label(fecli, write, step):
    labels = np.random.default_rng(0).integers(0, 2, 1500)
    write("pipeline.yaml", json.dumps({"steps": [step]}))
    line = "evaluate --config pipeline.yaml -t y --model logistic -m bootstrap --rounds 3"
    table = {"user": [f"u{row}" for row in range(1500)], "y": labels}
    report = fecli(f"{line} --report report.json", table).report
    assert report["train_metrics"]["auc"] == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("command", ["run", "evaluate --config"])
def test_a_window_over_the_target_warns_only_if_shuffled_folds_are_asked_for(fecli, write, command):
    step = {"derive": {"method": "window", "columns": ["y"], "lags": [1]}}
    plan = {"target": "y", "steps": [step], "evaluate": {"model": "logistic"}}
    write("pipeline.yaml", json.dumps(plan))
    table = {"t": range(200), "y": np.random.default_rng(0).integers(0, 2, 200)}
    assert "rows are shuffled" not in fecli(f"{command} pipeline.yaml", table).err
    plan["evaluate"]["method"] = "kfold"
    write("pipeline.yaml", json.dumps(plan))
    assert "rows are shuffled" in fecli(f"{command} pipeline.yaml", table).err
