import numpy as np
import polars as pl

from benchmarks.case import case


def scored(rows, rng):
    """A label with its score, one of five classes and a number, each with its prediction."""
    chances, kinds = rng.beta(1, 3, rows), rng.integers(5, size=rows)
    amounts = rng.lognormal(3, 1, rows)
    return pl.DataFrame(
        {
            "label": (rng.random(rows) < chances).astype(int),
            "p": chances.round(8),
            "kind": kinds,
            "guess": np.where(rng.random(rows) < 0.8, kinds, rng.integers(5, size=rows)),
            "amount": amounts.round(2),
            "forecast": (amounts * rng.lognormal(0, 0.2, rows)).round(2),
        }
    )


def blobs(rows, rng):
    """Ten numbers about eight centres, the centre of each row, and a cluster that mostly agrees."""
    kinds = rng.integers(8, size=rows)
    points = rng.normal(0, 3, (8, 10))[kinds] + rng.normal(size=(rows, 10))
    clusters = np.where(rng.random(rows) < 0.9, kinds, rng.integers(8, size=rows))
    columns = {f"x{i}": column.round(4) for i, column in enumerate(points.T)}
    return pl.DataFrame(columns | {"kind": kinds, "cluster": clusters})


@case("evaluate -t label --score p", floor=3, table=scored)
def evaluate_scores(frame):
    from sklearn import metrics

    truth, scores, called = frame.label, frame.p, frame.p >= 0.5
    fpr, tpr, _ = metrics.roc_curve(truth, scores)
    rates = metrics.precision_recall_fscore_support(truth, called, average="binary")
    return dict(zip(["precision", "recall", "f1"], rates, strict=False)) | {
        "accuracy": metrics.accuracy_score(truth, called),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, called),
        "mcc": metrics.matthews_corrcoef(truth, called),
        "kappa": metrics.cohen_kappa_score(truth, called),
        "auc": metrics.auc(fpr, tpr),
        "ks": abs(tpr - fpr).max(),
        "average_precision": metrics.average_precision_score(truth, scores),
        "log_loss": metrics.log_loss(truth, scores),
        "brier": metrics.brier_score_loss(truth, scores),
    }


@case("evaluate -t kind --prediction guess", floor=2, table=scored)
def evaluate_classes(frame):
    from sklearn import metrics

    rates = metrics.precision_recall_fscore_support(frame.kind, frame.guess, average="macro")
    return dict(zip(["precision", "recall", "f1"], rates, strict=False)) | {
        "accuracy": metrics.accuracy_score(frame.kind, frame.guess),
        "mcc": metrics.matthews_corrcoef(frame.kind, frame.guess),
        "kappa": metrics.cohen_kappa_score(frame.kind, frame.guess),
    }


@case("evaluate -t amount --prediction forecast", floor=2, table=scored)
def evaluate_amounts(frame):
    from sklearn import metrics

    formulas = {
        "mae": metrics.mean_absolute_error,
        "rmse": metrics.root_mean_squared_error,
        "r2": metrics.r2_score,
        "mape": metrics.mean_absolute_percentage_error,
        "median_ae": metrics.median_absolute_error,
        "rmsle": metrics.root_mean_squared_log_error,
    }
    return {name: formula(frame.amount, frame.forecast) for name, formula in formulas.items()}


@case("evaluate -t kind --cluster cluster", floor=5, table=blobs, rows=30_000)
def evaluate_clusters(frame):
    from sklearn.metrics import silhouette_score

    return {"silhouette": silhouette_score(frame.filter(regex="^x"), frame.cluster)}


@case("evaluate -t kind --cluster cluster --distance manhattan", floor=2, table=blobs, rows=30_000)
def evaluate_clusters_manhattan(frame):
    from sklearn.metrics import silhouette_score

    points = frame.filter(regex="^x")
    return {"silhouette": silhouette_score(points, frame.cluster, metric="manhattan", n_jobs=-1)}
