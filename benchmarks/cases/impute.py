import numpy as np
import pandas as pd
import polars as pl

from benchmarks.case import SIMPLE, case


def linked(rows, rng, gaps=0.05):
    """Ten columns that share three factors, with missing values in all."""
    values = rng.normal(size=(rows, 3)) @ rng.normal(size=(3, 10)) + rng.normal(size=(rows, 10))
    values = np.where(rng.random(values.shape) < gaps, np.nan, values.round(4))
    return pl.DataFrame(values, [f"x{i}" for i in range(10)], nan_to_null=True)


def gaps_in_every_row(rows, rng):
    values = linked(rows, rng, gaps=0).to_numpy().copy()
    values[np.arange(rows), rng.integers(0, 10, rows)] = np.nan
    return pl.DataFrame(values, [f"x{i}" for i in range(10)], nan_to_null=True)


def close_fills(tolerance):
    """For methods that differ in donors or draws: the RMS distance, in standard deviations."""

    def agree(ours, report, theirs):
        numbers = theirs.filter(regex="^x")
        gaps = (ours[numbers.columns] - numbers) / numbers.std()
        return gaps.notna().all(axis=None) and np.sqrt((gaps**2).mean(axis=None)) < tolerance

    return agree


def same_weights(ours, report, theirs):
    return np.allclose(ours.sample_weight, theirs.sample_weight, rtol=0.02)


@case("impute -t target", floor=10)
def impute_auto(frame):
    from sklearn.impute import SimpleImputer

    numbers = frame.filter(regex="^[xn]").columns
    frame[numbers] = SimpleImputer(strategy="median").fit_transform(frame[numbers])
    return frame.fillna({name: frame[name].mode()[0] for name in frame.filter(regex="^c")})


@case("impute -m median -c 'x*' --by c1", floor=10)
def impute_median(frame):
    numbers = frame.filter(regex="^x").columns
    return frame.fillna(frame.groupby("c1")[numbers].transform("median"))


@case("impute -m mean -c @number -t target", floor=10)
def impute_mean(frame):
    from sklearn.impute import SimpleImputer

    numbers = frame.filter(regex="^[xn]").columns
    frame[numbers] = SimpleImputer().fit_transform(frame[numbers])
    return frame


@case("impute -m mode -c @number -t target", floor=10)
def impute_mode(frame):
    from sklearn.impute import SimpleImputer

    numbers = frame.filter(regex="^[xn]").columns
    frame[numbers] = SimpleImputer(strategy="most_frequent").fit_transform(frame[numbers])
    return frame


@case("impute -m constant --value 0 -t target", floor=SIMPLE)
def impute_constant(frame):
    return frame.fillna(0)


@case("impute -m drop-rows -t target", floor=SIMPLE)
def impute_drop_rows(frame):
    return frame.dropna()


@case("impute -m drop-columns --max-missing 0.01 -t target", floor=SIMPLE)
def impute_drop_columns(frame):
    return frame.loc[:, frame.isna().mean() <= 0.01]


@case("impute -m reweight -t target --exclude 'c*'", floor=2, agree=same_weights)
def impute_reweight(frame):
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import scale

    x, complete = scale(frame.filter(regex="^(x[4-9]|n)")), frame.notna().all(axis=1)
    weights = 1 / LogisticRegression().fit(x, complete).predict_proba(x[complete])[:, 1]
    return frame[complete].assign(sample_weight=weights * len(frame) / weights.sum())


@case("impute -m hot-deck", floor=2, table=linked, rows=50_000, agree=close_fills(0.25))
def impute_hot_deck(frame):
    from sklearn.impute import KNNImputer

    mean, std = frame.mean(), frame.std()
    frame[:] = KNNImputer(n_neighbors=1).fit_transform((frame - mean) / std)
    return frame * std + mean


@case(
    "impute -m cold-deck -c x0 --key c1 --reference earlier.csv",
    floor=2,
    files={"earlier.csv": "c1,x0\n" + "".join(f"b{i},{i}\n" for i in range(12))},
)
def impute_cold_deck(frame):
    earlier = pd.read_csv("earlier.csv", index_col="c1").x0
    return frame.fillna({"x0": frame.c1.map(earlier)})


def impute_knn(frame):
    from sklearn.impute import KNNImputer

    mean, std = frame.mean(), frame.std()
    frame[:] = KNNImputer(weights="distance").fit_transform((frame - mean) / std)
    return frame * std + mean


case("impute -m knn", floor=12, table=linked, rows=50_000, agree=close_fills(0.15))(impute_knn)
case(
    "impute -m knn",
    floor=2,
    table=gaps_in_every_row,
    rows=20_000,
    agree=close_fills(0.2),
    label="impute-knn-no-complete-row",
)(impute_knn)


def iterative(frame):
    from sklearn.experimental import enable_iterative_imputer  # noqa: F401
    from sklearn.impute import IterativeImputer

    numbers = frame.filter(regex="^[xn]").columns
    frame[numbers] = IterativeImputer(skip_complete=True).fit_transform(frame[numbers])
    return frame


for method in ("em", "model"):
    command = f"impute -m {method} -t target"
    case(command, floor=5, agree=close_fills(0.02), label=f"impute-{method}")(iterative)


@case("impute -m random -c 'x*'", floor=SIMPLE, agree=close_fills(0.25))
def impute_random(frame):
    rng = np.random.default_rng(0)
    for name, column in frame.filter(regex="^x").items():
        draws = rng.normal(column.mean(), column.std(), column.isna().sum())
        frame.loc[column.isna(), name] = draws.clip(column.min(), column.max())
    return frame


@case("impute -m ffill -t target", floor=SIMPLE)
def impute_ffill(frame):
    return frame.ffill()


@case("impute -m interpolate -c 'x*'", floor=10)
def impute_interpolate(frame):
    numbers = frame.filter(regex="^x").columns
    frame[numbers] = frame[numbers].interpolate(limit_area="inside")
    return frame
