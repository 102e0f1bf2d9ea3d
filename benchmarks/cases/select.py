import numpy as np
import pandas as pd
import polars as pl

from benchmarks.case import SIMPLE, case, same_answer


def planted(rows, rng, columns=10):
    """Numbers, of which the first three drive a two-class target."""
    values = rng.normal(size=(rows, columns)).round(3)
    target = values[:, :3] @ [2, -1.5, 1] + rng.logistic(size=rows) > 0
    table = pl.DataFrame(values, [f"x{i}" for i in range(columns)])
    return table.with_columns(target=pl.Series(target.astype(int)))


def planted_amounts(rows, rng, columns=10):
    table = planted(rows, rng, columns)
    signal = 2 * pl.col("x0") - 1.5 * pl.col("x1") + pl.col("x2")
    return table.with_columns(target=(signal + pl.Series(rng.normal(size=rows))).round(3))


def fifty_columns(rows, rng):
    return planted_amounts(rows, rng, 50)


def same_columns(ours, report, theirs):
    return set(ours) == set(theirs) and same_answer(ours, report, theirs)


def both_find_the_planted(ours, report, theirs):
    """Where the size is cross-validated, other folds let in other noise."""
    return {"x0", "x1", "x2"} <= set(ours) & set(theirs)


def selection(flags, floor, agree=same_columns, **details):
    return case(f"select -t target -m {flags}", floor, agree=agree, **details)


@selection("mutual-info --top 3", floor=8, table=planted, rows=200_000)
def select_mutual_info(frame):
    from sklearn.feature_selection import mutual_info_classif

    x = frame.drop(columns="target")
    scores = pd.Series(mutual_info_classif(x, frame.target, n_jobs=-1), x.columns)
    return frame[[*scores.nlargest(3).index, "target"]]


@selection("variance --threshold 10", floor=SIMPLE)
def select_variance(frame):
    variances = frame.filter(regex="^[xn]").var()
    return frame.drop(columns=variances.index[variances <= 10])


@selection("correlation -c x*,n* --top 2", floor=SIMPLE)
def select_correlation(frame):
    scores = frame.filter(regex="^[xn]").corrwith(frame.target).abs()
    return frame.drop(columns=scores.sort_values().index[:-2])


@selection("chi2 --top 2", floor=SIMPLE)
def select_chi2(frame):
    from scipy.stats import chi2_contingency

    def p_value(column):
        levels = pd.qcut(column, 10, duplicates="drop") if column.name[0] in "xn" else column
        table = frame.groupby([levels, "target"]).size().unstack(fill_value=0)
        return chi2_contingency(table, correction=False).pvalue

    p_values = frame.filter(regex="^[xnc]").apply(p_value)
    return frame[["id", *p_values.nsmallest(2).index, "target"]]


@selection("anova -c x*,n* --top 2", floor=SIMPLE)
def select_anova(frame):
    from sklearn.feature_selection import f_classif

    x = frame.filter(regex="^[xn]")
    scores = pd.Series(f_classif(x.fillna(x.mean()), frame.target)[0], x.columns)
    return frame.drop(columns=scores.sort_values().index[:-2])


@selection("iv -c x*,n* --top 2", floor=SIMPLE)
def select_iv(frame):
    def value(column):
        bins = pd.qcut(column, 10, labels=False, duplicates="drop").fillna(-1)
        table = frame.groupby([bins, "target"]).size().unstack(fill_value=0)
        shares = (table + 0.5) / table.sum()
        return ((shares[1] - shares[0]) * np.log(shares[1] / shares[0])).sum()

    scores = frame.filter(regex="^[xn]").apply(value)
    return frame.drop(columns=scores.sort_values().index[:-2])


@selection("redundant -c x*,n*", floor=SIMPLE)
def select_redundant(frame):
    correlations = frame.filter(regex="^[xn]").corr().abs()
    return frame.drop(columns=correlations.index[(np.tril(correlations, -1) > 0.95).any(axis=1)])


@selection("keep -c id,x*", floor=SIMPLE)
def select_keep(frame):
    return frame.filter(regex="^(id|x|target)")


@selection("drop -c c*", floor=SIMPLE)
def select_drop(frame):
    return frame.drop(columns=frame.filter(regex="^c").columns)


@selection("relief -c x*,n* --top 2", floor=SIMPLE)
def select_relief(frame):
    from sklearn.neighbors import NearestNeighbors
    from sklearn.preprocessing import scale

    sample = frame.sample(min(len(frame), 20_000), random_state=0)
    numbers = sample.filter(regex="^[xn]")
    x, y = np.nan_to_num(scale(numbers)), sample.target.to_numpy()
    rows, scores = np.arange(2000), 0
    for label in (0, 1):
        points = x[y == label]
        near = NearestNeighbors(n_neighbors=11, n_jobs=-1).fit(points).kneighbors(x[rows])[1]
        is_own = y[rows, None] == label
        near = np.where(is_own, near[:, 1:], near[:, :-1])
        scores += (abs(points[near] - x[rows, None]).mean(axis=1) * (1 - 2 * is_own)).mean(axis=0)
    return frame.drop(columns=numbers.columns[scores.argsort()[:-2]])


@selection("rfe", floor=5, table=fifty_columns, rows=100_000, agree=both_find_the_planted)
def select_rfe(frame):
    from sklearn.feature_selection import RFECV
    from sklearn.linear_model import Ridge

    x = frame.drop(columns="target")
    search = RFECV(Ridge(), scoring="neg_root_mean_squared_error", n_jobs=-1).fit(x, frame.target)
    return frame[[*x.columns[search.support_], "target"]]


@selection("forward --top 3", floor=1, table=planted_amounts, rows=100_000)
def select_forward(frame):
    from sklearn.feature_selection import SequentialFeatureSelector
    from sklearn.linear_model import Ridge

    x = frame.drop(columns="target")
    search = SequentialFeatureSelector(Ridge(), n_features_to_select=3, n_jobs=-1)
    return frame[[*x.columns[search.fit(x, frame.target).support_], "target"]]


@selection("backward --top 3", floor=1, table=planted_amounts, rows=100_000)
def select_backward(frame):
    from sklearn.feature_selection import SequentialFeatureSelector
    from sklearn.linear_model import Ridge

    x = frame.drop(columns="target")
    search = SequentialFeatureSelector(
        Ridge(), n_features_to_select=3, direction="backward", n_jobs=-1
    )
    return frame[[*x.columns[search.fit(x, frame.target).support_], "target"]]


@selection("exhaustive --top 3", floor=1, table=planted_amounts, rows=100_000)
def select_exhaustive(frame):
    from itertools import combinations

    from joblib import Parallel, delayed
    from sklearn.linear_model import Ridge
    from sklearn.model_selection import cross_val_score

    subsets = [list(names) for names in combinations(frame.columns[:-1], 3)]
    jobs = (delayed(cross_val_score)(Ridge(), frame[names], frame.target) for names in subsets)
    return frame[[*subsets[np.mean(Parallel(-1)(jobs), axis=1).argmax()], "target"]]


@selection("lvw", floor=1, table=planted_amounts, rows=20_000, agree=both_find_the_planted)
def select_lvw(frame):
    from functools import cache

    from sklearn.linear_model import Ridge
    from sklearn.model_selection import cross_val_score

    @cache
    def merit(subset):
        return cross_val_score(Ridge(), x[:, subset], y).mean(), -len(subset)

    x, y, rng = frame.iloc[:, :-1].to_numpy(), frame.target.to_numpy(), np.random.default_rng(0)
    best, failures = tuple(range(10)), 0
    while failures < 500:
        drawn = tuple(sorted(rng.permutation(10)[: rng.integers(1, 11)]))
        best, failures = (drawn, 0) if merit(drawn) > merit(best) else (best, failures + 1)
    return frame.iloc[:, [*best, -1]]


@selection("lasso", floor=1, table=fifty_columns, rows=100_000, agree=both_find_the_planted)
def select_lasso(frame):
    from sklearn.linear_model import LassoCV
    from sklearn.preprocessing import scale

    x = frame.drop(columns="target")
    lasso = LassoCV(n_jobs=-1).fit(scale(x), frame.target)
    return frame[[*x.columns[lasso.coef_ != 0], "target"]]


@selection("tree --top 3", floor=1, table=planted, rows=50_000)
def select_tree(frame):
    from sklearn.ensemble import RandomForestClassifier

    x = frame.drop(columns="target")
    forest = RandomForestClassifier(min_samples_leaf=3, n_jobs=-1).fit(x, frame.target)
    return frame[[*x.columns[forest.feature_importances_.argsort()[-3:]], "target"]]
