"""Models with all that follows their scores, and at the engines' limits."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from fecli.data import ColumnFormat
from fecli.export import refusals
from fecli.models.design import Design, RawInput
from fecli.pipeline.recipe import Recipe
from tests.engines import check_query, text_of

EXPORT = "export --recipe recipe.json --from t --dialect duckdb"


def rows(seed=0, count=150, classes=2):
    random = np.random.default_rng(seed)
    x, code = random.normal(size=count).round(2), random.integers(12, size=count)
    signal = x + code % 3 + random.normal(size=count) / 2
    return {
        "x": np.where(random.random(count) < 0.1, "", x.astype(str)),
        "c": [f"k{each + seed}" for each in code],
        "y": signal.argsort().argsort() * classes // count if classes else np.exp(signal).round(3),
    }


def learn(fecli, columns, model, steps=(), **options):
    Path("rows.csv").write_text(text_of(columns), newline="")
    evaluate = {"model": model, "folds": 2} | options
    document = {"input": "rows.csv", "target": "y", "steps": steps, "evaluate": evaluate}
    Path("p.yaml").write_text(json.dumps(document))
    fecli("run p.yaml --save recipe.json -o out.csv")
    return Recipe.load("recipe.json").model


@pytest.mark.parametrize(("model", "classes"), [("logistic", 2), ("tree", 3), ("tree", 2)])
def test_calibration_and_threshold(fecli, model, classes):
    tuned = {"threshold": "f1"} if classes == 2 else {}
    predictor = learn(fecli, rows(classes=classes), model, calibrate=True, **tuned)
    assert predictor.calibration
    assert (predictor.threshold is not None) == (classes == 2)
    check_query(fecli, text_of(rows(1, classes=classes)), "--predict")


@pytest.mark.parametrize(
    ("stage", "options"),
    [
        *(
            ("transform", {"method": m})
            for m in ("log", "sqrt", "boxcox", "yeojohnson", "quantile")
        ),
        *(("scale", {"method": m}) for m in ("minmax", "logmax", "arctan")),
        ("transform", {"method": "boxcox", "lambda": -0.1}),
    ],
)
def test_a_transformed_target_comes_back_in_its_own_units(fecli, stage, options):
    columns = rows(classes=0)
    columns["y"] = np.log(columns["y"]) / 20 + 0.4
    learn(fecli, columns, "ridge", [{stage: options | {"columns": ["y"]}}])
    check_query(fecli, text_of({"x": [-300, -3, 0, 1, 3, 300], "c": ["k1"] * 6}), "--predict")


def test_intervals(fecli):
    steps = [{"transform": {"method": "log", "columns": ["y"]}}]
    assert learn(fecli, rows(classes=0), "ridge", steps, coverage=0.9).intervals
    check_query(fecli, text_of(rows(1, classes=0)), "--predict")


def test_a_blend_of_trees_and_ramps(fecli):
    members = learn(fecli, rows(count=100, classes=0), "blend").fitted.members
    assert len({type(each) for each in members}) == 2
    check_query(fecli, text_of(rows(1, classes=0)), "--predict")


def test_more_trees_than_an_expression_may_be_deep(fecli):
    param = {"max_iter": 1100, "max_leaf_nodes": 2}
    assert learn(fecli, rows(classes=0), "boosting", param=param).fitted.nodes.count > 1000
    check_query(fecli, text_of(rows(1, 20, classes=0)), "--predict")


def test_a_very_deep_tree(fecli):
    columns = {"x": np.arange(300) + 0.5, "y": np.arange(300) % 2}
    assert len(learn(fecli, columns, "tree").fitted.nodes.levels()) > 100
    check_query(fecli, text_of(columns), "--predict")


def around(thresholds):
    """Doubles on both sides of where single precision rounds to each threshold."""
    single = np.float32(thresholds)
    middle = (single.astype(float) + np.nextafter(single, np.float32(np.inf))) / 2
    points = np.concatenate([thresholds, single, middle])
    return np.concatenate([points, np.nextafter(points, np.inf), np.nextafter(points, -np.inf)])


def test_a_forest_rounds_to_single_precision(fecli):
    columns = rows(classes=0)
    del columns["c"]
    nodes = learn(fecli, columns, "forest", param={"n_estimators": 3}).fitted.nodes
    check_query(fecli, text_of({"x": around(nodes.thresholds.expand()[:40])}), "--predict")


def test_a_forest_of_format_1_rounds_too(fecli, write):
    path = Path(__file__).parent.parent / "formats/1/run-forest-amounts.json.gz"
    write("recipe.json", json.loads(gzip.decompress(path.read_bytes()))["recipe"])
    recipe = Recipe.load("recipe.json")
    # The same trees, on columns that go to them as they are.
    names = [f"x{at}" for at in range(len(recipe.model.design.labels()))]
    model = replace(recipe.model, design=Design(list(map(RawInput, names))))
    formats = dict.fromkeys(names, ColumnFormat("number"))
    bare = replace(recipe, steps=[], names=names, columns=formats, model=model, baselines={})
    write("recipe.json", bare.encode())
    values = around(np.array([tree.thresholds[tree.root] for tree in model.fitted.trees]))
    check_query(fecli, text_of(dict.fromkeys(names, values)), "--predict")


def test_the_table_s_own_columns_come_back_whichever_they_are(fecli):
    learn(fecli, rows(), "logistic", [{"scale": {}}])
    columns = {"extra": ["a", "a", "", "b"], "c": ["k1", "k1", "", "K2"], "x": [1, 1, "", 2]}
    for flags in ("--predict", "--predict -c c --prefix new_"):
        check_query(fecli, text_of(columns), flags)
    check_query(fecli, text_of(columns), "--predict --features", "--names extra,c,x")
    check_query(fecli, text_of({"x": [1], "c": ["k3"]}), "", "--no-target")
    check_query(fecli, "x,c\n", "--predict")


def test_a_model_past_the_limit_is_refused(fecli, monkeypatch):
    learn(fecli, rows(), "forest", param={"n_estimators": 20})
    monkeypatch.setattr(refusals, "MOST_BRANCHES", 400)
    error = fecli(f"{EXPORT} --predict -o query.sql", code=1).err
    assert "the model cannot be exported" in error
    assert "max_depth" in error
    assert not Path("query.sql").exists()
