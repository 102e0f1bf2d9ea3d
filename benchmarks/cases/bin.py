import numpy as np
import pandas as pd

from benchmarks.case import SIMPLE, case
from benchmarks.tables import standard


def mostly_same_bins(ours, report, theirs):
    """The floats agree, but for values that lie on an edge. Counts are nearly all ties."""
    floats = theirs.filter(regex="^x")
    return (ours[floats.columns].fillna(-1) == floats.fillna(-1)).mean().min() > 0.999


def as_informative(ours, report, theirs):
    """The searches differ, so fecli's bins must tell about as much of the target as the peer's."""
    from sklearn.metrics import mutual_info_score

    def told(frame):
        return sum(mutual_info_score(frame[name].fillna(-1), frame.target) for name in ("x1", "x4"))

    return told(ours) > 0.95 * told(theirs)


def as_tight(ours, report, theirs):
    """fecli's clusters have no more squared error than the peer's."""
    values = standard(len(ours), np.random.default_rng(0)).to_pandas()

    def error(frame, name):
        return (values[name] - values[name].groupby(frame[name]).transform("mean")).pow(2).sum()

    return all(error(ours, name) <= 1.001 * error(theirs, name) for name in ("x0", "x5", "n2"))


@case("bin -m frequency -t target", floor=SIMPLE, agree=mostly_same_bins)
def bin_frequency(frame):
    for name in frame.filter(regex="^[xn]"):
        frame[name] = pd.qcut(frame[name], 10, labels=False, duplicates="drop")
    return frame


@case("bin -m width -t target", floor=SIMPLE, agree=mostly_same_bins)
def bin_width(frame):
    for name in frame.filter(regex="^[xn]"):
        frame[name] = pd.cut(frame[name], 10, labels=False, right=False)
    return frame


@case("bin -m custom --edges 3,20,100 -t target", floor=SIMPLE)
def bin_custom(frame):
    for name in frame.filter(regex="^[xn]"):
        frame[name] = pd.cut(frame[name], [-np.inf, 3, 20, 100, np.inf], labels=False, right=False)
    return frame


@case("bin -m threshold --threshold 20 -t target", floor=SIMPLE)
def bin_threshold(frame):
    numbers = frame.filter(regex="^[xn]")
    frame[numbers.columns] = (numbers > 20).astype("Int8").mask(numbers.isna())
    return frame


@case("bin -m kmeans -t target", floor=10, agree=as_tight)
def bin_kmeans(frame):
    from sklearn.preprocessing import KBinsDiscretizer

    binner = KBinsDiscretizer(10, encode="ordinal", strategy="kmeans", random_state=0)
    for name in frame.filter(regex="^[xn]"):
        known = frame[[name]].dropna()
        frame[name] = pd.Series(binner.fit_transform(known)[:, 0], known.index)
    return frame


@case("bin -m chimerge --bins 5 -t target", floor=10, agree=as_informative)
def bin_chimerge(frame):
    from optbinning import BinningProcess

    numbers = list(frame.filter(regex="^[xn]"))
    limits = {name: {"monotonic_trend": None} for name in numbers}
    process = BinningProcess(
        numbers, max_n_bins=5, max_pvalue=0.05, binning_fit_params=limits, n_jobs=-1
    )
    frame[numbers] = process.fit_transform(frame[numbers], frame.target, metric="indices")
    return frame


@case("bin -m entropy -t target", floor=10, agree=as_informative)
def bin_entropy(frame):
    from optbinning import BinningProcess

    numbers = list(frame.filter(regex="^[xn]"))
    limits = {name: {"monotonic_trend": None, "divergence": "js"} for name in numbers}
    process = BinningProcess(numbers, max_n_bins=5, binning_fit_params=limits, n_jobs=-1)
    frame[numbers] = process.fit_transform(frame[numbers], frame.target, metric="indices")
    return frame


@case("bin -m monotonic -t target", floor=10, agree=as_informative)
def bin_monotonic(frame):
    from optbinning import BinningProcess

    numbers = list(frame.filter(regex="^[xn]"))
    limits = {name: {"monotonic_trend": "auto_asc_desc"} for name in numbers}
    process = BinningProcess(numbers, binning_fit_params=limits, n_jobs=-1)
    frame[numbers] = process.fit_transform(frame[numbers], frame.target, metric="indices")
    return frame


@case("bin -m mdlp -t target", floor=SIMPLE, agree=as_informative)
def bin_mdlp(frame):
    from optbinning import MDLP

    for name in frame.filter(regex="^[xn]"):
        known = frame[name].dropna()
        edges = MDLP().fit(known.to_numpy(), frame.target[known.index].to_numpy()).splits
        frame[name] = pd.Series(np.digitize(known, edges), known.index)
    return frame
