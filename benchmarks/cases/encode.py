import numpy as np
import pandas as pd
import polars as pl

from benchmarks.case import case, same_answer


def all_distinct(rows, rng):
    levels = "u" + pl.Series(rng.permutation(rows)).cast(pl.String)
    return pl.DataFrame({"user": levels, "target": rng.integers(0, 2, rows)})


def same_means(ours, report, theirs):
    """The folds are drawn differently, so only the common categories can agree closely."""
    return same_answer(ours, report, theirs[["c0", "c1"]], tolerance=0.03)


@case("encode -m onehot -c c0,c1 -t target", floor=10)
def encode_onehot(frame):
    return pd.get_dummies(frame, columns=["c0", "c1"], dtype="int8")


@case("encode -m binarize -c c0,c1 -t target", floor=10)
def encode_binarize(frame):
    from sklearn.preprocessing import OneHotEncoder

    encoder = OneHotEncoder(drop="if_binary", dtype="int8", sparse_output=False)
    flags = encoder.set_output(transform="pandas").fit_transform(frame[["c0", "c1"]])
    return frame.drop(columns=["c0", "c1"]).join(flags)


@case("encode -m label -t target", floor=10)
def encode_label(frame):
    from sklearn.preprocessing import OrdinalEncoder

    texts = frame.filter(regex="^c").columns
    frame[texts] = OrdinalEncoder(dtype=int).fit_transform(frame[texts])
    return frame


@case("encode -m label -c user -t target", floor=2, table=all_distinct)
def encode_million_levels(frame):
    from sklearn.preprocessing import OrdinalEncoder

    frame[["user"]] = OrdinalEncoder(dtype=int).fit_transform(frame[["user"]])
    return frame


@case("encode -m mean --smoothing 20 -t target", floor=10, agree=same_means)
def encode_mean(frame):
    from sklearn.preprocessing import TargetEncoder

    texts = frame.filter(regex="^c").columns
    frame[texts] = TargetEncoder(smooth=20).fit_transform(frame[texts], frame.target)
    return frame


@case("encode -m woe --min-count 1 -t target", floor=10)
def encode_woe(frame):
    for name in frame.filter(regex="^c"):
        counts = frame.groupby([name, "target"]).size().unstack(fill_value=0)
        shares = (counts + 0.5) / counts.sum()
        frame[name] = frame[name].map(np.log(shares[1] / shares[0]))
    return frame


@case("encode -m frequency -t target", floor=10)
def encode_frequency(frame):
    for name in frame.filter(regex="^c"):
        frame[name] = frame[name].map(frame[name].value_counts(normalize=True))
    return frame


@case("encode -m hash -c c2,c3 -t target", floor=10)
def encode_hash(frame):
    import zlib

    for name in ("c2", "c3"):
        buckets = {level: zlib.crc32(level.encode()) % 16 for level in frame[name].unique()}
        frame[name] = frame[name].map(buckets)
    return pd.get_dummies(frame, columns=["c2", "c3"], dtype="int8")
