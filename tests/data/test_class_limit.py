import numpy as np
import pytest


@pytest.mark.parametrize(
    "command",
    [
        "evaluate --model forest",
        "evaluate --model logistic",
        "encode -m mean",
        "select -m lasso",
        "select -m tree",
        "select -m rfe",
        "select -m forward",
    ],
)
def test_thousands_of_classes_are_refused_by_name(fecli, command):
    rows = np.arange(6000)
    table = {"x": rows % 7, "c": ["a", "b"] * 3000, "sku": [f"s{row // 2}" for row in rows]}
    error = fecli(f"{command} -t sku", table, code=1).err
    assert "'sku' has 3,000 classes" in error
    assert "500" in error


def test_predictions_of_thousands_of_classes_are_scored(fecli):
    labels = [f"s{row}" for row in range(3000)]
    result = fecli("evaluate -t y --prediction p --report report.json", {"y": labels, "p": labels})
    assert result.report["metrics"]["accuracy"] == 1
