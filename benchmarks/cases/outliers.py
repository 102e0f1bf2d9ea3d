from functools import partial

import numpy as np
import polars as pl

from benchmarks.case import SIMPLE, case

NUMBERS = "x[4-9],n*"  # the standard table's complete numeric columns


def cloud(rows, rng, width):
    """Normal rows, of which one in 200 lies four times as far out."""
    values = rng.normal(size=(rows, width)) * np.where(rng.random((rows, 1)) < 0.005, 4, 1)
    return pl.DataFrame(values.round(4), [f"x{i}" for i in range(width)])


def four_columns(rows, rng):
    return cloud(rows, rng, 4)


def ten_columns(rows, rng):
    return cloud(rows, rng, 10)


def ranks_alike(ours, report, theirs, least=0.8):
    """For learners that start from random draws."""
    return ours.outlier_score.corr(theirs.outlier_score, method="spearman") > least


def flags_as_few(ours, report, theirs):
    return abs(ours.outlier.mean() - theirs.outlier.mean()) < 0.01


@case("outliers -t target", floor=10, agree=flags_as_few)
def outliers_auto(frame):
    x = frame.filter(regex="^[xn]")
    median = x.median()
    below, above = median - x.quantile(0.09), x.quantile(0.91) - median
    down, up = (below / above).clip(lower=1), (above / below).clip(lower=1)
    odd = (x < median - below * (1 + down + down**2)) | (x > median + above * (1 + up + up**2))
    return frame.assign(outlier=odd.any(axis=1).astype(int))


@case("outliers -m iqr --action clip -t target", floor=SIMPLE)
def outliers_iqr(frame):
    x = frame.filter(regex="^[xn]")
    q1, q3 = x.quantile(0.25), x.quantile(0.75)
    frame[x.columns] = x.clip(q1 - 1.5 * (q3 - q1), q3 + 1.5 * (q3 - q1), axis=1)
    return frame


@case("outliers -m sigma -t target", floor=SIMPLE)
def outliers_sigma(frame):
    x = frame.filter(regex="^[xn]")
    return frame.assign(outlier=((x - x.mean()).abs() > 3 * x.std()).any(axis=1).astype(int))


@case("outliers -m mad --action drop -t target", floor=SIMPLE)
def outliers_mad(frame):
    x = frame.filter(regex="^[xn]")
    deviations = (x - x.median()).abs()
    return frame[~(0.67448975 * deviations > 3.5 * deviations.median()).any(axis=1)]


@case("outliers -m quantile --action missing -t target", floor=10)
def outliers_quantile(frame):
    x = frame.filter(regex="^[xn]")
    frame[x.columns] = x.mask((x < x.quantile(0.01)) | (x > x.quantile(0.99)))
    return frame


@case("outliers -m gaussian", floor=2, table=ten_columns, agree=partial(ranks_alike, least=0.999))
def outliers_gaussian(frame):
    from scipy.stats import chi2
    from sklearn.covariance import EmpiricalCovariance

    limit = chi2.isf(0.001, frame.shape[1])
    good = EmpiricalCovariance().fit(frame).mahalanobis(frame) <= limit
    squares = EmpiricalCovariance().fit(frame[good]).mahalanobis(frame)
    return frame.assign(outlier=(squares > limit).astype(int), outlier_score=np.sqrt(squares))


@case(
    "outliers -m mixture --components 3",
    floor=1,
    table=ten_columns,
    rows=200_000,
    agree=ranks_alike,
)
def outliers_mixture(frame):
    from sklearn.mixture import GaussianMixture

    scores = -GaussianMixture(3, random_state=0).fit(frame).score_samples(frame)
    odd = scores > np.quantile(scores, 0.995)
    return frame.assign(outlier=odd.astype(int), outlier_score=scores)


@case(f"outliers -m regression --response x5 -c {NUMBERS}", floor=2)
def outliers_regression(frame):
    x = frame.filter(regex="^(x[46-9]|n)").assign(one=1.0).to_numpy()
    q, _ = np.linalg.qr(x)
    residuals, leverages = frame.x5 - q @ (q.T @ frame.x5), (q**2).sum(axis=1)
    squares = residuals @ residuals - residuals**2 / (1 - leverages)
    scores = residuals.abs() / np.sqrt(squares / (len(x) - x.shape[1] - 1) * (1 - leverages))
    return frame.assign(outlier=(scores > 3).astype(int), outlier_score=scores)


@case("outliers -m knn --contamination 0.01", floor=2, table=ten_columns, rows=50_000)
def outliers_knn(frame):
    from sklearn.neighbors import NearestNeighbors
    from sklearn.preprocessing import scale

    search = NearestNeighbors(n_neighbors=20, algorithm="brute", n_jobs=-1).fit(scale(frame))
    scores = search.kneighbors()[0].mean(axis=1)
    odd = scores > np.quantile(scores, 0.99)
    return frame.assign(outlier=odd.astype(int), outlier_score=scores)


@case("outliers -m dbscan --eps 0.5", floor=7, table=four_columns, rows=100_000)
def outliers_dbscan(frame):
    from sklearn.cluster import DBSCAN
    from sklearn.preprocessing import scale

    labels = DBSCAN(0.5, n_jobs=-1).fit_predict(scale(frame))
    return frame.assign(outlier=(labels < 0).astype(int))


@case("outliers -m kmeans", floor=1, table=ten_columns, agree=ranks_alike)
def outliers_kmeans(frame):
    from sklearn.cluster import KMeans
    from sklearn.preprocessing import scale

    scores = KMeans(8, random_state=0).fit_transform(scale(frame)).min(axis=1)
    odd = scores > np.quantile(scores, 0.995)
    return frame.assign(outlier=odd.astype(int), outlier_score=scores)


@case("outliers -m lof --contamination 0.01", floor=2, table=ten_columns, rows=50_000)
def outliers_lof(frame):
    from sklearn.neighbors import LocalOutlierFactor
    from sklearn.preprocessing import scale

    model = LocalOutlierFactor(algorithm="brute", contamination=0.01, n_jobs=-1)
    odd = model.fit_predict(scale(frame)) < 0
    return frame.assign(outlier=odd.astype(int), outlier_score=-model.negative_outlier_factor_)


@case("outliers -m forest", floor=1, table=ten_columns, rows=500_000, agree=ranks_alike)
def outliers_forest(frame):
    from sklearn.ensemble import IsolationForest

    scores = -IsolationForest(random_state=0, n_jobs=-1).fit(frame).score_samples(frame)
    return frame.assign(outlier=(scores > 0.6).astype(int), outlier_score=scores)


@case("outliers -m ensemble", floor=2, table=ten_columns, rows=500_000, agree=ranks_alike)
def outliers_ensemble(frame):
    from sklearn.metrics import pairwise_distances_argmin_min
    from sklearn.preprocessing import scale

    x, rng = scale(frame), np.random.default_rng(0)
    views = []
    for size, samples in (8, 128), (64, 16):
        drawn = (x[rng.choice(len(x), size, replace=False)] for _ in range(samples))
        means = sum(pairwise_distances_argmin_min(x, each)[1] for each in drawn) / samples
        q1, median, q3 = np.quantile(means, [0.25, 0.5, 0.75])
        views.append((means - median) / (q3 - q1))
    scores = np.max(views, axis=0)
    return frame.assign(outlier=(scores > 3).astype(int), outlier_score=scores)
