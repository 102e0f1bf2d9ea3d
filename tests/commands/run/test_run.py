import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

CONFIGS = Path(__file__).parents[3] / "configs"
HEAD = "input: flows.csv\ntarget: attack\nexclude: [flow_id, time]\n"
STEPS = """steps:
  - impute: {method: median}
  - outliers: {method: iqr, action: drop, columns: [bytes_in]}
  - encode: {method: mean, columns: [source]}
  - encode: {method: onehot}
  - scale: {method: zscore}
  - select: {method: mutual-info, top: 8}
"""


def text(path):
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def report(folder="out"):
    return json.loads(Path(folder, "report.json").read_text())


def test_run_equals_the_same_stages_piped(fecli, samples, write):
    write("p.yaml", HEAD + STEPS)
    piped = Path("flows.csv").read_text()
    for stage in (
        "impute -m median",
        "outliers -m iqr --action drop -c bytes_in",
        "encode -m mean -c source",
        "encode -m onehot",
        "scale -m zscore",
        "select -m mutual-info --top 8",
    ):
        piped = fecli(f"{stage} -t attack --exclude flow_id,time", piped).out
    assert fecli("run p.yaml").out == piped
    fecli("run p.yaml --into out -o both.csv")
    assert Path("out/data.csv").read_text() == Path("both.csv").read_text() == piped
    assert report()["steps"][1]["rows_in"] == 1200


def test_parts_are_those_of_split_and_test_rows_are_never_dropped(fecli, samples, write):
    write("p.yaml", HEAD + "split: {test_size: 0.25, valid_size: 100}\n" + STEPS)
    fecli("split flows.csv -t attack --test-size 0.25 --valid-size 100 --into raw")
    fecli("run p.yaml --into out -o all.csv")
    whole = text("all.csv")
    assert whole.flow_id.is_monotonic_increasing
    for name in ("train", "valid", "test"):
        part = whole[whole.split == name].drop(columns="split").reset_index(drop=True)
        pd.testing.assert_frame_equal(part, text(f"out/{name}.csv"))
    for name in ("valid", "test"):
        replayed = fecli(f"apply raw/{name}.csv --recipe out/recipe.json").out
        assert replayed == Path(f"out/{name}.csv").read_text()
    step = report()["steps"][1]
    assert step["rows_out"] < step["rows_in"] == 800
    assert step["test"]["rows_out"] == 300
    assert step["test"]["would_drop"] > 0


def test_test_rows_have_no_way_into_what_is_learned(fecli, samples, write):
    sections = "split: {key: flow_id}\nevaluate: {model: logistic, sweep: {C: [0.001, 1]}}\n"
    write("p.yaml", HEAD + STEPS + sections)
    fecli("run p.yaml --into out")
    rows = text("flows.csv")
    tested = rows.flow_id.isin(text("out/test.csv").flow_id)
    rows.loc[tested, ["attack", "packets", "service"]] = rows[tested].assign(
        attack=rows.attack[tested].to_numpy()[::-1], packets="999", service="new"
    )
    write("changed.csv", rows)
    fecli("run p.yaml changed.csv --into again")
    for name in ("recipe.json", "train.csv"):
        assert Path("out", name).read_bytes() == Path("again", name).read_bytes()
    assert report()["cross_validation"] == report("again")["cross_validation"]
    assert report()["metrics"] != report("again")["metrics"]
    assert report()["model"]["params"] == {"C": report()["cross_validation"]["sweep"]["best"]}


def test_metrics_are_those_of_scikit_learn_on_the_written_parts(fecli, samples, write):
    write("p.yaml", HEAD + STEPS + "split:\nevaluate: {model: logistic}\n")
    fecli("run p.yaml --into out")
    train, test = pd.read_csv("out/train.csv"), pd.read_csv("out/test.csv")
    features = report()["model"]["features"]
    oracle = LogisticRegression(solver="newton-cg", tol=1e-10).fit(train[features], train.attack)
    auc = roc_auc_score(test.attack, oracle.decision_function(test[features]))
    assert report()["metrics"]["auc"] == pytest.approx(auc)
    coefficients = list(report()["model"]["coefficients"].values())
    np.testing.assert_allclose(coefficients, oracle.coef_[0], atol=1e-5)
    assert sum(fold["test_rows"] for fold in report()["cross_validation"]["folds"]) == 960


@pytest.mark.parametrize(
    ("split", "sides"),
    [
        ("{method: time, gap: 50}", {"train": 910, "": 50, "test": 240}),
        ("bootstrap", {"train": 1200}),
    ],
)
def test_other_splits(fecli, samples, write, split, sides):
    roles = "input: flows.csv\ntarget: attack\n" + "time: time\n" * ("time" in split)
    write(
        "p.yaml",
        f"{roles}split: {split}\nsteps: [scale]\nevaluate: {{model: ridge, predictions: p.csv}}",
    )
    counts = pd.Series(fecli("run p.yaml").cells["split"]).value_counts()
    assert {side: counts[side] for side in sides} == sides
    assert len(pd.read_csv("p.csv")) == sides["train"]


def test_a_failed_check_under_evaluate_leaves_only_the_report(fecli, samples, write):
    write("p.yaml", HEAD + "split:\nevaluate: {model: logistic, require: auc>0.999}\n")
    assert "auc" in fecli("run p.yaml --into out --require rows>5", code=3).err
    assert [path.name for path in Path("out").iterdir()] == ["report.json"]


@pytest.mark.parametrize(
    ("lines", "words"),
    [
        ("split: kfold", "line 3: run learns from one training part"),
        ("split: {test_sise: 0.1}", "line 3, 'test_sise': unknown key. Did you mean 'test_size'"),
        ("split: {group: host}", "Move it to the top"),
        ("evaluate: {folds: 3}", "needs a model"),
        ("evaluate: {model: tree, param: {depth: 3}}", "line 3: --model tree has no parameter"),
        ("evaluate: {model: tree, folds: 1}", "line 3, 'folds'"),
    ],
)
def test_all_is_checked_before_any_data_is_read(fecli, write, lines, words):
    write("p.yaml", f"input: absent.csv\ntarget: y\n{lines}\n")
    assert words in fecli("run p.yaml --into out", code=2).err
    assert not Path("out").exists()


def test_test_rows_with_no_target_give_one_line(fecli, write):
    write("p.yaml", "target: y\ntime: t\nsplit:\nevaluate: {model: tree, folds: 2}")
    rows = {"t": range(40), "x": np.arange(40) % 3, "y": ["a", "b"] * 15 + [""] * 10}
    assert "none of the 8 test rows" in fecli("run p.yaml", rows, code=1).err


def test_an_error_names_its_step(fecli, samples, write):
    write("p.yaml", HEAD + "steps: [impute, {scale: {columns: absent}}]\nevaluate: {model: ridge}")
    assert "step 2 (scale zscore)" in fecli("run p.yaml", code=2).err


@pytest.mark.parametrize(
    ("first", "method", "words"),
    [
        ("ffill", "time", None),
        ("ffill", "kfold", "derive window looks back"),
    ],
)
def test_leaks_through_windows_warn(fecli, samples, write, first, method, words):
    lines = [
        "input: flows.csv\ntarget: attack\ntime: time\nsteps:",
        f"  - impute: {{method: {first}, columns: duration}}",
        "  - derive: {method: window, columns: duration, lags: 1}",
        f"evaluate: {{model: ridge, method: {method}}}",
    ]
    write("p.yaml", "\n".join(lines))
    for command in ("run p.yaml", "evaluate --config p.yaml"):
        error = fecli(command).err
        assert error.count(words) == 1 if words else "leak" not in error


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_the_examples_work_without_a_warning(fecli, path):
    line = f"run {path} -o x.csv" if "steps:" in path.read_text() else f"evaluate --config {path}"
    result = fecli(f"{line} --report report.json")
    scores = result.report["metrics"]
    assert max(scores.get(name, 0) for name in ("auc", "r2", "adjusted_rand")) > 0.85
    assert not result.err


def test_titanic_through_every_stage(fecli, write, data):
    write(
        "p.yaml",
        f"""input: {data}/real/titanic.csv
target: Survived
exclude: [PassengerId, Name, Ticket, Cabin]
split: {{method: holdout, test_size: 0.2}}
steps:
  - impute: {{method: auto}}
  - outliers: {{method: iqr, action: clip, columns: [Fare]}}
  - transform: {{method: log, columns: [Fare]}}
  - bin: {{method: frequency, columns: [Age], bins: 8}}
  - encode: {{method: onehot}}
  - scale: {{method: zscore}}
  - select: {{method: mutual-info, top: 8}}
  - reduce: {{method: pca, components: 0.99}}
evaluate: {{model: logistic}}
""",
    )
    fecli("run p.yaml --into out")
    assert report()["metrics"]["auc"] == pytest.approx(0.85, abs=0.05)
    test = text("out/test.csv")
    fecli(f"apply {data}/real/titanic.csv --recipe out/recipe.json --predict --features -o all.csv")
    applied = text("all.csv").set_index("PassengerId", drop=False).loc[test.PassengerId]
    pd.testing.assert_frame_equal(applied[test.columns].reset_index(drop=True), test)
    auc = roc_auc_score(applied.Survived == "1", applied.score_1.astype(float))
    assert report()["metrics"]["auc"] == pytest.approx(auc)
