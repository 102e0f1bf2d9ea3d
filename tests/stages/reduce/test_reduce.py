from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis


def cloud(rows=200, columns=5, seed=0):
    rng = np.random.default_rng(seed)
    values = rng.normal(size=(rows, columns)) @ rng.normal(size=(columns, columns)) + 7
    return pd.DataFrame(values).add_prefix("x")


def classes(count=3):
    frame = cloud()
    labels = np.random.default_rng(1).integers(0, count, len(frame))
    return frame + np.eye(5)[labels] * 3, np.array(list("abcd"))[labels]


def turned(axes):
    """The sign of each row's largest loading."""
    return np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(axis=1)])


@pytest.mark.parametrize("shape", [(200, 5), (12, 40)], ids=["tall", "wide"])
@pytest.mark.parametrize("whiten", [False, True])
def test_pca_matches_scikit_learn(fecli, shape, whiten):
    frame = cloud(*shape)
    result = fecli(f"reduce --components 3 {'--whiten' * whiten} --report report.json", frame)
    oracle = PCA(3, whiten=whiten, svd_solver="full").fit(frame)
    assert list(result.frame) == ["pc1", "pc2", "pc3"]
    assert np.allclose(result.frame, oracle.transform(frame))
    assert np.allclose(result.step["explained_variance_ratio"], oracle.explained_variance_ratio_)
    assert np.allclose(pd.DataFrame(result.step["loadings"]).T, oracle.components_)


def test_pca_keeps_95_percent_of_the_standardised_variance(fecli):
    frame = cloud(columns=8) * np.logspace(0, 7, 8)
    result = fecli("reduce --standardize", frame)
    wanted = PCA(0.95).fit_transform((frame - frame.mean()) / frame.std())
    assert np.allclose(result.frame, wanted)
    assert not result.err
    assert "'x7'" in fecli("reduce", frame).err


@pytest.mark.parametrize("order", [[0, 1, 2], [2, 0, 1], [2, 1, 0]])
def test_pca_of_a_line_in_any_row_order(fecli, order):
    table = pd.DataFrame({"a": [1, 2, 3], "b": [2, 4, 6]}).iloc[order]
    assert np.allclose(fecli("reduce", table).frame.T, np.array([-(5**0.5), 0, 5**0.5])[order])


@given(st.integers(2, 9), st.integers(1, 9), st.integers(-150, 150), st.booleans(), st.booleans())
def test_inverse_of_all_axes_gives_the_table_back(fecli, rows, columns, power, whiten, standardize):
    frame = cloud(rows, columns) * 10.0**power
    flags = "--whiten " * whiten + "--standardize" * standardize
    reduced = fecli(f"reduce --components {min(rows, columns)} {flags} --save r.json", frame)
    back = fecli("apply --recipe r.json --inverse", reduced.out).frame
    assert np.allclose(back / 10.0**power, frame / 10.0**power)


def test_a_missing_value_stops_learning_but_not_replay(fecli):
    gappy = "a,b\n1,2\n,4\n3,7\n"
    error = fecli("reduce", gappy, code=1).err
    assert "line 3" in error
    assert "impute" in error
    fecli("reduce --components 2 --save r.json", "a,b\n1,5\n2,5\n4,5\n")
    replayed = fecli("apply --recipe r.json --report report.json", "a,b\n1,5\n2,\n")
    assert replayed.rows[2] == ["", ""]
    assert replayed.step["rows_with_gaps"] == 1


def test_outputs_take_free_names_and_the_names_of_what_they_replace(fecli):
    table = {"pc1": [1, 2, 4], "pc2": ["a", "b", "c"], "x": [3, 1, 2]}
    assert fecli("reduce --components 2", table).rows[0] == ["pc2", "pc1", "pc2_2"]


@pytest.mark.parametrize(
    ("flags", "code"), [("--components 6", 1), ("--components 2.5", 2), ("-m lda", 2)]
)
def test_impossible_requests_are_refused(fecli, flags, code):
    assert fecli(f"reduce {flags}", cloud(), code).err.count("\n") == 1


def test_projection_counts_every_row_by_class(fecli):
    frame, labels = classes()
    result = fecli("reduce -t y --report report.json", frame.assign(y=labels))
    chart = result.step["projection"]
    for label, rows in result.frame.groupby("y"):
        grid = np.zeros((20, 20))
        for x, y, count in chart["counts"][label]:
            grid[x, y] = count
        assert (grid == np.histogram2d(rows.pc1, rows.pc2, chart["edges"])[0]).all()


def test_report_of_a_wide_table_stays_small(fecli):
    fecli("reduce --report report.json", cloud(120, 600))
    assert Path("report.json").stat().st_size < 400_000


@pytest.mark.parametrize("count", [2, 4])
def test_lda_matches_scikit_learn(fecli, count):
    frame, labels = classes(count)
    result = fecli("reduce -m lda -t y --report report.json", frame.assign(y=labels))
    oracle = LinearDiscriminantAnalysis().fit(frame, labels)
    wanted = oracle.transform(frame) * turned(oracle.scalings_.T[: count - 1])
    got = result.frame.drop(columns="y")
    assert np.allclose(got / got.std(), wanted / wanted.std(axis=0, ddof=1))
    within = got - got.groupby(labels).transform("mean")
    assert np.allclose(within.T @ within / (len(frame) - count), np.eye(count - 1))
    assert np.allclose(result.step["explained_variance_ratio"], oracle.explained_variance_ratio_)


def test_lda_ignores_constant_and_collinear_columns(fecli):
    frame, labels = classes()
    plain = fecli("reduce -m lda -t y", frame.assign(y=labels))
    singular = fecli("reduce -m lda -t y", frame.assign(y=labels, c=3, d=frame.x0 - frame.x1))
    assert np.allclose(abs(singular.numbers("ld1")), abs(plain.numbers("ld1")))


def test_lda_keeps_a_direction_in_which_no_class_varies(fecli):
    frame, labels = classes(2)
    axis = fecli("reduce -m lda -t y", frame.assign(y=labels, z=(labels == "b") * 1)).numbers("ld1")
    assert np.corrcoef(axis, labels == "b")[0, 1] == pytest.approx(1)


def test_lda_writes_rows_without_a_target_but_does_not_learn_from_them(fecli):
    frame, labels = classes()
    table = frame.assign(y=np.where(np.arange(len(frame)) < 150, labels, ""))
    whole = fecli("reduce -m lda -t y", table).numbers("ld1")
    assert np.isfinite(whole).sum() == len(frame)
    assert np.allclose(whole[:150], fecli("reduce -m lda -t y", table[:150]).numbers("ld1"))
    assert "at most 2" in fecli("reduce -m lda -t y --components 3", table, code=1).err
