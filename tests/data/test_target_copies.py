import numpy as np
import pandas as pd
import pytest


def noise(classes=2, rows=300):
    random = np.random.default_rng(0)
    return pd.DataFrame({"x": random.normal(size=rows), "y": random.integers(0, classes, rows)})


def evaluate(fecli, rows, flags=""):
    return fecli(f"evaluate -t y --model tree --report report.json {flags}", rows)


@pytest.mark.parametrize(
    "rows",
    [
        noise().assign(c=lambda f: f.y.map({0: "benign", 1: "attack"})),
        noise().assign(c=lambda f: f.y.map({0: None, 1: "refunded"})),
        noise(4).assign(c=lambda f: (f.y * 3 + 1) % 4 * 10),
        noise(1000).assign(c=lambda f: f.y),
    ],
    ids=["words", "missing", "renumbered", "numeric"],
)
def test_a_copy_of_the_target_is_left_out(fecli, rows):
    result = evaluate(fecli, rows)
    assert result.report["model"]["features"] == ["x"]
    assert result.report["metrics"] == evaluate(fecli, rows[["x", "y"]]).report["metrics"]
    assert "'c' is the target with its labels renamed" in result.err


def test_no_step_carries_a_copy_to_the_model(fecli, write):
    write(
        "p.yaml",
        "target: y\nsplit: {}\nsteps: [{encode: onehot}, {reduce: pca}]\nevaluate: {model: tree}",
    )
    result = fecli(
        "run p.yaml - --report report.json", noise(3).assign(c=lambda f: "c" + f.y.astype(str))
    )
    assert result.report["metrics"]["accuracy"] < 0.5
    assert "c" in result.cells


def test_labels_that_positive_joins_are_a_copy_too(fecli):
    result = evaluate(fecli, noise(4).assign(c=lambda f: f.y + 7), "--negative 0")
    assert result.report["model"]["features"] == ["x"]


@pytest.mark.parametrize(
    ("rows", "flags"),
    [
        (noise().assign(c=lambda f: f.y), "--feature c"),
        (noise().assign(c=lambda f: f.y ^ (f.index < 2)), ""),
        (noise().assign(c=lambda f: f.y + f.x / 10), ""),
        (noise(4).assign(c=lambda f: np.where(f.y == 2, "yes", "no")), ""),
        (noise(1000).assign(c=lambda f: f.y / 100 + f.x / 10), ""),
    ],
    ids=["named", "two wrong", "blurred", "one class", "numeric"],
)
def test_a_column_that_nearly_settles_the_target_is_a_suspect(fecli, write, rows, flags):
    write("p.yaml", "target: y\nsplit: {}\nsteps: [encode, scale]\nevaluate: {model: tree}")
    for line in ("evaluate -t y --model tree", "run p.yaml -"):
        result = fecli(f"{line} --report report.json {flags}", rows)
        diagnosis = result.report["diagnosis"]
        assert (diagnosis["verdict"], diagnosis["suspects"]) == ("suspect", ["c"])
        assert "column 'c' almost determines" in result.err


def test_a_strong_feature_is_no_suspect(fecli):
    rows = noise(3).assign(c=lambda f: f.y + np.random.default_rng(1).normal(0, 0.35, len(f)))
    assert "suspects" not in evaluate(fecli, rows).report["diagnosis"]


def test_a_column_that_tells_groups_apart_is_no_suspect(fecli):
    rows = noise(rows=40).loc[np.arange(2000) // 50]
    rows = rows.assign(g=rows.index, z=np.random.default_rng(1).normal(size=2000))
    assert "suspects" not in evaluate(fecli, rows, "--group g").report["diagnosis"]
