"""What `split` holds out has no say in a later command."""

import numpy as np
import pandas as pd
import pytest

REPORT = "--report report.json"


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(200, 2)).round(3), columns=["a", "b"])
    return frame.assign(user=[f"u{row % 20}" for row in range(200)], y=random.integers(0, 2, 200))


@pytest.mark.parametrize(
    "step",
    [
        "bin -m chimerge",
        "bin --labels woe",
        "encode -m mean",
        "select -m anova --top 1",
        "reduce -m lda",
        "derive -m group -c y --by user --stats mean",
    ],
)
def test_no_step_learns_the_labels_of_all_folds(fecli, table, step):
    folded = fecli("split -m kfold -t y", table).out
    assert "evaluate --config" in fecli(f"{step} -t y", folded, code=2).err
    assert "fold" in fecli(f"{step} -t y --exclude 'fold*'", folded).cells


@pytest.mark.parametrize("step", ["scale", "impute", "bin", "encode", "select -m variance"])
def test_steps_that_read_no_label_take_a_fold_column(fecli, table, step):
    folded = fecli("split -m kfold -t y", table)
    fecli(f"{step} -t y --save recipe.json", folded.out)
    assert fecli("apply --recipe recipe.json", folded.out).cells["fold"] == folded.cells["fold"]


@pytest.mark.parametrize("outputs", ["", "-o out.csv --into parts"])
def test_run_takes_such_a_step_only_to_cross_validate_it(fecli, write, table, outputs):
    folded, steps = fecli("split -m kfold -t y", table).out, "steps: [bin: {method: chimerge}]"
    write("p.yaml", steps)
    fecli(f"run p.yaml -t y {outputs}", folded, code=2)
    write("p.yaml", f"{steps}\nevaluate: {{model: logistic}}")
    fecli("run p.yaml -t y", folded)


def test_a_window_stops_at_shuffled_parts_unless_its_groups_are_whole(fecli, write, table):
    shuffled, line = fecli("split", table).out, "derive -m window -c y --lags 1 -t y"
    write("p.yaml", "{target: y, steps: [derive: {method: window, columns: [y], lags: [1]}]}")
    for each in (line, "run p.yaml", "evaluate --config p.yaml --model logistic"):
        result = fecli(each, shuffled, code=1)
        assert "at random" in result.err
        assert not result.out
    lags = fecli(f"{line} --by user", fecli("split --group user", table).out)
    np.testing.assert_array_equal(lags.numbers("y_lag_1_by_user"), table.groupby("user").y.shift())


@pytest.mark.parametrize(
    "choice", ["--model tree --sweep max_depth=1,6", "--model tree --model lda"]
)
def test_the_test_rows_choose_nothing(fecli, table, choice):
    marked = table.assign(y=(table.a.abs() > 0.7) * 1, split=["train"] * 150 + ["test"] * 50)
    flipped = marked.assign(y=np.where(marked.split == "test", 1 - marked.y, marked.y))
    right, wrong = (fecli(f"evaluate -t y {choice} {REPORT}", t).report for t in (marked, flipped))
    assert right["model"]["name"] == wrong["model"]["name"] == "tree"
    assert right.get("sweep") == wrong.get("sweep")
    assert right["metrics"]["auc"] == pytest.approx(1 - wrong["metrics"]["auc"])
    assert right["metrics"]["auc"] > 0.9


def test_a_falling_counter_is_an_identifier(fecli, table):
    ordered = table.sort_values("y").assign(no=range(900, 300, -3))
    report = fecli(f"evaluate -t y --model logistic {REPORT}", ordered).report
    assert report["model"]["skipped"]["no"] == "identifier"
    assert fecli("scale --fit-sample 100", ordered).frame.no.tolist() == ordered.no.tolist()
