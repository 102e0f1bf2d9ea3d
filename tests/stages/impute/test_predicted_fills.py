import numpy as np
import pandas as pd
import pytest
from scipy.stats import multivariate_normal
from sklearn.linear_model import LinearRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

REPORT = "--report report.json"
PREDICTING = ["hot-deck", "knn", "em", "model"]


def linked(rows, gaps=0.0):
    """A table of related columns, and the same with gaps."""
    rng = np.random.default_rng(0)
    values = rng.normal(size=(rows, 1)) + 0.4 * rng.normal(size=(rows, 4))
    whole = pd.DataFrame(values * [1, 10, 100, 1000] + 5, columns=list("abcd"))
    return whole, whole.mask(rng.random(whole.shape) < gaps)


def error(filled, whole, gappy):
    return np.sqrt(np.nanmean(((filled - whole) / whole.std()).where(gappy.isna()) ** 2))


@pytest.mark.parametrize(("flags", "z"), [("", "1"), ("--no-standardize", "9")])
def test_distance_is_measured_in_standard_units(fecli, flags, z):
    table = "age,pay,z\n20,1000,1\n60,1100,9\n40,3000,5\n21,1090,\n"
    assert fecli(f"impute -m knn --neighbors 1 {flags}", table).cells["z"][3] == z


@pytest.mark.parametrize(
    ("flags", "k", "p"),
    [
        ("knn", 5, 2),
        ("knn --neighbors 3 --distance manhattan", 3, 1),
        ("knn --distance minkowski --p 3", 5, 3),
        ("hot-deck", 1, 2),
    ],
)
def test_donors_match_scikit_learn(fecli, flags, k, p):
    _, table = linked(300, gaps=0.15)
    points = (table - table.mean()) / table.std(ddof=0)
    donors, got = points.dropna(), fecli(f"impute -m {flags}", table).frame
    for row in table.index[table.isna().any(axis=1)][:40]:
        known = table.loc[row].notna().to_numpy()
        model = KNeighborsRegressor(k, weights="distance", p=p)
        model.fit(donors.to_numpy()[:, known], table.dropna().to_numpy()[:, ~known])
        wanted = model.predict(points.to_numpy()[[row]][:, known])[0]
        assert got.to_numpy()[row, ~known] == pytest.approx(wanted)


def test_text_is_filled_by_weighted_vote(fecli):
    table, _ = linked(200)
    words = pd.Series(np.random.default_rng(1).choice(list("uvw"), 200))
    got = fecli("impute -m knn --no-standardize", table.assign(word=words[:150])).cells["word"]
    model = KNeighborsClassifier(weights="distance").fit(table[:150], words[:150])
    assert got[150:] == list(model.predict(table[150:]))


@pytest.mark.parametrize("method", PREDICTING)
def test_text_predicts_numbers(fecli, method):
    table = {"town": ["a", "b"] * 100, "x": [10, 20] * 99 + ["", ""]}
    assert fecli(f"impute -m {method}", table).numbers("x")[-2:] == pytest.approx([10, 20], 0.01)


@pytest.mark.parametrize("method", PREDICTING)
def test_fills_work_when_no_row_is_complete(fecli, method):
    whole, _ = linked(400)
    gappy = whole.mask(np.arange(400)[:, None] % 4 == np.arange(4))
    assert error(fecli(f"impute -m {method}", gappy).frame, whole, gappy) < 0.7


@pytest.mark.parametrize("method", PREDICTING)
def test_a_row_with_no_predictor_gets_a_central_value(fecli, method):
    table = {"x": [1, 2, 3, 4, 5, 6, 7, 8, 9, ""], "y": 0}
    assert fecli(f"impute -m {method} -t y", table).numbers("x")[-1] == pytest.approx(5)


@pytest.mark.parametrize("method", PREDICTING)
def test_neither_the_target_nor_unnamed_predictors_sway_a_fill(fecli, method):
    whole, gappy = linked(100, gaps=0.2)
    table = whole.assign(a=gappy.a)
    alone = fecli(f"impute -m {method}", table[["a", "b"]]).numbers("a")
    for flags in ("--using b -c a", "-t c --exclude d"):
        assert fecli(f"impute -m {method} {flags}", table).numbers("a") == pytest.approx(alone)


@pytest.mark.parametrize("method", PREDICTING)
@pytest.mark.parametrize("is_text", [False, True])
def test_a_target_that_is_filled_still_predicts_nothing(fecli, method, is_text):
    whole, table = linked(100, gaps=0.2)
    table["b"] = whole.b
    table["y"] = np.where(whole.a > 5, "high", "low") if is_text else whole.a
    fecli(f"impute -m {method} -t y -c a,y --save r.json", table)
    blind = fecli("apply --recipe r.json", table.drop(columns="y")).numbers("a")
    assert fecli("apply --recipe r.json", table).numbers("a") == pytest.approx(blind)


@pytest.mark.parametrize("flags", ["", "--no-standardize --distance minkowski --p 20"])
def test_knn_does_not_overflow(fecli, flags):
    table = {"x": [1e308, -1e308, 1e308, ""], "y": [1, 2, 3e200, 2.5]}
    assert np.isfinite(fecli(f"impute -m knn {flags}", table).numbers("x")).all()


def test_cold_deck_copies_from_the_reference_and_replays_without_it(fecli, write):
    earlier = write("earlier.csv", "Size,price,kind\n1,10,s\n5,50,m\n9,90,l\n")
    table = "size,price,kind\n8,,\n8.1,7,x\n2,,\n"
    result = fecli("impute -m cold-deck --reference earlier.csv --save r.json", table)
    assert result.out == "size,price,kind\n8,90,l\n8.1,7,x\n2,10,s\n"
    earlier.unlink()
    assert fecli("apply --recipe r.json", table).out == result.out


def test_cold_deck_by_key(fecli, write):
    write("earlier.csv", "id,x\n1,10\n2,20\n2,21\n2,\n")
    result = fecli("impute -m cold-deck --reference earlier.csv --key id", "id,x\n2,\n3,\n1,5\n")
    assert result.cells["x"] == ["21", "", "5"]
    assert "some values in 'x' are still missing" in result.err


def test_cold_deck_fills_a_column_that_is_wholly_empty(fecli, write):
    write("earlier.csv", "k,x,word\n1,10,a\n2,20,b\n")
    for flags in ("", "--key k"):
        result = fecli(
            f"impute -m cold-deck --reference earlier.csv {flags}", "k,x,word\n2,,\n1,,\n"
        )
        assert result.out == "k,x,word\n2,20,b\n1,10,a\n"


def test_cold_deck_names_what_the_reference_lacks(fecli, write):
    write("earlier.csv", "other,x\n1,2\n")
    line = "impute -m cold-deck --reference earlier.csv --key k"
    assert "earlier.csv has no column 'k'" in fecli(line, "k,x\n1,\n2,3\n", code=1).err


def test_em_gives_the_published_estimates(fecli, data):
    step = fecli(f"impute -m em {data}/published/apple.csv {REPORT}").step
    means = [step["columns"][name]["mean"] for name in ("size", "worms")]
    assert means == pytest.approx([14.7222, 49.3333], abs=5e-5)
    wanted = [[89.534, -90.697], [-90.697, 114.695]]
    np.testing.assert_allclose(step["covariance"], wanted, atol=5e-4)


def test_em_reaches_the_maximum_and_fills_conditional_means(fecli):
    table = linked(80, gaps=0.25)[1].dropna(how="all")
    result = fecli(f"impute -m em {REPORT}", table)
    mean = np.array([result.step["columns"][name]["mean"] for name in table])
    covariance, rows = np.array(result.step["covariance"]), table.to_numpy()

    def likelihood(mean, covariance):
        return sum(
            multivariate_normal(mean[has], covariance[has][:, has]).logpdf(row[has])
            for row, has in zip(rows, ~np.isnan(rows), strict=True)
        )

    best = likelihood(mean, covariance)
    assert result.step["log_likelihood"] == pytest.approx(best)
    for factor in (0.99, 1.01):
        assert likelihood(mean * factor, covariance) < best > likelihood(mean, covariance * factor)
    for row, has, got in zip(rows, ~np.isnan(rows), result.frame.to_numpy(), strict=True):
        pull = np.linalg.solve(covariance[has][:, has], (row - mean)[has])
        expected = (mean + covariance[:, has] @ pull).clip(np.nanmin(rows, 0), np.nanmax(rows, 0))
        assert got == pytest.approx(expected, rel=1e-5, abs=1e-4)


@pytest.mark.parametrize("method", ["em", "model"])
def test_exact_relations_and_constant_columns(fecli, method):
    table = {"x": range(8), "twice": range(0, 16, 2), "same": 7, "y": [1, 4, 7, 10, 13, 16, "", 22]}
    assert fecli(f"impute -m {method}", table).numbers("y")[-2] == pytest.approx(19, abs=1e-4)


def test_model_is_close_to_least_squares(fecli):
    table, _ = linked(1000)
    got = fecli("impute -m model", table.assign(a=table.a[:900])).numbers("a")[900:]
    model = LinearRegression().fit(table[list("bcd")][:900], table.a[:900])
    assert got == pytest.approx(model.predict(table[list("bcd")][900:]), abs=0.05)


def test_model_predicts_text(fecli):
    table = {"x": [*range(40), 2, 37], "word": ["low"] * 20 + ["high"] * 20 + ["", ""]}
    assert fecli("impute -m model", table).cells["word"][-2:] == ["low", "high"]


def test_a_mostly_missing_text_column_does_not_upset_the_chain(fecli, data):
    ages = fecli(f"impute -m model {data}/real/titanic.csv -t Survived").numbers("Age")
    assert ages.min() > -15 and ages.max() == 80


@pytest.mark.parametrize("method", ["knn", "em", "model"])
def test_hidden_cells_of_real_data_are_filled_far_better_than_by_the_mean(fecli, data, method):
    whole = pd.read_csv(data / "real/california_housing.csv").iloc[:, :8]
    gappy = whole.mask(np.random.default_rng(0).random(whole.shape) < 0.1)
    filled = fecli(f"impute -m {method}", gappy).frame
    assert error(filled, whole[filled.columns], gappy) < 0.65


def test_knn_fills_a_wide_real_table_with_no_complete_row(fecli, data):
    result = fecli(f"impute -m knn {data}/real/ames_train.csv -t SalePrice")
    assert not {"", "NA"} & {cell for row in result.rows for cell in row}


@pytest.mark.parametrize("method", ["model", "em"])
def test_fills_stay_within_the_training_range(fecli, method):
    table = "x,flag\n1,0\n2,0\n3,0\n4,1\n5,1\n6,1\n12,\n"
    assert fecli(f"impute -m {method} --save r.json", table).numbers("flag")[-1] == 1
    replayed = fecli("apply --recipe r.json", "x,flag\n-50,\n,9\n")
    assert (replayed.numbers("flag")[0], replayed.numbers("x")[1]) == (0, 12)
