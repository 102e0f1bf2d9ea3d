"""Jobs whose quickest peer is pandas alone, beside the scikit-learn script that does them."""

import pandas as pd

from benchmarks.case import SIMPLE, case
from benchmarks.cases.bin import mostly_same_bins


@case("bin -m frequency -t target", floor=SIMPLE, agree=mostly_same_bins)
def sklearn_bin_frequency(frame):
    from sklearn.preprocessing import KBinsDiscretizer

    binner = KBinsDiscretizer(10, encode="ordinal", quantile_method="linear", subsample=None)
    for name in frame.filter(regex="^[xn]"):
        known = frame[[name]].dropna()
        frame[name] = pd.Series(binner.fit_transform(known)[:, 0], known.index)
    return frame


@case("bin -m width -t target", floor=SIMPLE, agree=mostly_same_bins)
def sklearn_bin_width(frame):
    from sklearn.preprocessing import KBinsDiscretizer

    binner = KBinsDiscretizer(10, encode="ordinal", strategy="uniform", subsample=None)
    for name in frame.filter(regex="^[xn]"):
        known = frame[[name]].dropna()
        frame[name] = pd.Series(binner.fit_transform(known)[:, 0], known.index)
    return frame
