"""How well each outlier method ranks known anomalies, with no tuning.

    python -m benchmarks.anomalies FOLDER [METHOD...]

FOLDER holds CSV files whose column `y` is 1 for an anomaly. No method sees it.
"""

import resource
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from sklearn.metrics import roc_auc_score

METHODS = ["ensemble", "forest", "knn", "lof", "gaussian", "kmeans"]


def processor_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def auc(path, method):
    with TemporaryDirectory() as folder:
        output = Path(folder, "scored.csv")
        command = ["outliers", path, "-m", method, "--exclude", "y", "-o", output]
        subprocess.run([sys.executable, "-m", "fecli", *command], check=True, capture_output=True)
        scored = pd.read_csv(output)
    return roc_auc_score(scored.y, scored.outlier_score)


def main(folder, *methods):
    paths = sorted(Path(folder).glob("*.csv*"))
    names = [path.name.partition(".")[0] for path in paths]
    print("| method |", " | ".join(names), "| mean | processor seconds |")
    print("| --- |" + " ---: |" * (len(names) + 2))
    for method in methods or METHODS:
        start = processor_seconds()
        scores = [auc(path, method) for path in paths]
        cells = " | ".join(f"{each:.3f}" for each in [*scores, sum(scores) / len(scores)])
        print(f"| `{method}` | {cells} | {processor_seconds() - start:.1f} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
