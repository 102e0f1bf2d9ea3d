import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.feature_selection import f_classif, f_regression
from sklearn.metrics import mutual_info_score
from sklearn.metrics.cluster import contingency_matrix, expected_mutual_information

from fecli.stages.select.information import chance_information


def test_mutual_information_matches_scikit_learn(select, planted):
    table = planted("three classes")
    scores = select("-t y", table).found.score
    assert scores["town"] == pytest.approx(mutual_info_score(table.town, table.y))
    rows = table.dropna(subset="gappy")
    deciles = np.digitize(rows.gappy, rows.gappy.quantile(np.arange(1, 10) / 10))
    assert scores["gappy"] == pytest.approx(mutual_info_score(deciles, rows.y))


@given(st.integers(2, 3000), st.integers(2, 400), st.integers(2, 6))
def test_chance_information_is_the_mean_over_shuffles(rows, levels, classes):
    rng = np.random.default_rng(rows)
    table = contingency_matrix(rng.zipf(1.5, rows) % levels, rng.zipf(2, rows) % classes)
    wanted = expected_mutual_information(table, rows)
    assert chance_information(table) == pytest.approx(wanted, rel=0.01, abs=1e-12)


def test_mutual_information_credits_telling_missingness_and_not_a_few_lucky_rows(select, planted):
    table = planted("two classes")
    table["flag"] = np.where((table.y == "p") & (table.b > 0), "yes", "")
    table["rare"] = table.y[:8]
    assert select("-t y --top 4", table).kept == {"size", "gappy", "town", "flag"}


def test_chi2_is_pearsons_statistic(select):
    found = select("-m chi2 -t y", {"x": [0, 2, 1, 1], "y": [0, 0, 1, 1]}).found.loc["x"]
    assert (found.score, found.dof) == (4, 2)
    assert found.p_value == pytest.approx(np.exp(-2))


def test_chi2_matches_scipy_and_alpha_cuts(select, planted):
    table = planted("three classes")
    result = select("-m chi2 -t y --alpha 1e-9 --top 5", table)
    for name in ("town", "code"):
        oracle = stats.chi2_contingency(pd.crosstab(table[name], table.y), correction=False)
        assert list(result.found.loc[name, ["score", "p_value", "dof"]]) == pytest.approx(
            oracle[:3]
        )
    assert result.kept == {"size", "gappy", "town"}


@pytest.mark.parametrize("method", ["chi2", "anova"])
def test_rank_holds_where_p_values_underflow(select, method):
    rng = np.random.default_rng(0)
    y = rng.integers(0, 2, 10_000)
    table = {name: y ^ (rng.random(len(y)) < flips) for name, flips in [("a", 0.2), ("b", 0.1)]}
    found = select(f"-m {method} -t y", table | {"y": y}).found
    assert list(found.p_value) == [0, 0]
    assert found["rank"].to_dict() == {"b": 1, "a": 2}


@pytest.mark.parametrize("kind", ["pearson", "spearman"])
def test_correlation_matches_pandas(select, planted, kind):
    table = planted("amounts").select_dtypes("number").round(1)
    found = select(f"-m correlation -t y {'--spearman' * (kind == 'spearman')}", table).found
    wanted = table.corr(kind).y[found.index]
    assert np.allclose(found.correlation, wanted)
    assert np.allclose(found.score, wanted.abs())


def test_correlation_takes_numbered_classes_as_numbers(select):
    table = pd.DataFrame({"x": [1, 4, 2, 8, 5, 7], "y": [3, 3, 4, 9, 4, 9]})
    assert select("-m correlation -t y", table).found.score["x"] == pytest.approx(table.corr().x.y)


def test_anova_matches_scikit_learn_and_scipy(select, planted):
    for task, oracle in [("three classes", f_classif), ("amounts", f_regression)]:
        table = planted(task)
        found = select("-m anova -t y", table).found[["score", "p_value"]]
        wanted = np.transpose(oracle(table[["size", "b"]], table.y))
        assert np.allclose(found.loc[["size", "b"]], wanted, atol=0)
    wanted = stats.f_oneway(*(rows.y for _, rows in table.groupby("town")))
    assert np.allclose(found.loc["town"], wanted, atol=0)


def test_information_value_by_hand(select):
    table = {"x": list("aaaabbbb") + [""] * 2, "y": [1, 1, 1, 0, 1, 0, 0, 0, 1, 0]}
    wanted = 2 * (3.5 - 1.5) / 5 * np.log(3.5 / 1.5)
    assert select("-m iv -t y", table).found.score["x"] == pytest.approx(wanted)


def test_variance_must_be_over_the_threshold(select):
    table = {
        "flat": [0.1] * 3,
        "tiny": [1e-200, 2e-200, 3e-200],
        "one": [1, 2, 3],
        "wide": [0, 5, 10],
    }
    table |= {"same": list("aaa"), "text": list("abc")}
    assert select("-m variance", table).rows[0] == ["tiny", "one", "wide", "text"]
    result = select("-m variance --threshold 1", table)
    assert result.rows[0] == ["wide", "text"]
    assert result.found.score["wide"] == 25


def test_redundant_keeps_the_better_of_each_pair(select, planted):
    table = planted("amounts")
    table["blurred"] = table["size"] + table.b * 0.25
    table["Place"] = table.town.map({"north": "1st", "south": "2nd", "west": "3rd"})
    table["sunny"] = np.where(table.town == "south", "yes", "no")
    table["twin"] = -table.gappy.where(table.c < 1)
    result = select("-m redundant -t y", table)
    removed = result.found[~result.found.selected]
    assert removed.closest.to_dict() == {"blurred": "size", "town": "Place", "twin": "gappy"}
    assert removed.correlation["blurred"] == pytest.approx(table["size"].corr(table.blurred))


def test_redundant_correlates_the_rows_that_both_columns_have(select, planted):
    table = planted("amounts")[["gappy", "y"]]
    table.loc[:99, "y"] = np.nan
    found = select("-m redundant --max-correlation 0.1", table).found
    assert found.correlation["y"] == pytest.approx(abs(table.gappy.corr(table.y)))


def test_keep_and_drop_go_by_name_alone(fecli):
    table = "id,user_id,a,empty,split,note,y\n1,1,007,,train,n,0\n2,2,2.50,,test,m,1\n"
    kept = fecli("select -m keep -c a -t y --exclude note", table)
    assert kept.out == "a,split,note,y\n007,train,n,0\n2.50,test,m,1\n"
    assert fecli("select -m drop -c '*id,empty,split'", table).rows[0] == ["a", "note", "y"]
    assert fecli("select -m drop -c '*' -t y", table).rows[0] == ["split", "y"]
    assert "--columns" in fecli("select -m keep", table, code=2).err
    assert "no column at all" in fecli("select -m drop -c a", "a\n1\n", code=1).err


@pytest.mark.parametrize("method", ["correlation", "anova"])
def test_linear_filters_match_scipy_on_a_long_table(fecli, method):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=140_000)
    x = (rng.normal(size=len(y)) + 0.02 * y).round(2)
    step = fecli(f"select -m {method} -t y -o out.csv --report report.json", {"x": x, "y": y}).step
    assert step["columns"]["x"]["p_value"] == pytest.approx(stats.pearsonr(x, y).pvalue, 1e-7)


@pytest.mark.parametrize("gaps", [0, 0.1])
def test_redundant_compares_all_pairs_of_a_wide_table(fecli, gaps):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 1100)).round(2)
    x[:, -1] = -2 * x[:, 0]
    x[rng.random(x.shape) < gaps] = np.nan
    table = pd.DataFrame(x, columns=[f"x{i:04}" for i in range(1100)])
    step = fecli("select -m redundant -o out.csv --report report.json", table).step
    assert step["removed"] in (["x0000"], ["x1099"])
    for name, found in step["columns"].items():
        if found["closest"]:
            expected = abs(table[name].corr(table[found["closest"]]))
            assert found["correlation"] == pytest.approx(expected)


def test_correlation_keeps_its_digits_in_a_long_column_that_drifts_far_from_zero(select):
    rng = np.random.default_rng(0)
    steps = np.arange(140_000)
    table = pd.DataFrame({"x": 10**15 + steps, "y": steps + rng.integers(0, 10**5, len(steps))})
    found = select("-m correlation -t y", table).found
    assert found.score["x"] == pytest.approx(np.corrcoef(steps, table.y)[0, 1], rel=1e-12)
