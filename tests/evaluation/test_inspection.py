from pathlib import Path

import numpy as np
import pandas as pd
import pytest

EVALUATE = "evaluate -t y --report report.json --model"


def linear(rows=1500):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 3)), columns=["a", "b", "noise"])
    frame["kind"] = random.choice(["p", "q"], rows)
    frame["y"] = 3 * frame.a + frame.b + 4 * (frame.kind == "q") + random.normal(size=rows)
    return frame


@pytest.mark.parametrize("step", ["scale", "reduce: {method: pca, components: 4}"])
def test_importances_and_effects_are_those_of_the_true_model(fecli, write, step):
    write("p.yaml", f"steps:\n  - encode: {{method: onehot}}\n  - {step}\n")
    report = fecli(f"{EVALUATE} ridge --config p.yaml", linear()).report
    # Shuffling a term adds twice its variance to the squared error, which was 1.
    variances = {"a": 9, "kind": 4, "b": 1, "noise": 0}
    expected = {name: (1 + 2 * each) ** 0.5 - 1 for name, each in variances.items()}
    assert list(report["model"]["importances"]) == list(expected)
    assert report["model"]["importances"] == pytest.approx(expected, rel=0.12, abs=0.02)
    a, kind = (report["effects"][name] for name in ("a", "kind"))
    assert np.polyfit(a["values"], a["means"]["prediction"], 1)[0] == pytest.approx(3, abs=0.1)
    means = dict(zip(kind["values"], kind["means"]["prediction"], strict=True))
    assert means["q"] - means["p"] == pytest.approx(4, abs=0.2)


@pytest.mark.parametrize("model", ["knn", "tree", "ridge --sweep alpha=1,2,3,4"])
def test_what_is_only_memorised_has_no_importance(fecli, model):
    frame = linear(800)
    report = fecli(f"{EVALUATE} {model}", frame.assign(y=(frame.a > 0) ^ (frame.index % 9 == 0)))
    importances = report.report["model"]["importances"]
    assert importances["a"] > 0.15 > 3 * importances["noise"]


def test_a_wide_table_measures_its_promising_columns(fecli):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 400))).add_prefix("x")
    frame["y"] = frame.x399 * 5 + frame.x1
    importances = fecli(f"{EVALUATE} ridge --folds 2", frame).report["model"]["importances"]
    assert next(iter(importances)) == "x399"
    assert len(importances) < 400


def test_the_worst_mistakes_are_those_of_the_predictions(fecli):
    frame = linear(300).rename(columns={"kind": "<b>kind"})
    frame["y"] = (frame.y > 2).astype(int)
    mistakes = fecli(f"{EVALUATE} logistic --predictions p.csv", frame).report["mistakes"]
    found = pd.read_csv("p.csv")
    worst = (found.score_1 - found.y).abs().nlargest(10)
    assert [each["row"] - 1 for each in mistakes] == list(worst.index)
    for each in mistakes:
        assert each["truth"] != each["prediction"]
        effects = dict(reason.values() for reason in each["reasons"])
        assert (effects["<b>kind"] > 0) == (frame["<b>kind"][each["row"] - 1] == "q")
    fecli("report report.json -o page.html")
    page = Path("page.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;kind (+" in page
    assert 'data-chart="effects"' in page


def test_run_inspects_its_test_rows(fecli, write):
    write("in.csv", linear(400))
    write("p.yaml", "target: y\nsplit: {test_size: 0.25}\nevaluate: {model: ridge}\n")
    report = fecli("run p.yaml in.csv --into out --report report.json").report
    found = pd.read_csv("out/predictions.csv")
    assert report["model"]["importance_rows"] == 100
    worst = found.y[(found.y - found.prediction).abs().idxmax()]
    assert linear(400).y[report["mistakes"][0]["row"] - 1] == pytest.approx(worst)
