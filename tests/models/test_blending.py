import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import minimize

from fecli.models.blending import Labels, blend_weights


def test_weights_are_the_best_to_a_twentieth():
    random = np.random.default_rng(0)
    y = random.normal(size=3000)
    scores = [(y + random.normal(0, size, 3000))[:, None] for size in (1, 0.7, 2)]
    best = minimize(
        lambda w: np.mean((np.hstack(scores) @ w - y) ** 2),
        [1, 0, 0],
        constraints={"type": "eq", "fun": lambda w: sum(w) - 1},
    )
    assert blend_weights(scores, Labels.of(y, 0, None)) == pytest.approx(best.x, abs=0.05)


@pytest.mark.parametrize("loss", ["squared_error", "poisson"])
def test_a_linear_truth_gets_a_linear_model_that_takes_missing_values(fecli, loss):
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(400, 5))).add_prefix("x")
    raw = rows.sum(axis=1) / 4 + 3
    truth = np.exp(raw) if loss == "poisson" else raw
    rows = rows.assign(y=truth + random.normal(0, 0.02, 400), gappy=np.tile([1, np.nan], 200))
    options = f"--param loss={loss} --param learning_rate=0.5 --method holdout"
    fecli(f"evaluate -t y --model blend {options} --save recipe.json --report report.json", rows)
    members = json.loads(Path("report.json").read_text())["model"]["blend"]
    [linear] = [each for each in members if each["model"] == "linear"]
    assert linear["weight"] >= 0.9
    predicted = fecli("apply --recipe recipe.json --predict", rows).numbers("prediction")
    assert predicted == pytest.approx(truth, rel=0.06)
