"""A model's error on a suite of tables, beside the errors of peers.

    python -m benchmarks.suite FOLDER [TABLE...] [--model boosting] [--lightgbm]

FOLDER has `tasks.tsv` (name, target, task, and a column of errors for each peer), and for each name
a folder with `train.csv.gz` and `test.csv.gz`. The error is 1 - AUC for two classes, log loss for
more, and RMSE for numbers. `--lightgbm` measures that peer afresh.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score, root_mean_squared_error


def error(task, truth, scores):
    """`scores` is a frame with a column for each class, or one of predictions."""
    if task == "regression":
        return root_mean_squared_error(truth.astype(float), scores.iloc[:, 0])
    is_class = truth.to_numpy()[:, None] == scores.columns.to_numpy()
    if task == "binary":
        return 1 - roc_auc_score(is_class[:, 1], scores.iloc[:, 1])
    return -np.log((scores.to_numpy() * is_class).sum(axis=1).clip(1e-15)).mean()


def fecli(folder, row, model, work):
    """Learn from the training file, then predict the test file from the recipe."""
    recipe, out = work / "recipe.json", work / "out.csv"
    task = "regression" if row.task == "regression" else "classification"
    # The shortest way to a saved model: one split is scored, and then all rows are learned from.
    learn = ["evaluate", folder / "train.csv.gz", "-t", row.target, "--task", task]
    learn += ["--model", model, "-m", "holdout", "--test-size", "0.8", "--save", recipe]
    predict = ["apply", folder / "test.csv.gz", "--recipe", recipe, "--predict", "-o", out]
    for arguments in (learn, predict):
        command = [Path(sys.executable).with_name("fecli"), *arguments, "-q"]
        subprocess.run(command, check=True, capture_output=True, text=True)
    scores = pd.read_csv(out).filter(regex="^prediction$" if task == "regression" else "^score_")
    return scores.rename(columns=lambda name: name.removeprefix("score_")), recipe.stat().st_size


def lightgbm(folder, row):
    """Its defaults, with text as categories."""
    from lightgbm import LGBMClassifier, LGBMRegressor

    paths = [folder / f"{part}.csv.gz" for part in ("train", "test")]
    train, test = (pd.read_csv(path, dtype={row.target: str}) for path in paths)
    y, both = train[row.target], pd.concat([train, test]).drop(columns=row.target)
    both = both.astype(dict.fromkeys(both.select_dtypes("str"), "category"))
    both.columns = range(both.shape[1])
    old, new = both[: len(y)], both[len(y) :]
    if row.task == "regression":
        return pd.DataFrame(LGBMRegressor(verbose=-1).fit(old, y.astype(float)).predict(new))
    model = LGBMClassifier(verbose=-1).fit(old, y)
    return pd.DataFrame(model.predict_proba(new), columns=model.classes_)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*")
    parser.add_argument("--model", default="boosting")
    parser.add_argument("--lightgbm", action="store_true")
    asked = parser.parse_args()
    tasks = pd.read_csv(asked.folder / "tasks.tsv", sep="\t")
    print("table\terror\tlightgbm\tratio\tprocessor seconds\trecipe MB")
    for row in tasks[tasks.name.isin(asked.tables or tasks.name)].itertuples():
        folder, start = asked.folder / row.name, sum(os.times()[2:4])
        truth = pd.read_csv(folder / "test.csv.gz", dtype=str)[row.target]
        peer = error(row.task, truth, lightgbm(folder, row)) if asked.lightgbm else row.lightgbm
        try:
            with TemporaryDirectory() as work:
                scores, size = fecli(folder, row, asked.model, Path(work))
        except subprocess.CalledProcessError as failure:
            print(f"{row.name}\t\t{peer:.5g}\t{failure.stderr.strip()}", flush=True)
            continue
        ours, seconds = error(row.task, truth, scores), sum(os.times()[2:4]) - start
        figures = f"{ours:.5g}\t{peer:.5g}\t{ours / peer:.3f}\t{seconds:.1f}\t{size / 1e6:.2f}"
        print(f"{row.name}\t{figures}", flush=True)


if __name__ == "__main__":
    main()
