"""`run --test`, `predictions.csv` and `refit`."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

APPLY = "apply test.csv --recipe out/recipe.json --predict"


def table(seed, rows=120, labels=("no", "yes")):
    random = np.random.default_rng(seed)
    x, proto = random.normal(size=rows).round(2), random.choice(["tcp", "udp"], rows)
    signal = x + (proto == "tcp") + random.normal(size=rows)
    y = np.take(labels, np.digitize(signal, [0.5, 1.5][: len(labels) - 1]))
    x[::11] = -999
    return pd.DataFrame({"x": x, "proto": proto, "y": y})


def run(fecli, train, test, top="", flags="--test test.csv --into out", code=0):
    train.to_csv("train.csv", index=False)
    test.to_csv("test.csv", index=False)
    Path("p.yaml").write_text(
        f"input: train.csv\ntarget: y\nna: [-999]\nsteps: [impute, scale]\n{top}\n"
        "evaluate: {model: logistic, folds: 2}"
    )
    return fecli(f"run p.yaml {flags} --report report.json", code=code)


def test_predictions_are_those_of_apply_and_the_report_counts_them(fecli):
    test = table(1).rename(columns=str.upper).iloc[:, ::-1].assign(note="kept")
    test.loc[::7, "PROTO"] = "icmp"
    test.loc[3, "Y"] = None
    report = run(fecli, table(0), test).report
    applied = fecli(APPLY)
    assert Path("out/predictions.csv").read_text() == applied.out
    assert Path("out/test.csv").read_text() == fecli(APPLY.removesuffix(" --predict")).out
    scored = applied.frame.dropna(subset="Y")
    matrix = metrics.confusion_matrix(scored["Y"], scored["prediction"])
    assert report["confusion"]["matrix"] == matrix.tolist()
    assert (report["left_out"], report["model"]["rows"]) == (1, 120)


def test_the_test_file_has_no_say_in_the_recipe(fecli):
    recipes = []
    for test in (table(1), table(2, labels=("no", "yes", "new")).assign(x=5.0, proto=7)):
        run(fecli, table(0), test, "test: test.csv", "--into out")
        recipes.append(Path("out/recipe.json").read_bytes())
    assert recipes[0] == recipes[1]


@pytest.mark.parametrize("labels", [("a", "b"), ("a", "b", "c"), (1, 2, 3)])
def test_a_class_that_training_lacks_counts_as_an_error(fecli, labels):
    test = table(1, labels=labels).astype({"y": str})
    test.loc[:19, "y"] = "new"
    report = run(fecli, table(0, labels=labels), test).report
    got = fecli(APPLY).cells
    assert report["unseen_classes"] == {"new": 20}
    accuracy = metrics.accuracy_score(got["y"], got["prediction"])
    assert report["metrics"]["accuracy"] == pytest.approx(accuracy)


def test_new_attacks_are_positive_beside_a_named_negative(fecli):
    test = table(1, labels=("normal", "dos", "worm"))
    report = run(fecli, table(0, labels=("normal", "dos")), test, "negative: normal").report
    assert report["metrics"]["tp"] + report["metrics"]["fn"] == (test["y"] != "normal").sum()
    assert "worm" in report["recall_by_class"]


@pytest.mark.parametrize("top", ["", "positive: 'yes'"])
@pytest.mark.parametrize("labels", [("no.", "yes."), ("NO", "Yes"), (0, 1)])
def test_labels_may_be_spelled_otherwise(fecli, labels, top):
    plain = run(fecli, table(0), table(1), top).report
    assert run(fecli, table(0), table(1, labels=labels), top).report["metrics"] == plain["metrics"]


def test_segments_of_a_test_file_go_by_the_training_names(fecli):
    run(fecli, table(0), (test := table(1)).rename(columns=str.upper))
    Path("p.yaml").write_text(Path("p.yaml").read_text().replace("folds: 2", "by: proto"))
    segments = fecli("run p.yaml --test test.csv --report report.json").report["segments"]
    assert {name: each["rows"] for name, each in segments.items()} == dict(
        test.proto.value_counts()
    )


def test_nsl_kdd_raises_the_alerts_that_were_counted(fecli, data):
    train, test = (data / f"logs/nsl_kdd_{part}.txt.gz" for part in ("train", "test"))
    Path("p.yaml").write_text(
        "{header: false, target: column_42, negative: normal, exclude: [column_43], "
        "evaluate: {model: ridge, threshold: fpr=0.01, folds: 2}}"
    )
    counted = fecli(f"run p.yaml {train} --test {test} --into out --report report.json").report
    applied = fecli(f"apply {test} --recipe out/recipe.json --predict")
    alerts = applied.cells["prediction"].count("not normal")
    assert alerts == counted["metrics"]["tp"] + counted["metrics"]["fp"]
    assert (counted["rows"], len(counted["unseen_classes"])) == (22_544, 18)
    assert applied.out == Path("out/predictions.csv").read_text()


def test_one_output_holds_both_files(fecli):
    test = table(1, 30).iloc[:, ::-1].assign(extra=1)
    got = run(fecli, table(0).assign(id=range(120)), test, flags="--test test.csv").frame
    assert list(got) == ["x", "proto", "y", "id", "split"]
    assert got["split"].tolist() == ["train"] * 120 + ["test"] * 30
    assert got["y"][120:].tolist() == test["y"].tolist()


def test_a_test_file_is_refused_if_unlabelled_absent_or_in_the_way(fecli):
    assert "lacks 'y'" in run(fecli, table(0), table(1).drop(columns="y"), code=1).err
    assert "no file" in run(fecli, table(0), table(1), flags="--test nope.csv", code=1).err
    for flags in ("-o test.csv", "--into ."):
        error = run(fecli, table(0), table(1), flags=f"--test test.csv {flags}", code=2).err
        assert "would be lost" in error


def test_refit_scores_as_before_and_saves_a_model_of_all_rows(fecli):
    plain = run(fecli, table(0), table(1), "split: holdout", "--into out").report
    predictions = Path("out/predictions.csv").read_text()
    assert len(predictions.splitlines()) == 1 + plain["rows"]
    refitted = run(fecli, table(0), table(1), "split: holdout\nrefit: true", "--into out").report
    assert refitted["metrics"] == plain["metrics"]
    assert Path("out/predictions.csv").read_text() == predictions
    run(fecli, table(0), table(1), flags="--save whole.json")
    saved, whole = (json.loads(Path(p).read_text()) for p in ("out/recipe.json", "whole.json"))
    for recipe in (saved, whole):  # their out-of-fold scores come from different rows
        del recipe["score_baselines"][1], recipe["checksum"]
    assert saved == whole
