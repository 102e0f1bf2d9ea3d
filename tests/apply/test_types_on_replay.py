"""Booleans, labels and transformed targets between learning and replay."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fecli as api

RANDOM = np.random.default_rng(0)
FLAG = RANDOM.random(80) < 0.3
X = RANDOM.normal(size=80).round(3)
Y = np.where(RANDOM.random(80) < 0.9, FLAG, ~FLAG)
SPELLINGS = [FLAG * 1, FLAG, np.where(FLAG, "TRUE", "FALSE"), np.where(FLAG, "t", "f")]


@pytest.mark.parametrize("learned", range(len(SPELLINGS)))
def test_a_boolean_takes_every_spelling(fecli, learned):
    fecli("evaluate -t y --model logistic --save r.json", {"f": SPELLINGS[learned], "y": Y})
    line = "apply --recipe r.json --predict"
    wanted = fecli(line, {"f": SPELLINGS[learned]}).frame.iloc[:, -1]
    assert wanted.nunique() == 2
    for values in SPELLINGS:
        frame = pd.DataFrame({"f": values})
        frame.to_parquet("new.parquet")
        from_csv = fecli(line, frame)
        assert from_csv.cells["f"] == list(map(str, values))
        results = from_csv.frame, fecli(f"{line} new.parquet").frame
        for result in (*results, api.load("r.json").predict(frame)):
            assert result.iloc[:, -1].tolist() == pytest.approx(wanted.tolist())


def test_a_share_is_no_boolean(fecli):
    fecli("scale --save r.json", {"p": [0, 1, *RANDOM.random(50)]})
    assert "TRUE" in fecli("apply --recipe r.json", {"p": ["TRUE"]}, code=1).err


@pytest.mark.parametrize(
    "labels",
    [
        pd.Series(np.where(Y, "1", "2")),
        pd.Series(Y),
        pd.Series(Y, dtype="boolean"),
        pd.Series(Y + 1, dtype="int8"),
        pd.Series(Y * 1.0),
        pd.Series(pd.Categorical(np.where(Y, "1", "2"))),
        pd.Series(pd.Categorical(Y + 3)),
    ],
    ids=lambda labels: str(labels.dtype),
)
def test_predictions_have_the_type_of_the_target(fecli, labels):
    frame = pd.DataFrame({"f": FLAG, "y": labels})
    frame.to_parquet("in.parquet")
    fecli("evaluate in.parquet -t y --model logistic --save r.json")
    for rows in (frame, frame[:1]):
        predicted = api.load("r.json").predict(rows)["prediction"]
        assert predicted.dtype == labels.dtype
        assert (predicted == rows["y"]).mean() > 0.8


def test_a_saturated_power_of_the_target_still_predicts(fecli, write):
    """Release 0.1 could learn a power that is all but flat at the larger values."""
    write("p.yaml", "target: y\nsteps: [transform: {method: boxcox, columns: y, lambda: -1}]")
    fecli("evaluate --config p.yaml --model ridge --save r.json", {"x": X, "y": 1 / (5 - X)})
    body = json.loads(Path("r.json").read_text())
    rule = body["steps"][0]["learned"]["columns"]["y"]
    line = "apply --recipe r.json --predict"
    at_0, at_1 = 1 - rule["scale"] / fecli(line, {"x": [0, 1]}).numbers("prediction")
    edge = (1 - at_0) / (at_1 - at_0)
    result = fecli(line, {"x": [edge - 1e-10 / (at_1 - at_0), edge + 1]})
    assert result.numbers("prediction")[0] == pytest.approx(rule["scale"] * 1e10, rel=1e-3)
    assert result.cells["prediction"][1] == ""
    assert "predictions are missing" in result.err


@pytest.mark.parametrize(("lagged", "code"), [("duration", 2), ("packets", 0)])
def test_later_rows_may_not_reach_a_model_through_a_window(fecli, samples, write, lagged, code):
    lines = [
        "input: flows.csv\ntarget: attack\ntime: time\nevaluate: {model: ridge}\nsteps:",
        "  - impute: {method: interpolate, columns: duration}",
        "  - scale",
        f"  - derive: {{method: window, columns: {lagged}, lags: 1}}",
    ]
    write("p.yaml", "\n".join(lines))
    for command in ("run p.yaml", "evaluate --config p.yaml"):
        assert ("inflate the score" in fecli(command, code=code).err) == bool(code)
