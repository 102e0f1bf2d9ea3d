import numpy as np
import pandas as pd
import pytest

NUMBERS = list("abcdef")
REASONS = ["reason_1", "effect_1", "reason_2", "effect_2"]
FENCES = ["auto", "iqr", "sigma", "mad"]
ROW_METHODS = ["gaussian", "mixture --components 2", "knn", "dbscan", "kmeans", "lof", "ensemble"]
ROW_METHODS += ["forest --trees 10", "regression --response a"]


def planted(rows=800, odd=24):
    """Related columns of many scales, and the column that is wrong in each of the first rows."""
    random = np.random.default_rng(0)
    values = random.normal(size=(rows, 6)) + random.normal(size=(rows, 1))
    causes = random.integers(6, size=odd)
    values[np.arange(odd), causes] = random.choice([-11, 11], odd)
    frame = pd.DataFrame(values * 10.0 ** np.arange(6), columns=NUMBERS)
    frame["kind"] = random.choice(list("pqr"), rows)
    frame.loc[odd::19, "c"] = np.nan
    return frame, np.take(NUMBERS, causes)


@pytest.mark.parametrize("method", FENCES + ROW_METHODS)
def test_planted_causes_come_first_and_replay_agrees(fecli, method):
    frame, causes = planted()
    line = f"outliers -m {method} -c {','.join(NUMBERS)}" + ",kind" * (method in ROW_METHODS)
    found = fecli(f"{line} --explain 2 --save own.json", frame).frame
    assert list(found)[-4:] == REASONS
    assert (found.reason_1[: len(causes)] == causes).mean() >= 0.95
    assert (found.effect_1 >= found.effect_2).all()
    assert not (found.reason_1 == "c")[frame.c.isna()].any()
    fecli(f"{line} --save plain.json", frame)
    for replay in "own.json", "plain.json --explain 2":
        again = fecli(f"apply --recipe {replay}", frame[:30]).frame
        pd.testing.assert_frame_equal(again, found[:30], check_dtype=False)
    assert fecli("apply --recipe own.json --explain 1", frame[:0]).rows[0][-2:] == REASONS[:2]


def test_a_fence_gives_the_excess_and_no_reason_within(fecli):
    frame = pd.DataFrame({"a": [1, 2, 3, 4, 15], "b": [-5, 2, 3, 4, 5]})  # fences at -1 and 7
    found = fecli("outliers -m iqr --explain 1 --action clip", frame).frame
    assert found.reason_1.fillna("").tolist() == ["b", "", "", "", "a"]
    assert found.effect_1.tolist() == [0.5, 0, 0, 0, 1]


def test_gaussian_shares_are_the_falls_in_distance(fecli):
    x = np.random.default_rng(0).uniform(size=(200, 3)) @ np.tri(3)
    found = fecli("outliers -m gaussian --explain 1", pd.DataFrame(x, columns=list("abc"))).frame

    def squares(part):
        offsets = part - part.mean(axis=0)
        return (offsets @ np.linalg.inv(np.cov(part.T)) * offsets).sum(axis=1)

    falls = np.array([squares(x) - squares(np.delete(x, at, axis=1)) for at in range(3)])
    np.testing.assert_allclose(found.effect_1, falls.max(axis=0) / falls.sum(axis=0), atol=1e-5)


@pytest.mark.parametrize(("own", "flag"), [(", explain: 1", ""), ("", "--explain 1")])
def test_reasons_name_the_input_columns(fecli, write, own, flag):
    frame, _ = planted(odd=0)
    frame.loc[:3, "kind"] = "odd"
    steps = f"[{{encode: onehot}}, {{outliers: {{method: knn{own}}}}}]"
    write("in.csv", frame)
    write("p.yaml", f"input: in.csv\nsteps: {steps}\n")
    fecli("run p.yaml --into out")
    found = fecli(f"apply --recipe out/recipe.json {flag}", frame).frame
    assert set(found.reason_1[:4]) == {"kind"}
    assert set(found.reason_1) <= set(frame)


def test_reasons_are_no_features_for_the_next_command(fecli):
    found = fecli("outliers -m ensemble --explain 2", planted()[0]).frame
    for line in "scale", "encode -m onehot":
        pd.testing.assert_frame_equal(fecli(line, found).frame[REASONS], found[REASONS])


@pytest.mark.parametrize("method", ["iqr", "ensemble"])
def test_the_report_lists_the_oddest_rows(fecli, method):
    frame, causes = planted()
    oddest = fecli(f"outliers -m {method} --report report.json", frame).step["oddest"]
    assert len(oddest) == 20
    assert [each["score"] for each in oddest] == sorted(each["score"] for each in oddest)[::-1]
    for each in oddest:
        assert each["reasons"][0]["column"] == causes[each["row"] - 1]
