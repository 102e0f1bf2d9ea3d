import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import TimeSeriesSplit

from fecli.commands.common.command import Request
from fecli.commands.common.inputs import Input
from fecli.options import Setting
from fecli.sampling.families import METHODS
from fecli.sampling.folds import inner_folds
from fecli.sampling.stratify import Strata


def table(rows, **columns):
    return pd.DataFrame({"id": np.arange(rows), **columns})


def sizes(frame):
    return frame.split.value_counts().to_dict()


@pytest.mark.parametrize("method", METHODS.methods, ids=lambda method: method.tag())
def test_example_is_repeatable_and_keeps_the_text(fecli, samples, method):
    line = f"split -m {method.tag()} {method.example}"
    lines = fecli(line).out.splitlines()
    assert lines == fecli(line).out.splitlines()
    kept = dict.fromkeys(each.rpartition(",")[0] for each in lines)
    assert list(kept) == Path("flows.csv").read_text().splitlines()


def test_a_rare_class_is_halved_for_every_seed(fecli):
    for seed in range(10):
        frame = fecli(
            f"split -t y --test-size 0.5 --seed {seed}", table(40, y=list("a" * 38 + "bb"))
        ).frame
        assert pd.crosstab(frame.y, frame.split).to_numpy().tolist() == [[19, 19], [1, 1]]


@given(st.lists(st.integers(2, 40), min_size=1, max_size=8), st.integers(1, 5), st.integers(2, 6))
def test_sizes_are_exact_and_classes_within_a_row(counts, tenths, folds):
    strata, random = np.repeat(np.arange(len(counts)), counts), np.random.default_rng(0)
    units, test = Strata(strata, None, []), len(strata) * tenths // 10
    held = np.bincount(strata, units.in_parts(np.array([len(strata) - test, test]), random))
    assert held.sum() == test
    assert (np.abs(held - np.array(counts) * test / len(strata)) <= 1).all()
    assert (held < counts).all()
    dealt = np.zeros((len(counts), folds))
    np.add.at(dealt, (strata, units.in_folds(folds, random)), 1)
    assert np.ptp(dealt, axis=1).max() <= 1 >= np.ptp(dealt.sum(axis=0))


def test_a_class_of_one_row_goes_to_training(fecli):
    result = fecli("split -t y --test-size 0.5", table(21, y=list("ab" * 10 + "c")))
    assert result.cells["split"][-1] == "train"
    assert "went to training: 'c'" in result.err


def test_three_parts_by_share_and_count(fecli):
    rows = table(200, y=np.arange(200) % 4 == 0)
    fecli("split -t y --test-size 40 --valid-size 0.1 --into parts", rows)
    parts = {name: pd.read_csv(f"parts/{name}.csv") for name in ("train", "valid", "test")}
    assert [(len(part), part.y.mean()) for part in parts.values()] == [
        (140, 0.25),
        (20, 0.25),
        (40, 0.25),
    ]
    assert pd.concat(parts.values()).sort_values("id", ignore_index=True).equals(rows)
    report = json.loads(Path("parts/report.json").read_text())
    assert report["split"]["parts"]["valid"] == {
        "rows": 20,
        "shares": {"False": 0.75, "True": 0.25},
    }


def test_a_number_target_is_divided_by_tenths(fecli):
    frame = fecli("split -t y", table(500, y=np.random.default_rng(0).lognormal(0, 2, 500))).frame
    assert set(pd.crosstab(pd.qcut(frame.y, 10), frame.split).test) == {10}


@pytest.mark.parametrize("groups", [60, 3000])
@pytest.mark.parametrize("method", ["holdout", "kfold"])
def test_groups_stay_whole_and_are_stratified(fecli, groups, method):
    random = np.random.default_rng(0)
    group = np.repeat(np.arange(groups), random.integers(1, 20, groups))
    rows = table(len(group), g=group, y=(group % 4 == 0).astype(int))
    frames = [fecli(f"split -m {method} -t y --group g --seed {s}", rows).frame for s in (0, 1)]
    side = frames[0].iloc[:, -1]
    assert side.groupby(group).nunique().max() == 1
    assert side.value_counts(normalize=True).min() == pytest.approx(0.2, abs=0.02)
    assert list(rows.y.groupby(side).mean()) == pytest.approx(
        [rows.y.mean()] * side.nunique(), abs=0.04
    )
    assert not frames[0].equals(frames[1])


def test_two_groups_make_two_sides(fecli):
    result = fecli("split --group g", table(100, g=np.arange(100) % 2))
    assert sizes(result.frame) == {"train": 50, "test": 50}
    assert "50 rows, not 20" in result.err


def test_a_keyed_row_keeps_its_side_as_the_file_grows(fecli):
    small = fecli("split --key id", table(500)).frame
    grown = fecli(
        "split --key id", pd.concat([table(5000)[::-1], pd.DataFrame({"id": ["x"] * 900})])
    ).frame
    assert list(grown.split[:5000][::-1][:500]) == list(small.split)
    assert (grown.split[:5000] == "test").mean() == pytest.approx(0.2, abs=0.02)
    assert not small.equals(fecli("split --key id --seed 1", table(500)).frame)


def test_repeated_folds_as_columns_and_as_files(fecli):
    frame = fecli("split -m kfold --folds 3 --repeats 2", table(30)).frame
    assert frame.fold.value_counts().to_dict() == {1: 10, 2: 10, 3: 10}
    assert not frame.fold.equals(frame.fold_2)
    fecli("split -m kfold --folds 3 --repeats 2 --into out", table(30))
    assert list(pd.read_csv("out/fold-5/test.csv").id) == list(frame.id[frame.fold_2 == 2])
    assert list(pd.read_csv("out/fold-1/train.csv").id) == list(frame.id[frame.fold != 1])


def test_bootstrap_draws_m_rows_and_tests_on_the_rest(fecli):
    frame = fecli(
        "split -m bootstrap -t y --rounds 2", table(3000, y=np.arange(3000) % 10 == 0)
    ).frame
    for _, sample in frame.groupby("fold"):
        train, test = (sample[sample.split == side] for side in ("train", "test"))
        assert (len(train), train.y.sum()) == (3000, 300)
        assert list(test.id) == sorted(set(range(3000)) - set(train.id))
        assert len(test) / 3000 == pytest.approx(0.368, abs=0.025)


def test_bootstrap_draws_whole_groups(fecli):
    frame = fecli("split -m bootstrap --group g", table(200, g=np.arange(200) % 20)).frame
    assert frame.groupby("g").split.nunique().max() == 1
    assert frame.groupby(["g", "id"]).size().groupby("g").nunique().max() == 1


def test_time_is_the_default_with_a_time_column(fecli):
    days = pd.date_range("2024-01-01", periods=50).strftime("%d/%m/%Y")
    rows = table(50, day=days).sample(frac=1, random_state=0)
    frame = fecli("split --time day --valid-size 5 --gap 2", rows).frame.sort_values("id")
    wanted = ["train"] * 33 + [""] * 2 + ["valid"] * 3 + [""] * 2 + ["test"] * 10
    assert list(frame.split.fillna("")) == wanted
    assert "leak" in fecli("split --time day -m holdout", rows).err


def test_rolling_origin_matches_scikit_learn(fecli):
    fecli("split -m time --time id --folds 4 --gap 3 --into out", table(103))
    for number, wanted in enumerate(TimeSeriesSplit(4, gap=3).split(range(103)), 1):
        for name, rows in zip(("train", "test"), wanted, strict=True):
            assert list(pd.read_csv(f"out/fold-{number}/{name}.csv").id) == list(rows)


@pytest.mark.parametrize(
    ("times", "tested"), [([1] * 7 + [2] * 2 + [3], 1), ([1] * 6 + [2] * 4, 4), ([1] + [2] * 9, 9)]
)
def test_rows_of_one_time_stay_together(fecli, times, tested):
    sides = fecli("split --time t --test-size 1", table(10, t=times)).cells["split"]
    assert sides == ["train"] * (10 - tested) + ["test"] * tested


def test_time_and_groups_both_hold(fecli):
    group = (np.arange(400) + np.random.default_rng(0).integers(0, 30, 400)) // 20
    result = fecli("split --time id --group g", table(400, g=group))
    train, test = (result.frame.query(f"split == '{side}'") for side in ("train", "test"))
    assert train.id.max() < test.id.min()
    assert not set(train.g) & set(test.g)
    assert f"{400 - len(train) - len(test)} rows are left out" in result.err


def test_identical_rows_on_both_sides_are_counted(fecli):
    random = np.random.default_rng(0)
    rows = table(
        300,
        **{name: random.choice(["1", "2", ""], 300) for name in "abcde"},
        f=random.choice(["u", "v"], 300),
    )
    assert fecli("split", rows).err == ""
    result = fecli("split --exclude id --report report.json", rows)
    keys, is_test = rows.drop(columns="id").agg("|".join, axis=1), result.frame.split == "test"
    assert result.report["split"]["identical_rows"] == keys[is_test].isin(keys[~is_test]).sum() > 0
    assert "identical rows" not in result.err, "they agree by chance"


@pytest.mark.parametrize(
    ("flags", "code", "words"),
    [
        ("--test-size 4", 1, "none to train on"),
        ("--test-size 2.5", 2, "neither"),
        ("--test-size 0.6 --valid-size 0.4", 2, "no rows to train on"),
        ("--folds 3", 2, "kfold"),
        ("-m kfold", 1, "--folds"),
        ("--group same", 1, "groups in 'same'"),
        ("--key id --test-size 2", 2, "shares"),
        ("--key id --group same", 2, "--key"),
        ("-m time", 2, "--time"),
        ("--time same", 1, "1 distinct times"),
        ("--time gap", 1, "line 3"),
    ],
)
def test_mistakes_are_named_and_leave_nothing(fecli, flags, code, words):
    rows = table(4, same=[1] * 4, gap=[1, None, 2, 3])
    assert words in fecli(f"split {flags} --into out", rows, code).err
    assert not list(Path().iterdir())


def opened(write, rows, **roles):
    settings = {key: Setting(value) for key, value in roles.items()}
    return Input.open(Request("split", [str(write("in.csv", rows))], settings))


def test_inner_folds_keep_the_copies_of_a_row_together(write):
    data = opened(write, table(60, y=np.arange(60) % 2), target="y")
    batch = data.batch.take(np.sort(np.random.default_rng(0).integers(60, size=60)))
    folds = inner_folds(batch, data.context, 5)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(60))
    assert not any(set(batch.row_ids[f.train]) & set(batch.row_ids[f.test]) for f in folds)


def test_inner_folds_train_on_earlier_rows_only(write):
    times = np.append(np.random.default_rng(0).integers(20, size=59), np.nan)
    data = opened(write, table(60, t=times), time="t")
    folds = inner_folds(data.batch, data.context, 4)
    assert [times[fold.train].max() < times[fold.test].min() for fold in folds] == [True] * 4


@pytest.mark.parametrize(("roles", "counts"), [({}, [0, 0, 2, 3]), ({"time": "id"}, [0, 0, 1, 2])])
def test_few_rows_give_fewer_inner_folds(write, roles, counts):
    data = opened(write, table(3), **roles)
    assert [
        len(inner_folds(data.batch.take(slice(n)), data.context, 5)) for n in range(4)
    ] == counts


@pytest.mark.parametrize("target", [np.arange(120) * 1.5, list("a" * 40 + "b" * 40 + "c" * 40)])
def test_bootstrap_of_groups_that_each_fill_a_stratum(fecli, target):
    rows = table(120, g=np.arange(120) // 40, y=target)
    frame = fecli("split -m bootstrap --rounds 20 -t y --group g", rows).frame
    assert set(frame.g[frame.split == "test"]) == {0, 1, 2}


def test_a_pipeline_file_gives_its_split(fecli, write):
    write("p.yaml", "target: y\nsplit: {test_size: 10}\nsteps: [scale]\n")
    assert sizes(fecli("split --config p.yaml", table(40, y=[0, 1] * 20)).frame)["test"] == 10


def test_copies_are_seen_past_a_leading_id(fecli):
    rows = np.tile(np.random.default_rng(0).normal(size=(50, 3)), (2, 1))
    result = fecli(
        "split --time id --report report.json", table(100, **dict(zip("abc", rows.T, strict=True)))
    )
    assert "identical rows" in result.err
    alone = result.frame.query("split == 'test'").a.drop_duplicates(keep=False)
    assert result.report["split"]["identical_rows"] == len(alone) > 0
