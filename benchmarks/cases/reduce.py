import numpy as np
import polars as pl

from benchmarks.case import case, same_answer

COMPLETE = "x[4-9],n*"  # the standard table's complete numeric columns


def wide_signal(rows, rng):
    """5,000 columns that five hidden factors drive."""
    values = rng.normal(size=(rows, 5)) * [9, 7, 5, 3, 2] @ rng.normal(size=(5, 5000))
    return pl.DataFrame((values + rng.normal(size=values.shape)).round(2))


def same_axis(ours, report, theirs):
    """Its sign and its scale are conventions."""
    agrees = np.isclose(abs(ours.ld1.corr(theirs.pop("ld1"))), 1)
    return agrees and same_answer(ours, report, theirs)


@case(f"reduce -m pca -c {COMPLETE} --components 5 -t target", floor=5)
def reduce_pca(frame):
    from sklearn.decomposition import PCA

    x = frame.filter(regex="^(x[4-9]|n)")
    frame[[f"pc{i}" for i in range(1, 6)]] = PCA(5).fit_transform(x)
    return frame.drop(columns=x.columns)


@case("reduce -m pca --components 5", floor=1, table=wide_signal, rows=1000)
def reduce_pca_wide(frame):
    import pandas as pd
    from sklearn.decomposition import PCA

    return pd.DataFrame(PCA(5).fit_transform(frame), columns=[f"pc{i}" for i in range(1, 6)])


@case(f"reduce -m lda -c {COMPLETE} -t target", floor=2, agree=same_axis)
def reduce_lda(frame):
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    x = frame.filter(regex="^(x[4-9]|n)")
    frame["ld1"] = LinearDiscriminantAnalysis(solver="eigen").fit_transform(x, frame.target)[:, 0]
    return frame.drop(columns=x.columns)
