import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

AUTO = "auto rows.csv -t y --effort quick --into out"


def table(rows=900, seed=0):
    """The class follows a ratio of two oddly named columns."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.lognormal(0, 1, (rows, 3)).round(3) + 0.01)
    frame.columns = ["bytes, in", "secs: `x`", "other"]
    signal = np.sin(2 * np.log(frame.iloc[:, 0] / frame.iloc[:, 1]))
    return frame.assign(y=(signal + random.normal(0, 0.3, rows) > 0) * 1)


def report(folder="out"):
    return json.loads(Path(folder, "report.json").read_text(encoding="utf-8"))


def test_its_pipeline_repeats_the_score_from_another_folder(fecli, write, monkeypatch, tmp_path):
    write("rows.csv", table())
    fecli(AUTO)
    found = report()
    assert found["search"]["features"][0]["feature"] in (
        "bytes_in_per_secs_x",
        "secs_x_per_bytes_in",
    )
    assert found["refit"] == {"rows": 900} and found["split"]["parts"]["test"]["rows"] == 180
    scored = pd.read_csv("out/predictions.csv")
    assert found["metrics"]["auc"] == pytest.approx(roc_auc_score(scored.y, scored.score_1))
    assert found["metrics"]["auc"] > 0.93
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert 'data-chart="search"' in page and "over folds" not in page
    assert "gain" in (text := Path("out/pipeline.yaml").read_text()) and "discover" not in text
    (tmp_path / "far").mkdir()
    monkeypatch.chdir(tmp_path / "far")
    fecli("run ../out/pipeline.yaml --into again")
    assert report("again")["metrics"] == found["metrics"] and "search" not in report("again")
    assert Path("again/recipe.json").read_bytes() == Path("../out/recipe.json").read_bytes()


def test_no_choice_sees_the_test_rows_and_apply_gives_their_scores(fecli, write):
    write("rows.csv", table(400))
    written = []
    for test in (table(100, 1), table(100, 2).assign(y=lambda rows: 1 - rows.y, other=-999)):
        write("test.csv", test)
        fecli(f"{AUTO} --test test.csv")
        recipe = json.loads(Path("out/recipe.json").read_bytes())
        written.append([Path("out/pipeline.yaml").read_bytes(), recipe["steps"], recipe["model"]])
    assert written[0] == written[1]
    applied = fecli("apply test.csv --recipe out/recipe.json --predict")
    assert applied.out == Path("out/predictions.csv").read_text(encoding="utf-8")


def test_noise_scores_as_noise(fecli, write):
    random = np.random.default_rng(0)
    noise = pd.DataFrame(random.normal(size=(1000, 6)).round(2)).add_prefix("x")
    codes = {f"c{size}": random.integers(0, size, 1000) for size in (3, 12, 60)}
    write("rows.csv", noise.assign(**codes, y=random.integers(0, 2, 1000)))
    fecli(AUTO)
    assert report()["search"]["features"] == []
    assert abs(report()["metrics"]["auc"] - 0.5) < 0.1


def test_a_series_gets_lags_and_calendar_parts_and_a_later_test(fecli, write):
    random, level = np.random.default_rng(0), np.zeros(900)
    for at in range(1, 900):
        level[at] = 0.9 * level[at - 1] + random.normal()
    times = pd.date_range("2024-01-01", periods=900, freq="h")
    write("rows.csv", {"at": times, "x": random.random(900), "y": level + 6 * (times.hour == 9)})
    fecli(f"{AUTO} --time at --metric mae")
    names = {each["feature"] for each in report()["search"]["features"]}
    assert {"at_hour", "y_lag_1"} <= names and report()["search"]["metric"] == "mae"
    assert pd.read_csv("out/test.csv")["at"].min() > pd.read_csv("out/train.csv")["at"].max()
    assert any("--history" in text for text in report()["warnings"])
    assert report()["metrics"]["r2"] > 0.6


def test_groups_stay_apart_and_rows_of_no_weight_teach_nothing(fecli, write):
    rows = table(600).assign(host=np.arange(600) // 10, w=np.tile([0, 1.5], 300))
    write("rows.csv", rows.assign(y=np.where(rows.w > 0, rows.y, 1 - rows.y)))
    fecli(f"{AUTO} --group host --weight w")
    assert not set(pd.read_csv("out/test.csv").host) & set(pd.read_csv("out/train.csv").host)
    assert report()["metrics"]["auc"] > 0.8


def test_a_failed_check_leaves_only_the_report(fecli, write):
    write("rows.csv", table(15))
    fecli(f"{AUTO} --threshold 0.3 --require 'auc>1'", code=3)
    assert [path.name for path in Path("out").iterdir()] == ["report.json"]
    assert report()["model"]["name"] == "logistic"
    assert any("feature search was skipped" in text for text in report()["warnings"])


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("auto rows.csv --into out", "--target"),
        ("auto rows.csv -t y", "--into"),
        ("auto -t y --into out", "not pipes"),
        (f"{AUTO} --metric rmse", "does not rank"),
    ],
)
def test_slips_are_refused_before_the_search(fecli, write, line, complaint):
    write("rows.csv", table(50))
    assert complaint in fecli(line, code=2).err and not Path("out").exists()
