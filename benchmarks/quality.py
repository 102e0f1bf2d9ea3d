"""The error and processor time of `fecli auto` on a suite of tables, beside its peers'.

    python -m benchmarks.quality SUITE [TABLE]... [--autogluon PYTHON]

SUITE holds tasks.tsv, and NAME/train.csv.gz and NAME/test.csv.gz for each of its lines. The error
is 1 - AUC for two classes, log loss for more, and RMSE for numbers. It is computed here, by
scikit-learn, from the predictions that each tool writes.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from sklearn.metrics import log_loss, roc_auc_score, root_mean_squared_error

ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")

# AutoGluon needs an older pandas, so it runs in a Python of its own.
AUTOGLUON = """import sys
import pandas as pd
from autogluon.tabular import TabularPredictor

train, test, target, task = sys.argv[1:]
metric = {"binary": "roc_auc", "multiclass": "log_loss"}.get(task, "root_mean_squared_error")
types = {} if task == "regression" else {target: str}
predictor = TabularPredictor(target, task, metric, path="models", verbosity=0).fit(
    pd.read_csv(train, dtype=types),
    time_limit=120,
    num_cpus=1,
    excluded_model_types=["NN_TORCH", "FASTAI"],
)
rows = pd.read_csv(test).drop(columns=target)
if task == "regression":
    predictor.predict(rows).rename("prediction").to_csv("predictions.csv", index=False)
else:
    predictor.predict_proba(rows).add_prefix("score_").to_csv("predictions.csv", index=False)
"""


def processor_seconds(command, folder):
    """Of the whole process, or None if it fails."""
    process = subprocess.Popen(command, cwd=folder, env=os.environ | ONE_THREAD, stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    return None if status else usage.ru_utime + usage.ru_stime


def error(task, test, folder):
    truth = pd.read_csv(test, usecols=[task.target], dtype=str)[task.target].str.strip()
    predictions = pd.read_csv(folder / "predictions.csv")
    if task.task == "regression":
        return root_mean_squared_error(truth.astype(float), predictions["prediction"])
    classes = sorted(truth.unique())
    scores = predictions[[f"score_{name}" for name in classes]].to_numpy()
    if task.task == "binary":
        return 1 - roc_auc_score(truth == classes[1], scores[:, 1])
    return log_loss(truth, scores, labels=classes)


def measure(task, suite, options):
    train, test = (suite / task.name / f"{part}.csv.gz" for part in ("train", "test"))
    kind = "regression" if task.task == "regression" else "classification"
    auto = [sys.executable, "-m", "fecli", "auto", train, "--test", test, "-t", task.target, "-q"]
    auto += ["--task", kind, "--effort", options.effort, "--seed", options.seed, "--into", "."]
    row = {"table": task.name, "best_peer": task.best_peer}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if (seconds := processor_seconds(auto, folder)) is None:
            raise SystemExit(f"fecli auto failed on {task.name}")
        row["fecli"] = error(task, test, folder)
        row |= {"ratio": row["fecli"] / task.best_peer, "seconds": seconds}
        row["features"] = len(
            json.loads((folder / "report.json").read_text())["search"]["features"]
        )
        row["recipe_mb"] = (folder / "recipe.json").stat().st_size / 1e6
    row |= {"autogluon": task.autogluon, "autogluon_seconds": task.autogluon_cpu}
    if options.autogluon:
        with tempfile.TemporaryDirectory() as scratch:
            script = [options.autogluon.absolute(), "-c", AUTOGLUON, train, test]
            seconds = processor_seconds([*script, task.target, task.task], scratch)
            row["autogluon"] = seconds and error(task, test, Path(scratch))
            row["autogluon_seconds"] = seconds
    return row


def cell(value):
    return value if isinstance(value, str) else "" if pd.isna(value) else f"{value:.5g}"


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("suite", type=Path)
    parser.add_argument("tables", nargs="*", help="by default, all")
    parser.add_argument("--effort", default="normal")
    parser.add_argument("--seed", default="0")
    parser.add_argument(
        "--autogluon",
        type=Path,
        metavar="PYTHON",
        help="run AutoGluon by turns in this Python, rather than quote tasks.tsv",
    )
    options = parser.parse_args()
    suite, rows = options.suite.resolve(), []
    for task in pd.read_csv(suite / "tasks.tsv", sep="\t").itertuples():
        if task.name in (options.tables or [task.name]):
            rows.append(row := measure(task, suite, options))
            if len(rows) == 1:
                print("| " + " | ".join(row) + " |\n| --- |" + " ---: |" * (len(row) - 1))
            print("| " + " | ".join(map(cell, row.values())) + " |", flush=True)
    table = pd.DataFrame(rows)
    both = table.dropna(subset="autogluon_seconds")
    print(
        f"\nError over best_peer's: geometric mean {statistics.geometric_mean(table.ratio):.3f}, "
        f"median {table.ratio.median():.3f}, worst {table.ratio.max():.3f}.\n"
        f"Processor seconds: {table.seconds.sum():.0f}; on the {len(both)} tables that AutoGluon "
        f"takes, {both.seconds.sum():.0f} against its {both.autogluon_seconds.sum():.0f}."
    )


if __name__ == "__main__":
    main()
