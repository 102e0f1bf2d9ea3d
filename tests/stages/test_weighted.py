"""Weighted results against values worked by hand or by NumPy, and rounding noise."""

import numpy as np
import pandas as pd
import pytest

from fecli.numerics.moments import mean_and_std, quantiles

GAPPY = "x,w\n1,1\n10,9\n,1\n"


@pytest.mark.parametrize(("method", "fill"), [("mean", 9.1), ("median", 10), ("mode", 10)])
def test_fills(fecli, method, fill):
    assert fecli(f"impute -m {method} --weight w", GAPPY).numbers("x")[2] == pytest.approx(fill)


def test_a_step_may_count_rows_alike(fecli, write):
    assert fecli("impute -m mean --weight w --no-weighted", GAPPY).cells["x"][2] == "5.5"
    write("p.yaml", "weight: w\nsteps: [{impute: {method: mean, weighted: false}}, scale]")
    result = fecli("run p.yaml", GAPPY)
    assert result.cells["w"] == ["1", "9", "1"]
    copies = np.repeat([1, 10, 5.5], [1, 9, 1])
    assert result.numbers("x")[0] == pytest.approx((1 - copies.mean()) / copies.std(ddof=1))


@pytest.mark.parametrize("seed", range(20))
def test_quantiles_are_those_of_copies_and_move_smoothly_between(seed):
    random = np.random.default_rng(seed)
    values, shares = random.normal(size=seed + 1).round(1), np.linspace(0, 1, 41)
    weights = random.integers(1, 5, len(values)).astype(float)
    wanted = np.quantile(values.repeat(weights.astype(int)), shares)
    assert quantiles(values, shares, weights) == pytest.approx(wanted)
    assert quantiles(values, shares, weights + 1e-7) == pytest.approx(wanted, abs=1e-4)
    uneven = quantiles(values, shares, random.lognormal(0, 2, len(values)))
    assert (np.diff([values.min(), *uneven, values.max()]) >= -1e-12).all()


def test_fractional_moments():
    values, weights = np.array([1, 4, np.nan, 6]), np.array([0.5, 2.25, 9, 1.5])
    known = ~np.isnan(values)
    mean = np.average(values[known], weights=weights[known])
    std = np.sqrt(weights[known] @ (values[known] - mean) ** 2 / 3.25)
    assert mean_and_std(values, weights=weights) == pytest.approx((mean, std))


@pytest.mark.parametrize(
    "line",
    [
        *(f"impute -m {method} --by g" for method in ("mean", "median", "mode")),
        "impute -m reweight -c x --by g",
        "derive -m group -c x --by g --stats count,sum,mean,std,distinct,min",
        "transform -m quantile",
        "encode -m mean --min-count 3",
        "encode -m onehot --max-levels 3",
        *(f"bin -m {method} --labels woe" for method in ("kmeans", "entropy", "monotonic")),
        "reduce -c z,v --whiten --standardize --components 2",
    ],
)
def test_other_options_and_many_distinct_values(fecli, line):
    random, size = np.random.default_rng(1), 3000
    rows = pd.DataFrame(random.normal(size=(size, 3)), columns=list("xzv"))
    rows["y"] = (rows.x + random.normal(size=size) > 0).astype(int)
    rows["g"] = [f"g{code}" for code in random.geometric(0.3, size)]
    rows.loc[::7, "x"] = np.nan
    weights = random.integers(0, 4, size)

    def replayed(table, flags=""):
        fecli(f"{line} -t y {flags} --save r.json", table)
        return fecli("apply --recipe r.json", rows[:400]).frame

    copied = replayed(rows.loc[rows.index.repeat(weights)])
    pd.testing.assert_frame_equal(replayed(rows.assign(w=weights), "--weight w"), copied)


def test_rows_of_no_weight_are_written_and_the_others_stay_out_of_fold(fecli):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"c": random.choice(list("abc"), 90), "y": random.normal(size=90)})
    rows["w"] = np.arange(90) % 3
    codes = fecli("encode -m mean -t y --weight w --save r.json", rows).numbers("c")
    replayed = fecli("apply --recipe r.json", rows).numbers("c")
    assert ((codes == replayed) == (rows.w == 0)).all()


def test_a_row_with_no_target_needs_no_weight(fecli):
    assert (
        fecli("scale -m minmax -t y --weight w", "x,y,w\n0,a,1\n2,b,1\n4,,\n").cells["x"][2] == "2"
    )
    assert "missing or negative" in fecli("scale -t y --weight w", "x,y,w\n0,a,1\n2,b,\n", 1).err
    assert "over 0" in fecli("scale --weight w", "x,w\n0,0\n2,0\n", 1).err


def test_weights_that_a_step_made_count_where_they_can(fecli, write):
    table = "g,x,z\na,1,0\na,,0\na,,0\nb,2,4\nb,3,4\n"
    reweight = "{impute: {method: reweight, columns: [x], by: [g]}}"
    write("p.yaml", f"steps: [{reweight}, {{scale: {{ddof: 0}}}}, {{outliers: {{method: knn}}}}]")
    result = fecli("run p.yaml", table)
    assert result.numbers("sample_weight") == pytest.approx([3, 1, 1])
    assert result.numbers("z")[0] == pytest.approx(-1.6 / np.std([0, 0, 0, 4, 4]))
    assert "outliers knn cannot use 'sample_weight'" in result.err


@pytest.mark.parametrize(("method", "neutral"), [("woe", 0), ("mean --min-count 30", 30 / 80)])
def test_a_new_category_is_neutral_though_rare_ones_are_pooled(fecli, method, neutral):
    table = {"c": ["A"] * 60 + ["B"] * 20, "y": [0, 1] * 30 + [0] * 20}
    fecli(f"encode -t y -m {method} --save r.json", table)
    rare, new = fecli("apply --recipe r.json", "c\nB\nC\n").numbers("c")
    assert new == pytest.approx(neutral)
    assert rare < neutral - 0.3


@pytest.mark.parametrize("method", ["group", "window --window 3"])
def test_equal_values_have_no_spread(fecli, method):
    table = {"g": list("aaaaabbbbb"), "x": [0.1] * 5 + [1e9 + 0.7] * 5}
    *_, stds = fecli(f"derive -m {method} -c x --by g --stats std", table).cells.values()
    assert set(stds) - {""} == {"0"}


@pytest.mark.parametrize("method", ["zscore", "minmax", "robust"])
def test_rounding_noise_is_not_scaled_up(fecli, method):
    table = {"noise": [0.3, 0.1 + 0.2] * 2, "tiny": [1e-17, 3e-17] * 2}
    result = fecli(f"scale -m {method}", table)
    assert result.numbers("noise") == pytest.approx([0] * 4, abs=1e-15)
    assert np.ptp(result.numbers("tiny")) > 0.99
