import numpy as np
import pandas as pd
import pytest


def by_label(rows=200):
    return pd.DataFrame(
        {"x": np.random.default_rng(0).normal(size=rows), "y": np.arange(rows) * 2 // rows}
    )


def evaluate(fecli, arguments, rows=b""):
    return fecli(f"evaluate -t y --model tree --report report.json {arguments}", rows).report


@pytest.mark.parametrize("name", ["index", "No", "customer_no", "SK_ID_CURR", "编号"])
def test_a_counter_is_an_identifier_whatever_its_name(fecli, name):
    rows = by_label().assign(**{name: range(1000, 2000, 5)})
    report = evaluate(fecli, "", rows)
    assert report["model"]["skipped"][name] == "identifier"
    assert report["metrics"]["auc"] < 0.65
    assert list(fecli("scale -t y", rows).frame[name]) == list(rows[name])
    assert fecli(f"scale -c {name}", rows).frame[name].mean() == pytest.approx(0)


def test_a_counter_is_known_in_a_part_or_a_sample(fecli):
    rows = by_label(600).assign(No=range(600))
    fecli("split -t y --into parts", rows)
    assert evaluate(fecli, "parts/train.csv")["model"]["features"] == ["x"]
    assert list(fecli("scale -t y --fit-sample 60", rows).frame.No) == list(rows.No)


def test_other_rising_numbers_are_features(fecli):
    rows = by_label().assign(
        uneven=np.random.default_rng(0).integers(1, 9, 200).cumsum(), halves=np.arange(200) / 2
    )
    assert evaluate(fecli, "", rows)["model"]["features"] == ["x", "uneven", "halves"]
    few = by_label(50).assign(n=range(50))
    assert evaluate(fecli, "", few)["model"]["features"] == ["x", "n"]


def test_the_only_candidate_is_a_feature(fecli):
    assert evaluate(fecli, "", by_label().assign(x=range(200)))["model"]["features"] == ["x"]
    beside_text = by_label().assign(x=range(200), k=list("ab") * 100)
    assert list(fecli("scale -t y", beside_text).frame.x) == list(range(200))


@pytest.mark.parametrize("name", [None, "customer"])
def test_a_dataframe_index_in_parquet_is_an_identifier(fecli, name):
    rows = by_label().set_axis(pd.Index(np.arange(200) // 2, name=name))
    rows.sample(frac=1, random_state=0).to_parquet("t.parquet")
    assert evaluate(fecli, "t.parquet")["model"]["features"] == ["x"]
    fecli("scale t.parquet -t y -o scaled.parquet")
    assert evaluate(fecli, "scaled.parquet")["model"]["features"] == ["x"]
