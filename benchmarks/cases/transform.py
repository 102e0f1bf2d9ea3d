from functools import partial

import numpy as np

from benchmarks.case import case, same_answer

# Two searches for the likeliest power stop at slightly different places.
same_power = partial(same_answer, tolerance=1e-4)


def same_ranks(ours, report, theirs):
    """scikit-learn estimates its quantiles from a sample, and sends ties at an end to that end."""
    return same_answer(ours, report, theirs.filter(regex="^x"), tolerance=0.02)


def three_columns(rows, rng):
    import polars as pl

    return pl.DataFrame({f"x{i}": rng.gamma(2 + i, 10, rows) for i in range(3)})


@case("transform -m yeojohnson -t target", floor=10, agree=same_power)
def transform_yeojohnson(frame):
    from sklearn.preprocessing import PowerTransformer

    numbers = frame.filter(regex="^[xn]").columns
    frame[numbers] = PowerTransformer(standardize=False).fit_transform(frame[numbers])
    return frame


@case("transform -m boxcox", floor=10, table=three_columns, agree=same_power)
def transform_boxcox(frame):
    from sklearn.preprocessing import PowerTransformer

    frame[:] = PowerTransformer("box-cox", standardize=False).fit_transform(frame)
    return frame


@case("transform -m log -t target", floor=10)
def transform_log(frame):
    numbers = frame.filter(regex="^[xn]")
    frame[numbers.columns] = np.log(numbers + (numbers.min() == 0))
    return frame


@case("transform -m sqrt -t target", floor=10)
def transform_sqrt(frame):
    numbers = frame.filter(regex="^[xn]").columns
    frame[numbers] = np.sqrt(frame[numbers])
    return frame


@case("transform -m quantile -t target", floor=10, agree=same_ranks)
def transform_quantile(frame):
    from sklearn.preprocessing import QuantileTransformer

    numbers = frame.filter(regex="^[xn]").columns
    frame[numbers] = QuantileTransformer(random_state=0).fit_transform(frame[numbers])
    return frame
