from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score


def normal(rows, width):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, width))).add_prefix("x")


def mixed(rows=2000):
    random = np.random.default_rng(1)
    frame = normal(rows, 4).assign(kind=random.choice(list("pqr"), rows, p=[0.6, 0.3, 0.1]))
    return frame.mask(random.random(frame.shape) < 0.1)


@pytest.mark.parametrize(("rows", "width"), [(30, 3), (200, 2), (3000, 1), (3000, 5), (1500, 40)])
def test_it_flags_a_far_row_and_few_normal_ones(fecli, rows, width):
    frame = normal(rows, width)
    frame.loc[0, "x0"] = 12
    flags = fecli("outliers -m ensemble", frame).frame.outlier
    assert flags[0] == 1
    assert flags[1:].mean() < 0.01


def test_a_row_scores_the_same_alone(fecli):
    frame = mixed()
    whole = fecli("outliers -m ensemble --explain 2 --save r.json", frame).rows
    for row in range(12):
        assert fecli("apply --recipe r.json", frame[row : row + 1]).rows[1] == whole[row + 1]
    assert Path("r.json").stat().st_size < 40_000


def test_a_new_category_is_odd_and_a_missing_value_is_not(fecli):
    frame = mixed()
    assert fecli("outliers -m ensemble --save r.json", frame).frame.outlier.mean() < 0.01
    new = pd.DataFrame({f"x{at}": [0.5, 0.5, None, None] for at in range(4)})
    new["kind"] = ["new", None, "p", None]
    found = fecli("apply --recipe r.json --explain 1", new.assign(note="n")).frame
    assert found.outlier.tolist() == [1, 0, 0, 0]
    assert found.reason_1[0] == "kind"
    assert found.outlier_score.isna().tolist() == [False, False, False, True]


def test_a_huge_error_hides_no_other(fecli):
    frame = normal(500, 3)
    frame.loc[:2, "x0"] = [1e12, 1e9, 8]
    assert fecli("outliers -m ensemble", frame).frame.outlier[:3].all()


def test_it_ranks_known_anomalies(fecli, data):
    paths = (data / "anomaly").glob("*.csv.gz")
    found = [fecli(f"outliers {path} -m ensemble --exclude y").frame for path in paths]
    assert np.mean([roc_auc_score(each.y, each.outlier_score) for each in found]) >= 0.81
