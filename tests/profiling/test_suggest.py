from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import get_scorer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

ODD_NAMES = [
    "<b>$x_{$[/red]",
    "a: b, #c",
    "NO",
    "null",
    "x*",
    "@text",
    "身体质量",
    "q\"'\\\n.",
    "010",
]


def suggest_and_run(fecli, arguments, pipeline="pipeline.yaml"):
    fecli(["suggest", *arguments, "-o", pipeline])
    result = fecli(["run", pipeline, "-o", "out.csv", "--report", "report.json"])
    return yaml.safe_load(Path(pipeline).read_text(encoding="utf-8")), result.report


def test_the_pipeline_follows_the_findings_and_says_why(fecli, samples):
    flows = pd.read_csv("flows.csv", dtype=str, keep_default_na=False)
    flows.loc[3, "packets"] = "unknown"
    flows.assign(verdict=flows.attack + "!", site="a").to_csv("flows.csv", index=False)
    pipeline, report = suggest_and_run(fecli, ["flows.csv", "-t", "attack"])
    assert pipeline["exclude"] == ["flow_id", "verdict", "site"]
    assert pipeline["na"] == ["packets=unknown", "ttl=-1"]
    assert {"time_hour", "ttl_missing", "packets"} <= set(report["model"]["features"])
    assert 0.8 < report["metrics"]["auc"] < 0.99
    lines = [line.strip() for line in Path("pipeline.yaml").read_text().splitlines()]
    assert all(lines[at - 1][0] == "#" for at, line in enumerate(lines) if line.startswith("- "))


def test_reading_options_and_the_path_are_carried(fecli, samples):
    Path("in").mkdir()
    Path("far/away").mkdir(parents=True)
    houses = pd.read_csv("houses.csv", dtype=str).assign(town=lambda frame: frame.town + "é")
    houses.to_csv("in/h.csv", sep="\t", header=False, index=False, encoding="cp1252")
    flags = ["--sep", "tab", "--no-header", "--encoding", "cp1252", "--exclude", "column_1"]
    pipeline, report = suggest_and_run(
        fecli, ["in/h.csv", "-t", "column_12", *flags], "far/away/p.yaml"
    )
    assert pipeline["input"] == "../../in/h.csv"
    assert report["input"]["rows"] == 600
    assert report["metrics"]["r2"] > 0.8


def test_odd_names_are_quoted(fecli, write):
    rng = np.random.default_rng(0)
    table = {name: [None, *rng.normal(size=99)] for name in ODD_NAMES}
    write("a b.csv", table | {"y: n": rng.integers(0, 2, 100)})
    pipeline, report = suggest_and_run(fecli, ["a b.csv", "--header", "-t", "y: n"])
    assert pipeline["steps"][0]["impute"]["columns"] == ODD_NAMES
    assert list(report["steps"][0]["columns"]) == ODD_NAMES


def test_likely_leaks_stay_if_there_is_nothing_else(fecli, write):
    write("t.csv", {"x": range(200), "y": ["low"] * 100 + ["high"] * 100})
    pipeline, report = suggest_and_run(fecli, ["t.csv", "-t", "y"])
    assert "exclude" not in pipeline
    assert report["metrics"]["auc"] == 1


def test_without_a_target_there_is_no_model(fecli, samples):
    pipeline, report = suggest_and_run(fecli, ["clusters.csv"])
    assert not {"split", "evaluate"} & pipeline.keys()
    assert report["steps"][-1]["added"] == ["kind_database", "kind_desktop", "kind_server"]


def test_a_time_column_splits_by_time(fecli, samples):
    pipeline, _ = suggest_and_run(fecli, ["flows.csv", "-t", "attack", "--time", "time"])
    assert pipeline["split"] == {"method": "time"}


def test_the_input_is_never_overwritten(fecli, samples):
    before = Path("flows.csv").read_bytes()
    fecli("suggest flows.csv -t attack -o flows.csv", code=2)
    assert Path("flows.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("file", "target", "unused", "metric", "noise"),
    [
        ("titanic.csv", "Survived", ["PassengerId", "Name", "Ticket", "Cabin"], "auc", 0.02),
        ("penguins.csv", "species", [], "accuracy", 0.02),
        ("ames_train.csv", "SalePrice", ["Id"], "r2", 0.02),
        ("winequality-red.csv", "quality", [], "accuracy", 0.03),
        ("california_housing.csv", "median_house_value", [], "r2", 0.01),
    ],
)
def test_scores_as_well_as_scikit_learn(fecli, data, file, target, unused, metric, noise):
    path = data / "real" / file
    _, report = suggest_and_run(fecli, [path, "-t", target])
    is_test = pd.read_csv("out.csv")["split"] == "test"
    x = pd.read_csv(path, sep=report["input"]["read_as"]["sep"]).drop(columns=unused)
    y = x.pop(target)
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    peer = make_pipeline(
        make_column_transformer(
            (numbers, make_column_selector(dtype_include="number")),
            remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        ),
        Ridge() if metric == "r2" else LogisticRegression(max_iter=1000),
    ).fit(x[~is_test], y[~is_test])
    theirs = get_scorer(metric.replace("auc", "roc_auc"))(peer, x[is_test], y[is_test])
    assert report["metrics"][metric] > theirs - noise


def suggested(fecli, write, table):
    write("t.csv", table)
    return yaml.safe_load(fecli("suggest t.csv -t y").out)


def noise(rows):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.normal(size=rows), "b": random.normal(size=rows)})
    return frame.assign(kind=random.choice(list("pqr"), rows), y=random.normal(size=rows))


@pytest.mark.parametrize(
    ("rows", "model"), [(200, "ridge"), (900, ["ridge", "boosting"]), (3000, "boosting")]
)
def test_the_model_goes_by_the_rows_and_boosting_needs_no_steps(fecli, write, rows, model):
    pipeline = suggested(fecli, write, noise(rows))
    assert pipeline["evaluate"]["model"] == model
    assert ("steps" in pipeline) == (model != "boosting")


def test_prices_are_learned_as_logarithms_and_predicted_as_prices(fecli, write):
    frame = noise(300)
    frame["y"] = 1000 * np.exp(0.5 * (frame.a + frame.b) + 0.05 * frame.y)
    write("t.csv", frame)
    fecli("suggest t.csv -t y -o p.yaml")
    fecli("run p.yaml --into out")
    found = fecli("apply --recipe out/recipe.json --predict", frame).frame
    np.testing.assert_allclose(found.prediction, frame.y, rtol=0.25)


def test_a_dated_series_splits_by_time_and_dates_of_birth_do_not(fecli, write):
    frame = noise(300).assign(day=pd.date_range("2024-01-01", periods=300).strftime("%F"))
    write("t.csv", frame)
    pipeline, _ = suggest_and_run(fecli, ["t.csv", "-t", "y"])
    assert (pipeline["time"], pipeline["split"]) == ("day", {"method": "time"})
    assert (pd.read_csv("out.csv").split[-60:] == "test").all()
    assert "time" not in suggested(fecli, write, frame.sample(frac=1, random_state=0))
    assert "time" not in suggested(fecli, write, frame.assign(y=[0] * 200 + [1] * 100))


@pytest.mark.parametrize(("cut", "balance"), [(0, None), (1.7, True)])
def test_a_rare_class_is_balanced(fecli, write, cut, balance):
    frame = noise(400).assign(y=lambda frame: frame.y > cut)
    assert suggested(fecli, write, frame)["evaluate"].get("balance") == balance


def test_zeros_far_from_the_rest_are_a_finding_and_a_count_has_none(fecli, write):
    random, frame = np.random.default_rng(1), noise(400)
    frame["pressure"] = random.normal(72, 12, 400).round() * (frame.index % 20 > 0)
    frame["visits"] = random.poisson(4, 400)
    frame["paid"] = random.lognormal(5, 1, 400) * (frame.index % 5 > 0)
    assert "na" not in suggested(fecli, write, frame)
    text = fecli("suggest t.csv -t y").out
    assert text.count("# Impossible zeros?") == 1
    assert "'pressure' is 0 in 20 of the rows" in text
    columns = fecli("profile t.csv --report report.json").report["columns"]
    assert columns["pressure"]["findings"][0].startswith("impossible zeros: 0 (20 of the rows)")


def test_one_class_gets_steps_and_no_model(fecli, write):
    write("t.csv", noise(100).assign(y="benign"))
    pipeline, _ = suggest_and_run(fecli, ["t.csv", "-t", "y"])
    assert not {"split", "evaluate"} & pipeline.keys()


def test_a_positive_class_that_was_guessed_is_named(fecli, write):
    write("t.csv", noise(100).assign(y=["benign"] * 30 + ["scan"] * 70))
    assert "which raises alerts, is 'benign'" in fecli("suggest t.csv -t y").out
    assert "raises alerts" not in fecli("suggest t.csv -t y --positive scan").out
    fecli("auto t.csv -t y --effort quick --into found")
    assert "which raises alerts, is 'benign'" in Path("found/pipeline.yaml").read_text()
