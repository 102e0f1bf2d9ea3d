"""Grids over parameters and steps' options."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fecli.models.problem import Problem
from fecli.pipeline.fit import Training

STEPS = "[impute, {select: {method: anova, top: %s}}, {scale: %s}]"
LINE = "evaluate in.csv -t y --config p.yaml --folds 3 --report report.json"
GRID = "--sweep C=0.001,1 --sweep scale.method=zscore,minmax --sweep select.top=1,3"


@pytest.fixture(autouse=True)
def table(write):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(150, 6)).round(3), columns=list("abcdef"))
    write("in.csv", frame.assign(y=(frame.a + frame.b + frame.c + random.normal(size=150) > 0) * 1))
    write("p.yaml", "steps: " + STEPS % (1, "zscore"))


def test_each_trial_scores_as_it_does_alone(fecli, write):
    sweep = fecli(f"{LINE} --model logistic {GRID}").report["sweep"]
    assert len(sweep["points"]) == 8
    for point in sweep["points"]:
        value = point["value"]
        write("p.yaml", "steps: " + STEPS % (value["select.top"], value["scale.method"]))
        alone = fecli(f"{LINE} --model logistic --param C={value['C']}").report
        assert point["test_error"] == pytest.approx(1 - alone["metrics"]["auc"])
    assert sweep["best_error"] == min(point["test_error"] for point in sweep["points"])


def test_shared_work_is_done_once_a_fold(fecli, monkeypatch):
    done, learn, build = [], Training.learn, Problem.__init__
    monkeypatch.setattr(Training, "learn", lambda s, m: done.append(m.stage) or learn(s, m))
    monkeypatch.setattr(Problem, "__init__", lambda *args: done.append("matrix") or build(*args))
    fecli(f"{LINE} --model logistic {GRID}")
    in_a_fold = {"impute": 1, "select": 2, "scale": 4, "matrix": 4}
    # The winner is fitted twice more: on a fold for its importances, and on all rows.
    assert Counter(done) == {key: 3 * each + 2 for key, each in in_a_fold.items()}


def test_trials_are_a_seeded_subset(fecli):
    def tried(more):
        points = fecli(f"{LINE} --model logistic {GRID} {more}").report["sweep"]["points"]
        return {tuple(point["value"].values()) for point in points}

    some = tried("--trials 3")
    assert len(some) == 3
    assert some == tried("--trials 3") != tried("--trials 3 --seed 1")
    assert some < tried("--trials 99")


def test_run_keeps_the_winner(fecli, write):
    model = "evaluate: {model: logistic, folds: 3, sweep: {select.top: [1, 3], C: [0.1, 1]}}"
    write("p.yaml", f"input: in.csv\ntarget: y\nsplit:\nsteps: {STEPS % (1, 'zscore')}\n{model}")
    fecli("run p.yaml --into out")
    report = json.loads(Path("out/report.json").read_text())
    assert report["cross_validation"]["sweep"]["best"]["select.top"] == 3
    assert report["steps"][1]["options"]["top"] == 3
    replayed = fecli("apply in.csv --recipe out/recipe.json")
    assert list(replayed.cells) == list(pd.read_csv("out/test.csv")) == [*"abc", "y"]
    assert "select.top=3" in Path("out/report.html").read_text()


def test_an_option_goes_to_the_methods_that_have_it(fecli, write):
    write("p.yaml", "steps: [scale, impute, impute]")
    more = "--sweep impute2.method=mean,knn --sweep impute2.neighbors=1,2"
    points = fecli(f"{LINE} --model logistic {more}").report["sweep"]["points"]
    assert [list(each["value"].values()) for each in points] == [["mean"], ["knn", 1], ["knn", 2]]


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ("--sweep reduce.top=1", "names no step"),
        ("--sweep select.tpo=1", "top"),
        ("--sweep select.top=1,x --trials 1", "not a number"),
        ("--sweep impute.neighbors=1", "does not use it"),
        ("--sweep select.top=1 --sweep select1.top=2", "twice"),
        (" ".join(f"--sweep {k}=1,2,3,4,5,6,7,8" for k in ("C", "tol", "select.top")), "--trials"),
    ],
)
def test_a_bad_sweep_stops_before_the_data_is_read(fecli, more, words):
    Path("in.csv").unlink()
    assert words in fecli(f"{LINE} --model logistic {more}", code=2).err


def test_a_comparison_names_each_model_s_best_values(fecli):
    report = fecli(f"{LINE} --model lda --model logistic --sweep select.top=1,3").report
    swept = [each["swept"] for each in report["comparison"]["models"].values()]
    assert swept == [{"select.top": 3}] * 2
