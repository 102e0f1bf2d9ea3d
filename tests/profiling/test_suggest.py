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
