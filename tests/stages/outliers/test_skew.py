import numpy as np
import pandas as pd
import pytest

from fecli.stages.outliers.skew import Auto

SHAPES = {
    "normal": lambda random, size: random.normal(50, 10, size),
    "lognormal": lambda random, size: random.lognormal(0, 1, size),
    "wide lognormal": lambda random, size: random.lognormal(0, 2, size),
    "left tail": lambda random, size: -random.lognormal(0, 1, size),
    "pareto": lambda random, size: random.pareto(1.5, size),
    "counts": lambda random, size: random.poisson(0.7, size) * 1.0,
    "mostly zero": lambda random, size: random.lognormal(0, 1, size) * (random.random(size) < 0.2),
}


def beyond(values, new=None):
    lower, upper = Auto().fence(np.sort(values))
    judged = values if new is None else new
    return (judged < lower) | (judged > upper)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rows", [200, 3000])
def test_few_clean_rows_of_ten_columns_are_flagged(shape, rows):
    tables = SHAPES[shape](np.random.default_rng(0), (10, 10, rows))
    assert np.mean([np.any([*map(beyond, table)], axis=0) for table in tables]) < 0.03


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("sign", [1, -1])
def test_gross_errors_are_caught(shape, sign):
    values = SHAPES[shape](np.random.default_rng(0), 2000)
    values[:20] = sign * 100 * np.abs(values).max()
    assert beyond(values)[:20].all()


def test_the_threshold_is_tukeys_on_a_normal_column():
    values = np.sort(np.random.default_rng(0).normal(size=200_000))
    assert Auto(threshold=1).fence(values) == pytest.approx((-2.02, 2.02), abs=0.04)


def test_it_is_the_default_and_works_on_few_rows(fecli):
    result = fecli("outliers --report report.json", "x\n1\n2\n3\n100\n4\n5\n")
    assert result.step["method"] == "auto"
    assert result.cells["outlier"] == list("000100")


@pytest.mark.parametrize("name", ["ames_train.csv", "cicids2017_friday_head.csv"])
def test_real_tables(fecli, data, name):
    result = fecli("outliers", pd.read_csv(data / "real" / name))
    assert 0 < result.numbers("outlier").mean() < 0.03
