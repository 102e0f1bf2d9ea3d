import numpy as np
import pandas as pd
import polars as pl

from benchmarks.case import CASES, Case, case
from benchmarks.tables import standard


def timed(rows, rng):
    """The standard table, with a rising time of about one row a second."""
    seconds = 1_767_225_600 + rng.integers(0, 3, rows).cumsum()
    times = pl.from_epoch(pl.Series(seconds), "s").dt.strftime("%Y-%m-%d %H:%M:%S")
    return standard(rows, rng).with_columns(time=times)


@case("derive -m formula --set 'rate = x0 / (x4 + 1)' --set 'big = x5 > 110 and n0 == 0'", floor=10)
def derive_formula(frame):
    frame["rate"] = frame.x0 / (frame.x4 + 1)
    frame["big"] = ((frame.x5 > 110) & (frame.n0 == 0)).astype(int)
    return frame


@case("derive -m date -c time", floor=10, table=timed)
def derive_date(frame):
    moments = pd.to_datetime(frame.time).dt
    for part in ("year", "month", "day", "hour"):
        frame[f"time_{part}"] = getattr(moments, part)
    frame["time_weekday"] = moments.day_of_week
    frame["time_weekend"] = (moments.day_of_week >= 5).astype(int)
    return frame


@case("derive -m text -c c3 --parts length,entropy,digit_share,word_count", floor=10)
def derive_text(frame):
    from collections import Counter

    def entropy(text):
        shares = np.array(list(Counter(text).values())) / len(text)
        return -shares @ np.log2(shares)

    frame["c3_length"] = frame.c3.str.len()
    frame["c3_entropy"] = frame.c3.map({text: entropy(text) for text in frame.c3.unique()})
    frame["c3_digit_share"] = frame.c3.str.count(r"\d") / frame.c3_length
    frame["c3_word_count"] = frame.c3.str.count(r"\S+")
    return frame


@case("derive -m group -c x0,n2 --by c3", floor=10)
def derive_group(frame):
    groups = frame.groupby("c3")
    for name in ("x0", "n2"):
        for stat in ("mean", "count", "std", "distinct"):
            method = stat.replace("distinct", "nunique")
            frame[f"{name}_{stat}_by_c3"] = groups[name].transform(method)
    return frame


@case("derive -m window -c x4 --window 100 --stats median", floor=2)
def derive_window_median(frame):
    frame["x4_median_100"] = frame.x4.rolling(100, min_periods=1, closed="left").median()
    return frame


@case(
    "derive -m window -c x4 --by c1 --time time --window 60s --lags 1 --stats count,mean",
    floor=10,
    table=timed,
)
def derive_window(frame):
    groups = frame.set_index(pd.to_datetime(frame.time)).groupby("c1").x4
    past, order = groups.rolling("60s", closed="left"), frame.c1.argsort(kind="stable")
    frame["x4_lag_1_by_c1"] = groups.shift().to_numpy()
    frame["x4_count_60s_by_c1"] = pd.Series(past.count().to_numpy(), order).fillna(0)
    frame["x4_mean_60s_by_c1"] = pd.Series(past.mean().to_numpy(), order)
    return frame


CASES.append(
    Case(
        "apply --recipe recipe.json",
        derive_window,
        floor=10,
        table=timed,
        label="apply-window-pipe",
        setup="derive -m window -c x4 --by c1 --time time --window 60s --lags 1 --stats count,mean"
        " --save recipe.json",
        piped=True,
    )
)
