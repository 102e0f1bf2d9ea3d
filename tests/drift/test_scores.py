import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace

from fecli.pipeline.recipe import Recipe

APPLY = "apply --recipe m.json --predict --report report.json"


def rows(seed, shift=0.0, classes=2):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(shift, 1, (600, 3)), columns=list("abc"))
    y = frame.a + frame.b + random.normal(size=600)
    return frame.assign(y=np.digitize(y, [1, -1][: classes - 1][::-1]) if classes else y)


@pytest.mark.parametrize(
    ("model", "classes"),
    [
        ("forest --param n_estimators=20", 2),
        ("tree --param max_depth=2", 2),
        ("ridge", 0),
        ("logistic", 3),
    ],
)
def test_the_score_drifts_only_when_the_rows_do(fecli, model, classes):
    fecli(f"evaluate -t y --model {model} --save m.json", rows(0, 0, classes))
    psi = [
        fecli(APPLY, rows(seed, shift)).report["drift"]["prediction"]["psi"]
        for seed, shift in [(0, 0), (1, 0), (2, 1)]
    ]
    assert max(psi[:2]) < 0.1
    assert psi[2] > 0.25


def test_checks_on_alerts_and_on_every_drifted_column(fecli, write):
    fecli("evaluate -t y --model logistic --save m.json", rows(0))
    checks = "--warn 'psi<=0.25' --warn 'alert_rate<=5%' --warn 'psi[prediction]<0.1'"
    result = fecli(f"{APPLY} --threshold 0.7 {checks}", rows(1, 1), code=None)
    assert result.report["alert_rate"] == result.frame.prediction.mean()
    [every, alerts, score] = [w for w in result.report["warnings"] if w.startswith("the check")]
    assert all(f"'{name}'" in every for name in ["a", "b", "c", "prediction"])
    assert "alert_rate is" in alerts
    assert "'prediction'" in score

    write("one.csv", rows(1, 1)[:100])
    write("two.csv", rows(1, 1)[100:])
    both = fecli(f"{APPLY} --threshold 0.7 one.csv two.csv --into out").report
    assert both["alert_rate"] == result.frame.prediction.mean()
    assert both["drift"]["prediction"]["psi"] > 0.25


def test_alerts_of_a_recipe_that_has_no_threshold_or_baseline(fecli, write):
    fecli("evaluate -t y --model logistic --save m.json", rows(0))
    recipe = Recipe.load("m.json")
    older = replace(recipe, model=replace(recipe.model, threshold=None), score_baselines=[])
    write("m.json", older.encode())
    result = fecli(APPLY, rows(1))
    assert result.report["alerts"] == result.frame.prediction.sum()
    assert "prediction" not in result.report["drift"]
