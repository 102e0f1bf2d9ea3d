from collections import Counter

import numpy as np
import pandas as pd
import pytest

import fecli as api
from fecli.pipeline.fit import fit_pipeline
from fecli.sampling.folds import inner_folds
from fecli.stages.filter.balance import Balance


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"row": range(300), "x": rng.normal(size=300).round(3)})
    frame["k"] = rng.choice(np.array(["a", "b", "c", None]), 300)
    frame["n"] = rng.choice([1, 2, np.nan], 300)
    return frame.assign(y=rng.permutation(["no"] * 240 + ["yes"] * 45 + ["odd"] * 15))


def test_where_keeps_what_is_true_and_apply_drops_only_when_told(fecli, table):
    wanted = table.query("n > 1 and y != 'odd'").row.tolist()
    got = fecli("filter --where \"n > 1 and y != 'odd'\" -t y --save r.json", table)
    assert got.frame.row.tolist() == wanted
    assert len(fecli("apply --recipe r.json", table).frame) == 300
    assert fecli("apply --recipe r.json --drop-rows", table).out == got.out


def test_where_needs_a_test(fecli, table):
    assert "true or false" in fecli("filter --where k", table, code=1).err
    assert "--where" in fecli("filter --where 'x >'", table, code=2).err
    assert fecli("filter --where 'x > 99'", table).out == "row,x,k,n,y\n"


@pytest.mark.parametrize("keep", ["first", "last"])
@pytest.mark.parametrize("flags", ["-c k,n,y", "--exclude row,x"])
def test_duplicates_match_pandas(fecli, table, keep, flags):
    got = fecli(f"filter -m duplicates {flags} --keep {keep} --save r.json", table)
    assert got.frame.row.tolist() == table.drop_duplicates(["k", "n", "y"], keep=keep).row.tolist()
    assert fecli("apply --recipe r.json --drop-rows", table).out == got.out
    assert len(fecli("apply --recipe r.json", table[["x"]]).frame) == 300


@pytest.mark.parametrize(
    ("flags", "wanted"),
    [
        ("", (15, 15, 15)),
        ("--ratio 0.25", (60, 45, 15)),
        ("--sampling over", (240, 240, 240)),
        ("--sampling over --ratio 0.125", (240, 45, 30)),
    ],
)
def test_balance_gives_the_asked_shares(fecli, table, flags, wanted):
    table = pd.concat([table, table[:2].assign(y=np.nan, row=[300, 301])], ignore_index=True)
    got = fecli(f"filter -m balance -t y {flags} --save r.json", table).frame
    assert tuple(got.y.value_counts()[["no", "yes", "odd"]]) == wanted
    pd.testing.assert_frame_equal(got, table.loc[got.row].reset_index(drop=True), check_dtype=False)
    assert got.y.isna().sum() == 2
    assert got.groupby("y").row.agg(lambda rows: np.ptp(rows.value_counts())).max() <= 1
    assert len(fecli("apply --recipe r.json --drop-rows", table).frame) == 302


def test_balance_evens_out_weights(fecli, table):
    table["w"] = np.where(table.y == "odd", 2, 1)
    got = fecli("filter -m balance -t y --weight w", table).frame
    assert set(got.groupby("y").w.sum()) == {30}


@pytest.mark.parametrize(
    "step",
    ["{where: x > 0}", "{method: duplicates, columns: k}", "{method: balance, sampling: over}"],
)
def test_test_rows_are_neither_dropped_nor_copied(fecli, write, table, step):
    write("plain.yaml", "target: y\nsplit: holdout\n")
    write("p.yaml", f"target: y\nsplit: holdout\nsteps:\n- filter: {step}\n")
    plain, got = (fecli(f"run {name}.yaml", table).frame for name in ("plain", "p"))
    held = plain.query("split == 'test'").row.tolist()
    assert got[got.row.isin(held)].row.tolist() == got.query("split == 'test'").row.tolist() == held
    assert len(got) != len(plain)


@pytest.mark.parametrize("roles", [{}, {"time": ["row"]}, {"group": "k"}])
def test_copies_stay_together_in_inner_folds(rows_of, table, roles):
    batch, context = rows_of(table, target="y", **roles)
    rows = fit_pipeline([Balance(sampling="over")], batch, context).rows
    assert max(Counter(rows.row_ids).values()) == 16
    folds = inner_folds(rows, context, 3)
    assert folds
    for fold in folds:
        assert not set(rows.row_ids[fold.train]) & set(rows.row_ids[fold.test])


def test_oversampling_noise_finds_no_signal(fecli, write):
    rng = np.random.default_rng(1)
    noise = pd.DataFrame(rng.normal(size=(600, 3))).add_prefix("x").assign(y=rng.random(600) < 0.15)
    steps = "steps: [{filter: {method: balance, sampling: over}}]"
    write("p.yaml", f"target: y\n{steps}\nevaluate: {{model: knn}}\n")
    report = fecli("run p.yaml --report report.json", noise).report
    assert abs(report["metrics"]["auc"] - 0.5) < 0.1


def test_a_transformer_gives_one_row_for_each_label(table):
    steps = [{"filter": {"where": "x > 0"}}, {"filter": {"method": "balance", "sampling": "over"}}]
    got = api.Pipeline(steps).fit_transform(table[["x"]], table.y)
    pd.testing.assert_frame_equal(got, table[["x"]])


def test_a_filter_before_a_window_is_warned_of(fecli, write, table):
    write("p.yaml", "steps: [{filter: {where: x > 0}}, {derive: {method: window, window: 3}}]")
    assert "Put it after" in fecli("run p.yaml", table).err
