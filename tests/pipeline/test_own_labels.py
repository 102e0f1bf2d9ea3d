"""No feature of a model comes from the row's own target."""

import numpy as np
import pytest

RANDOM = np.random.default_rng(0)
TABLE = {"x": RANDOM.normal(size=80), "y": RANDOM.choice(["normal", "dos"], 80)}
LENGTH = "{derive: {method: text, columns: [y], parts: [length]}}"
DROP = "{select: {method: drop, columns: [y_length]}}"


def evaluate(fecli, write, steps, **expected):
    write("p.yaml", f"{{target: y, steps: [{steps}]}}")
    return fecli(
        "evaluate --config p.yaml --model logistic --report report.json", TABLE, **expected
    )


@pytest.mark.parametrize(
    ("steps", "feature"),
    [
        (LENGTH, "y_length"),
        (f"{LENGTH}, scale", "y_length"),
        (f"{LENGTH}, {{derive: {{method: formula, set: {{z: y_length + x}}}}}}, {DROP}", "z"),
    ],
)
def test_a_model_refuses_a_feature_made_from_the_target(fecli, write, steps, feature):
    assert f"'{feature}' is made from the target 'y'" in evaluate(fecli, write, steps, code=2).err


def test_earlier_values_of_such_a_column_are_allowed(fecli, write):
    lag = "{derive: {method: window, columns: [y_length], lags: [1]}}"
    report = evaluate(fecli, write, f"{LENGTH}, {lag}, {DROP}").report
    assert report["model"]["features"] == ["x", "y_length_lag_1"]


def test_without_a_model_the_target_can_be_measured(fecli):
    result = fecli("derive -m text -t y -c y --parts length", TABLE)
    assert list(result.numbers("y_length")) == list(map(len, TABLE["y"]))
