"""Metrics by segment, and one model's against another's."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, mean_absolute_error, roc_auc_score

REPORT = "--report report.json"


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    site, x = random.choice(["east", "west", "=1+1", ""], 400), random.normal(size=400).round(4)
    y = (np.where(site == "west", 0, 3) * x + random.logistic(size=400) > 0) * 1
    return pd.DataFrame({"site": site, "x": x, "noise": random.normal(size=400).round(4), "y": y})


def test_segments_of_a_column_of_scores(fecli, frame):
    frame.loc[frame.site == "east", "x"] = frame.x.abs() / 10  # alone they look like probabilities
    result = fecli(f"evaluate -t y --score x --by SITE {REPORT}", frame)
    segments = result.report["segments"]
    assert list(segments) == ["=1+1", "east", "west", "(missing)"]
    for site, rows in frame.groupby("site"):
        own = segments[site or "(missing)"]
        assert own["rows"] == len(rows)
        assert own["metrics"]["auc"] == pytest.approx(roc_auc_score(rows.y, rows.x))
        assert own["metrics"]["accuracy"] == pytest.approx(accuracy_score(rows.y, rows.x >= 0))
    assert "x site=west" in result.cells["model"]
    fecli("report report.json --chart segments -o c.svg")
    assert "(missing)" in Path("c.svg").read_text()
    fecli("evaluate -t y --score x --by site --require auc[west]>0.7", frame, code=3)


def test_many_numbers_become_ranges_and_rare_values_share_a_segment(fecli, frame):
    line = f"evaluate -t x --prediction noise {REPORT} --by"
    segments = fecli(f"{line} x", frame).report["segments"]
    assert len(segments) == 10
    for name, own in segments.items():
        rows = frame[frame.x.between(*map(float, name.split(" to ")))]
        assert own["metrics"]["mae"] == pytest.approx(mean_absolute_error(rows.x, rows.noise))
    frame["host"] = [f"h{at}" for at in range(400)]
    assert fecli(f"{line} host", frame).report["segments"]["(200 others)"]["rows"] == 200


def test_segments_of_a_model_are_of_its_held_out_rows(fecli, write, frame):
    write("in.csv", frame)
    line = f"evaluate in.csv -t y --model logistic --by site --predictions p.csv {REPORT}"
    west = fecli(line).report["segments"]["west"]
    rows = pd.read_csv("p.csv").query("site == 'west'")
    assert west["metrics"]["auc"] == pytest.approx(roc_auc_score(rows.y, rows.score_1))
    write("p.yaml", "target: y\nsplit:\nsteps: [encode]\nevaluate: {model: logistic, by: site}")
    report = fecli(f"run p.yaml in.csv -o out.csv {REPORT}").report
    assert sum(each["rows"] for each in report["segments"].values()) == report["rows"] < 400
    write("test.csv", frame.rename(columns=str.upper))
    report = fecli(f"run p.yaml in.csv --test test.csv -o out.csv {REPORT}").report
    assert report["segments"]["west"]["rows"] == (frame.site == "west").sum()
    assert "site" in fecli("evaluate in.csv -t y --model logistic --by sit", code=2).err


def test_a_worse_challenger_is_refused(fecli, frame):
    for name, column in (("old", "x"), ("new", "noise")):
        fecli(f"evaluate -t y --model logistic -c {column} --save {name}.json", frame)
    old = fecli("apply --recipe old.json --predict --prefix old_", frame)
    both = fecli("apply --recipe new.json --predict", old.out).frame
    assert list(both)[4:8] == ["old_prediction", "old_score_0", "old_score_1", "prediction"]
    new_auc, old_auc = (roc_auc_score(both.y, both[n]) for n in ("score_1", "old_score_1"))
    line = "evaluate -t y --score score_1 --score old_score_1 --require"
    assert f"{new_auc - old_auc:.6g}" in fecli(f"{line} auc_difference>=0", both, code=3).err
    assert f"{old_auc:.6g}" in fecli(f"{line} auc[old_score_1]>1", both, code=3).err
    fecli(f"{line} p_value<0.001 --require auc[score_1]<0.6 --require auc<0.6", both)
    fecli("evaluate -t y --score score_1 --require auc[score_1]<0.6", both)
    fecli("evaluate -t y --score score_1 --require auc_difference>=0", both, code=3)
    fecli("apply --recipe old.json --prefix old_", frame, code=2)
