import numpy as np
import pandas as pd
import pytest
from scipy import stats

RNG = np.random.default_rng(0)
SKEWED = RNG.lognormal(1, 0.8, 400)
SIGNED = RNG.gamma(2, 3, 400) - 4


def transform(fecli, options, values, code=0):
    line = f"transform {options} --report report.json --save recipe.json"
    return fecli(line, {"x": values, "k": "a"}, code)


@pytest.mark.parametrize("values", [SKEWED, SIGNED, -SKEWED, RNG.gamma(2, 3, 30_000) - 4])
def test_yeojohnson_matches_scipy(fecli, values):
    result = transform(fecli, "", values)
    wanted, power = stats.yeojohnson(values)
    found = result.step["columns"]["x"]
    assert found["lambda"] == pytest.approx(power, abs=1e-5)
    assert result.numbers("x") == pytest.approx(stats.yeojohnson(values, found["lambda"]))
    assert found["skew_before"] == pytest.approx(pd.Series(values).skew())
    assert found["skew_after"] == pytest.approx(pd.Series(wanted).skew(), abs=1e-4)
    assert found["approximate"] == (len(values) > 2000)


@pytest.mark.parametrize("values", [SKEWED, SKEWED.round() + 1, RNG.gamma(2, 3, 30_000)])
def test_boxcox_matches_scipy(fecli, values):
    result = transform(fecli, "-m boxcox", values)
    found = result.step["columns"]["x"]
    assert found["lambda"] == pytest.approx(stats.boxcox(values)[1], abs=1e-5)
    assert result.numbers("x") == pytest.approx(stats.boxcox(values, found["lambda"]))
    assert (found["shift"], found["scale"]) == (0, 1)


def test_boxcox_on_the_oven_data(fecli, data):
    result = fecli(f"transform -m boxcox {data}/published/radiation.csv --report report.json")
    (found,) = result.step["columns"].values()
    assert found["lambda"] == pytest.approx(0.2759, abs=1e-4)


@pytest.mark.parametrize("power", [-1, 0, 0.5, 2])
def test_a_given_lambda_is_used(fecli, power):
    boxcox = transform(fecli, f"-m boxcox --lambda {power}", SKEWED).numbers("x")
    assert boxcox == pytest.approx(stats.boxcox(SKEWED, power))
    yeojohnson = transform(fecli, f"--lambda {power}", SIGNED).numbers("x")
    assert yeojohnson == pytest.approx(stats.yeojohnson(SIGNED, power))


@pytest.mark.parametrize("method", ["boxcox", "yeojohnson"])
@pytest.mark.parametrize(
    "values",
    [
        [1000, 1001, 1003, 1010, 1040],
        [1990, 2015, 2018, 2019, 2020],
        [1e-300, 1e-200, 1e-3, 1e200, 1e300],
        [1e100, 8e100, 9e100, 9.1e100, 9.2e100],
        [1.7e9 + step for step in (0, 1, 2, 3, 900)],
    ],
)
def test_a_power_keeps_distinct_values_apart(fecli, method, values):
    result = transform(fecli, f"-m {method} --number x", values)
    assert (np.diff(result.numbers("x")) > 0).all()
    assert abs(result.step["columns"]["x"]["lambda"]) <= 5


@pytest.mark.parametrize("method", ["boxcox", "yeojohnson"])
def test_a_long_tail_on_a_sparse_column_is_not_flattened(fecli, method):
    tail = [1, 2, 3, 1e7, 1e7 + 1, 1e8]
    result = transform(fecli, f"-m {method}", [0] * 2000 + tail)
    assert "would merge" in result.err
    back = fecli("apply --recipe recipe.json --inverse", result.out)
    assert back.numbers("x")[2000:] == pytest.approx(tail, rel=1e-6)


@pytest.mark.parametrize("method", ["boxcox", "yeojohnson"])
def test_a_value_far_past_the_training_range_comes_back_or_stops(fecli, method):
    transform(fecli, f"-m {method}", [0] * 950 + list(range(400, 20_001, 400)))
    line = "apply --recipe recipe.json"
    back = fecli(f"{line} --inverse", fecli(line, {"x": [100_000, 300_000]}).out)
    assert back.numbers("x") == pytest.approx([100_000, 300_000], rel=1e-6)
    for value in (1e25, 1e200):
        stopped = fecli(f"{line} --inverse", fecli(line, {"x": [value]}).out, code=1)
        assert "cannot be undone" in stopped.err


def test_the_scale_is_the_geometric_mean(fecli):
    values = [1000, 1001, 1003, 1010, 1040]
    found = transform(fecli, "-m boxcox", values).step["columns"]["x"]
    assert (found["lambda"], found["scale"]) == pytest.approx((-5, stats.gmean(values)))


@pytest.mark.parametrize(
    ("options", "values", "wanted"),
    [
        ("-m log --base 10", [1, 1000, None], ["0", "3", ""]),
        ("-m log --base 2", [0, 7], ["0", "3"]),
        ("-m log --base 2 --shift auto", [-5, 2], ["0", "3"]),
        ("-m log --base 2 --shift auto", [2, 8], ["1", "3"]),
        ("-m log --base 2 --shift 4", [-2, 4], ["1", "3"]),
        ("-m log", [0, 1e-20], ["0", "1e-20"]),
        ("-m sqrt", [0, 9], ["0", "3"]),
        ("-m quantile", [5, 1, 5, None, 9, 2], ["0.625", "0", "0.625", "", "1", "0.25"]),
    ],
)
def test_exact_values(fecli, options, values, wanted):
    assert transform(fecli, options, values).cells["x"] == wanted


@pytest.mark.parametrize("options", ["-m log", "-m boxcox", "-m sqrt", "-m log --shift 1"])
def test_negative_values_name_the_remedies(fecli, options):
    error = transform(fecli, options, [3, -2, 5], code=1).err
    assert all(word in error for word in ("line 3", "-2", "--shift", "yeojohnson"))


@pytest.mark.parametrize("method", ["log", "boxcox", "sqrt"])
def test_new_values_out_of_range_are_clipped_and_counted(fecli, method):
    lowest = transform(fecli, f"-m {method}", [2, 5, 30]).numbers("x")[0]
    result = fecli("apply --recipe recipe.json --report report.json", {"x": [-4, 1]})
    assert result.numbers("x")[0] == lowest > result.numbers("x")[1]
    assert result.step["columns"]["x"]["clipped"] == 1


@pytest.mark.parametrize(("rows", "tolerance"), [(500, 1e-9), (20_000, 0.01)])
def test_normal_scores_follow_the_ranks(fecli, rows, tolerance):
    values = np.random.default_rng(1).lognormal(size=rows) * (np.arange(rows) % 3 > 0)
    wanted = stats.norm.ppf((stats.rankdata(values) - 0.5) / rows)
    found = transform(fecli, "-m quantile --normal", values).numbers("x")
    assert found == pytest.approx(wanted, abs=tolerance)


@pytest.mark.parametrize(
    "options",
    [
        "-m yeojohnson",
        "-m boxcox --shift auto",
        "-m log --shift auto",
        "-m log --shift 9 --base 3",
        "-m sqrt --shift 4",
        "-m quantile --normal",
    ],
)
def test_inverse_gives_the_values_back(fecli, options):
    values = np.append(SIGNED, np.nan)
    back = fecli("apply --recipe recipe.json --inverse", transform(fecli, options, values).out)
    assert back.numbers("x") == pytest.approx(values, nan_ok=True)
