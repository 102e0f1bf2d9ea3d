import zlib

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import TargetEncoder


def encode(fecli, options, table, code=0):
    return fecli(f"encode {options} --report report.json --save recipe.json", table, code)


def replay(fecli, levels, code=0):
    return fecli("apply --recipe recipe.json --report report.json", {"c": levels, "k": 1}, code)


def spelled(result):
    """Each column but `k` as one word, with _ for a missing value."""
    columns = result.cells.items()
    return {name: "".join(c or "_" for c in cells) for name, cells in columns if name != "k"}


@pytest.mark.parametrize(
    ("options", "levels", "trained", "replayed"),
    [
        ("", "bab_", {"c_a": "0100", "c_b": "1010"}, {"c_a": "100", "c_b": "000"}),
        ("--drop-first", "bab_", {"c_b": "101_"}, {"c_b": "00_"}),
        ("--drop-first", "aa", {"c_a": "11"}, {"c_a": "100"}),
        (
            "--min-count 2",
            "aabc",
            {"c_a": "1100", "c_other": "0011"},
            {"c_a": "100", "c_other": "010"},
        ),
        (
            "--max-levels 2",
            "abbc",
            {"c_b": "0110", "c_other": "1001"},
            {"c_b": "000", "c_other": "110"},
        ),
        ("-m binarize", "bab_", {"c": "101_"}, {"c": "00_"}),
        ("-m label", "cab_", {"c": "201_"}, {"c": "0-1_"}),
        ("-m label --order c,d,a", "ca", {"c": "02"}, {"c": "2-1_"}),
        ("-m label --min-count 2", "bbac", {"c": "0011"}, {"c": "11_"}),
    ],
)
def test_categories_missing_values_and_unseen_categories(fecli, options, levels, trained, replayed):
    table = {"c": [None if level == "_" else level for level in levels], "k": 1}
    assert spelled(encode(fecli, options, table)) == trained
    result = replay(fecli, ["a", "z", None])
    assert spelled(result) == replayed
    assert result.step["columns"]["c"]["unseen"] == 1


def test_unseen_error_spares_categories_that_were_pooled(fecli):
    encode(fecli, "--min-count 2 --unseen error", {"c": list("aab")})
    assert replay(fecli, ["b"]).cells["c_other"] == ["1"]
    assert "line 3, column 'c': the category 'z'" in replay(fecli, ["a", "z"], code=1).err


def test_numbers_are_categories_by_value(fecli):
    assert encode(fecli, "-c c", {"c": [10, 2, 1]}).rows[0] == ["c_1", "c_2", "c_10"]
    assert spelled(replay(fecli, ["1.0", "", "2"])) == {"c_1": "100", "c_2": "001", "c_10": "000"}


def test_new_names_are_distinct_and_stand_in_place(fecli):
    result = encode(fecli, "", {"p": ["q_r"], "p_q": ["r"], "p_q_r": [1]})
    assert result.rows[0] == ["p_q_r_2", "p_q_r_3", "p_q_r"]


def test_a_real_category_named_other_is_not_pooled(fecli):
    result = encode(fecli, "--min-count 2", {"c": ["other", "other", "rare"]})
    assert spelled(result) == {"c_other": "110", "c_other_2": "001"}


def test_order_must_list_every_category(fecli):
    assert "'b'" in encode(fecli, "-m label --order a", {"c": ["a", "b"]}, code=1).err
    assert encode(fecli, "-m label -c c --order 2.0,1", {"c": [1, 2]}).cells["c"] == ["1", "0"]


@pytest.mark.parametrize("levels", [["b", "", "a, c", "b"], ["10", "", "2.5", "10"]])
def test_label_codes_can_be_undone(fecli, levels):
    coded = encode(fecli, "-m label -c c", {"c": levels, "k": 1})
    back = fecli("apply --recipe recipe.json --inverse", coded.out + "-1,1\n0.5,1\n")
    assert back.cells["c"] == [*levels, "", ""]


def test_frequency_is_the_share(fecli):
    result = encode(fecli, "-m frequency", {"c": ["a", "a", "a", "b", None], "k": 1})
    assert result.cells["c"] == ["0.75", "0.75", "0.75", "0.25", ""]
    assert replay(fecli, ["z"]).cells["c"] == ["0"]


def test_hash_is_stable(fecli):
    levels = ["http", "dns", "邮件"]
    frame = encode(fecli, "-m hash --buckets 7", {"c": [*levels, None], "k": 1}).frame
    wanted = np.eye(7)[[zlib.crc32(level.encode()) % 7 for level in levels]]
    assert frame.drop(columns="k").to_numpy().tolist() == [*wanted.tolist(), [0] * 7]


def test_woe_adds_half_a_row_and_pools_rare_categories(fecli):
    levels, labels = ["a"] * 40 + ["b"] * 30 + ["c", "d"], [1] * 10 + [0] * 60 + [1, 1]
    encode(fecli, "-m woe -t y", {"c": levels, "y": labels})
    wanted = np.log(np.array([10.5, 0.5, 2.5]) / 12 / (np.array([30.5, 30.5, 0.5]) / 60))
    assert replay(fecli, list("abcz")).numbers("c") == pytest.approx([*wanted, 0])


@pytest.mark.parametrize("kind", ["binary", "multiclass", "continuous"])
def test_mean_matches_scikit_learn(fecli, kind):
    rng = np.random.default_rng(0)
    levels = rng.choice(list("abcdef"), 300)
    labels = rng.normal(size=300) if kind == "continuous" else rng.integers(0, len(kind) // 3, 300)
    encode(fecli, "-m mean -t y --smoothing 7", {"c": levels, "y": labels})
    new = np.array(list("abcdefz"))
    oracle = TargetEncoder(smooth=7, target_type=kind).fit(levels[:, None], labels)
    got = replay(fecli, new).frame.drop(columns="k")
    assert got.to_numpy() == pytest.approx(oracle.transform(new[:, None]))
    assert list(got) == (["c_0", "c_1", "c_2"] if kind == "multiclass" else ["c"])


def test_empirical_bayes_finds_the_ratio_of_variances(fecli):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 1000, 20_000)
    labels = rng.normal(0, 1, 1000)[codes] + rng.normal(0, 3, 20_000)
    result = encode(fecli, "-m mean -t y -c c", {"c": codes, "y": labels})
    assert result.step["columns"]["c"]["smoothing"] == pytest.approx(9, rel=0.15)


def test_leaving_one_out_gives_the_mean_of_the_others(fecli):
    table = {"c": list("aaab"), "y": [1.5, 2.5, 5, 9]}
    result = encode(fecli, "-m mean -t y --smoothing 0 --folds 4", table)
    assert result.numbers("c") == pytest.approx([3.75, 3.25, 2, 3])


def test_a_unique_category_says_nothing_of_its_label(fecli):
    labels = np.random.default_rng(0).integers(0, 2, 2000)
    result = encode(fecli, "-m mean -t y -c c", {"c": [f"u{i}" for i in range(2000)], "y": labels})
    assert roc_auc_score(labels, result.numbers("c")) == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("roles", ["", "--time t", "--group g", "--group one"])
@pytest.mark.parametrize("row", [0, 59])
def test_a_label_never_reaches_its_own_code(fecli, roles, row):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"c": rng.choice(list("abc"), 60), "y": rng.normal(size=60)})
    table = table.assign(t=range(60), g=np.arange(60) // 4, one=1)
    before = encode(fecli, f"-m mean -t y {roles}", table).numbers("c")
    assert np.isfinite(before).all()
    table.loc[row, "y"] += 1e-6  # too little to move the row to another stratum
    after = encode(fecli, f"-m mean -t y {roles}", table).numbers("c")
    assert after[row] == before[row]
    assert (after != before).any() or (roles, row) == ("--time t", 59)
