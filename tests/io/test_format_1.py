"""Recipes that release 0.1 learned from typed columns. format_1.json has them and their results."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fecli import load

CODES = np.array([0, 1, 2, 1, 1, 0])
TABLE = pd.DataFrame(
    {
        "single": np.float32([0.1, 0.2, 1e10])[CODES],
        "span": pd.to_timedelta(CODES * 90, "min"),
        "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(CODES, "D"),
        "time": pd.Timestamp("2024-01-01", tz="Europe/Paris") + pd.to_timedelta(CODES, "h"),
        "month": pd.period_range("2024-01", periods=3, freq="M")[CODES],
        "range": pd.interval_range(0, 3)[CODES],
    }
)


@pytest.fixture
def stored(write):
    def case(name):
        found = json.loads(Path(__file__).with_name("format_1.json").read_text())[name]
        return write("recipe.json", json.dumps(found["recipe"])), found["result"]

    return case


def test_python_gives_the_learned_codes(stored):
    recipe, result = stored("python")
    assert load(recipe).transform(TABLE).to_csv(index=False) == result


def test_python_fills_in_the_column_s_own_type(stored):
    recipe, _ = stored("fills")
    gaps = TABLE[["span", "day"]].mask(pd.Series(CODES == 1), axis=0)
    pd.testing.assert_frame_equal(load(recipe).transform(gaps), TABLE[["span", "day"]])


def test_parquet_gives_the_learned_codes(fecli, stored):
    recipe, result = stored("parquet")
    TABLE.to_parquet("in.parquet")
    assert fecli(["apply", "in.parquet", "--recipe", recipe]).out == result
