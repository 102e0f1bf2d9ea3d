import numpy as np
import pytest


@pytest.mark.parametrize("unit", [1, 1000])
def test_unix_time_is_no_feature_unless_asked_for(fecli, unit):
    x = np.random.default_rng(0).normal(size=200)
    ts = (1_400_000_000 + np.arange(200) ** 2) * unit
    table = {"ts": ts, "x": x, "bytes": ts[::-1], "y": (x > 0).astype(int)}
    step = fecli("scale -t y --report report.json", table).step
    assert (list(step["columns"]), step["skipped"]["ts"]) == (["x", "bytes"], "timestamp")
    assert "ts" in fecli("scale -t y --feature ts --report report.json", table).step["columns"]

    fecli("evaluate -t y --model logistic --save r.json", table)
    now, later = (
        fecli("apply --recipe r.json --predict", table | {"ts": times}).cells["score_1"]
        for times in (ts, ts + 200_000_000 * unit)
    )
    assert now == later
