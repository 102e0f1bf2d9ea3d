import numpy as np
import pytest

EVALUATE = "evaluate -t y --task regression --report report.json"


@pytest.mark.parametrize("unit", [1e308, 1e-200])
def test_numbers_at_the_ends_of_the_range(fecli, unit):
    table = {"y": np.tile([unit, -unit], 10), "p": np.tile([unit / 2, -unit / 2], 10)}
    result = fecli(f"{EVALUATE} --prediction p --intervals 10", table)
    metrics = result.report["metrics"]
    assert [metrics["mae"] / unit, metrics["rmse"] / unit] == pytest.approx([0.5, 0.5])
    assert [metrics["r2"], metrics["smape"]] == pytest.approx([0.75, 2 / 3])
    assert not result.err
    fecli("report report.json -o page.html")


def test_errors_beyond_the_range_are_undefined(fecli):
    report = fecli(f"{EVALUATE} --prediction p", "y,p\n1e308,-1e308\n-1e308,1e308\n1,2\n").report
    assert report["metrics"]["mae"] is None
    assert "too large" in report["undefined"]["mae"]
    fecli("report report.json -o page.html")


def test_a_model_and_weights_refuse_what_they_cannot_sum(fecli):
    table = {"y": np.tile([1e308, -1e308], 10), "x": range(20), "w": 1e308}
    assert "'y' reaches 1e+308" in fecli(f"{EVALUATE} --model ridge", table, code=1).err
    assert "--weight" in fecli(f"{EVALUATE} --prediction x --weight w", table, code=1).err
