"""`auto --exportable` keeps to what can be exported."""

import gzip
from pathlib import Path

import numpy as np
import pytest

from fecli.pipeline.recipe import Recipe
from tests.engines import check_query, text_of


@pytest.fixture(autouse=True)
def hasty(monkeypatch):
    """The engines take longest to plan many trees."""
    monkeypatch.setattr("fecli.commands.auto.modelling._EXPORTED_FORKS", 1500)
    monkeypatch.setattr("fecli.charts.page._inline_svg", lambda panel: "")


def run_auto(fecli, arguments):
    fecli(f"auto {arguments} --effort quick --into out")
    Path("out/recipe.json").replace("recipe.json")
    return Recipe.load("recipe.json")


def test_it_passes_over_features_that_sql_lacks(fecli, write):
    random = np.random.default_rng(0)
    y = random.integers(2, size=300)
    words = [["the", "quiet", "house", "near", "park"], ["buy", "cheap", "pills", "now", "free"]]
    notes = [" ".join(random.choice(words[c], 6)) for c in y]
    y ^= random.random(300) < 0.15
    write("rows.csv", table := text_of({"note": notes, "x": random.normal(size=300), "y": y}))
    run_auto(fecli, "rows.csv -t y")
    fecli("export --recipe recipe.json --from t --dialect duckdb --predict", code=1)
    model = run_auto(fecli, "rows.csv -t y --exportable").model.fitted
    members = getattr(model, "members", [model])
    assert sum(len(each.nodes.forks) for each in members if hasattr(each, "nodes")) <= 1500
    check_query(fecli, table, "--predict")


def test_a_table_of_the_suite(fecli, data):
    run_auto(fecli, f"{data}/suite/concrete/train.csv.gz -t strength --exportable")
    rows = gzip.decompress((data / "suite/concrete/test.csv.gz").read_bytes()).decode()
    check_query(fecli, rows, "--predict")
