import numpy as np
import pandas as pd
import pytest

from fecli.sampling.folds import inner_folds


def noise(rows=200, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(rows, 4)).round(4), columns=list("abcd"))
    return frame.assign(y=random.integers(0, 2, rows))


def twice(frame):
    return pd.concat([frame, frame], ignore_index=True)


def coded(rows, columns, values):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.integers(0, values, (rows, columns))).add_prefix("c")
    return frame.assign(y=random.integers(0, 2, rows))


@pytest.mark.parametrize("flags", ["", "-m kfold", "-m bootstrap", "--valid-size 0.2", "--key No"])
@pytest.mark.parametrize("target", ["", "-t y"])
def test_repeats_stay_together_past_identifiers_anywhere(fecli, flags, target):
    rows = twice(noise()).assign(No=range(400), token=[f"t{n}" for n in range(400)])
    rows.insert(2, "user_id", np.random.default_rng(0).permutation(400))
    result = fecli(f"split {target} {flags}", rows)
    parts = result.frame.groupby(list("abcd"))[result.frame.columns[-1]]
    assert parts.nunique().max() == 1
    assert result.err == ""


@pytest.mark.parametrize(
    "once", [noise()[["a", "y"]], coded(300, 10, 2), coded(300, 8, 5)], ids=["one", "bits", "codes"]
)
def test_repeats_of_few_columns_or_values_are_found(fecli, once):
    frame = fecli("split -t y", twice(once)).frame
    assert list(frame.split[: len(once)]) == list(frame.split[len(once) :])


@pytest.mark.parametrize(
    "rows",
    [
        coded(600, 3, 2),
        coded(600, 1, 200),
        coded(600, 4, 5),
        coded(600, 2, 2).assign(y=lambda f: f.c0 ^ f.c1),
        coded(600, 1, 150).assign(postcode=lambda f: f.c0 * 7, county=lambda f: f.c0 // 3),
    ],
    ids=["few", "one category", "sparse", "settled", "dependent"],
)
def test_rows_that_agree_by_chance_are_divided_as_if_distinct(fecli, rows):
    distinct = rows.assign(x=np.random.default_rng(2).random(len(rows)))
    assert fecli("split -t y", rows).cells["split"] == fecli("split -t y", distinct).cells["split"]


def test_a_row_too_common_for_one_part_is_divided_and_the_others_are_not(fecli):
    common = noise(1).iloc[[0] * 300].assign(a=9.0, y=[0, 1, 1] * 100)
    frame = fecli("split -t y", pd.concat([twice(noise()), common])).frame
    assert frame[:400].groupby("a").split.nunique().max() == 1
    assert 30 < (frame.split[400:] == "test").sum() < 90
    assert abs((frame.split == "test").sum() - 140) <= 2


def test_groups_that_share_a_row_stay_together(fecli):
    frame = fecli(
        "split -m kfold -t y --group g", twice(noise()).assign(g=np.arange(400) // 4)
    ).frame
    assert frame.groupby("g").fold.nunique().max() == frame.groupby("a").fold.nunique().max() == 1


def test_inner_folds_see_the_columns_that_steps_removed(rows_of):
    batch, context = rows_of(twice(noise()).assign(k=list("uv") * 200), target="y")
    narrow = batch.with_columns({name: batch.columns[name] for name in "ky"})
    for fold in inner_folds(narrow, context, 5):
        assert not set(fold.train % 200) & set(fold.test % 200)


@pytest.mark.parametrize("classes", [4, 12])
def test_every_class_reaches_both_folds_along_a_chain_of_groups(fecli, classes):
    rows = pd.DataFrame([(k + step, f"c{k}") for k in range(classes) for step in (0, 1)])
    for seed in range(8):
        result = fecli(
            f"split -m kfold --folds 2 -t y --group g --seed {seed}",
            rows.set_axis(["g", "y"], axis=1),
        )
        assert result.frame.groupby("y").fold.nunique().min() == 2
        assert result.frame.groupby("g").fold.nunique().max() == 1
        assert result.err == ""


def test_every_class_reaches_both_halves_of_a_holdout(fecli):
    rows = {"g": list("pqqrrsst"), "y": list("AABBCCDD")}
    for seed in range(8):
        frame = fecli(f"split --test-size 0.5 -t y --group g --seed {seed}", rows).frame
        assert frame.groupby("y").split.nunique().min() == 2


def test_one_repeat_is_found_in_a_long_table(fecli):
    rows = noise(21_000)
    rows = pd.concat([rows, rows[:1]], ignore_index=True).reset_index(names="No")
    rows.insert(0, "k", "same")
    frame = fecli("split -m kfold --folds 100 -t y", rows).frame
    assert frame.fold[0] == frame.fold[21_000]
