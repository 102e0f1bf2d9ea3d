"""Stores what today's fecli writes, so that test_formats.py holds later releases to it.

    python tests/formats/make.py [NAME]...

Run it after adding a method. It adds the named cases, or all, and never rewrites one.
"""

import gzip
import json
import re
import shlex
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from fecli import stages
from fecli.cli import run
from fecli.pipeline.recipe import FORMAT

STORE = Path(__file__).resolve().parent / str(FORMAT)
SAMPLES = STORE.parents[2] / "sample_data"
LEARNED_ROWS, REPLAYED_ROWS = 120, 8
_TABLE = re.compile(r"--table \S+")

PIPELINE = """
split: {method: holdout}
steps: [impute, {encode: {method: mean}}, scale]
evaluate: {model: %s, folds: 2, param: {%s}}
"""
MODELS = {"logistic": "", "ridge": "", "lda": "", "tree": "", "forest": "n_estimators: 3"}
MODELS |= {"naive-bayes": "", "knn": "", "polynomial": "", "boosting": "max_iter: 3"}
FLOWS, HOUSES = "flows.csv -t attack --exclude time", "houses.csv -t price --exclude notes,sold"

# Each of these saves a recipe with a model.
RUNS = {
    **{f"run-{model}-classes": f"run {model}.yaml {FLOWS}" for model in MODELS},
    **{f"run-{model}-amounts": f"run {model}.yaml {HOUSES}" for model in ("ridge", "forest")},
    "evaluate-boosting": f"evaluate {HOUSES} --model boosting --param max_iter=3 --folds 2",
    "evaluate-calibrated": f"evaluate {FLOWS} --model logistic --calibrate --threshold f1",
    "evaluate-intervals": f"evaluate {HOUSES} --model ridge --coverage 0.8",
    "evaluate-blend": f"evaluate {HOUSES} --model blend --param learning_rate=0.5 --folds 2",
    "evaluate-kmeans": "evaluate clusters.csv -t kind --model kmeans --folds 2",
}
REPORTS = {
    "evaluate-scores": "evaluate scored.csv -t label --score p --score p_old",
    "evaluate-classes": "evaluate clusters.csv -t kind --prediction kind",
    "evaluate-amounts": "evaluate houses.csv -t price --prediction rooms",
    "evaluate-clusters": "evaluate clusters.csv -t kind --cluster cluster",
    "evaluate-models": f"evaluate {FLOWS} --model logistic --model lda --learning-curve",
    "evaluate-sweep": f"evaluate {HOUSES} --model ridge --sweep alpha=1,10 --bias-variance",
    "split": "split flows.csv -t attack",
    "profile": "profile houses.csv -t price",
    "apply": "apply flows.csv --recipe recipe.json --predict",
}


def fecli(line):
    if run([*shlex.split(line), "-q"]):
        raise SystemExit(f"failed: fecli {line}")


def read(path):
    return Path(path).read_text(encoding="utf-8")


def write_sample(name, rows, into):
    header, *lines = read(SAMPLES / name).splitlines(keepends=True)
    Path(into).write_text(header + "".join(lines[rows]), encoding="utf-8")


def reported(line):
    fecli(f"{line} -o out.csv --report report.json")
    return {"command": line, "report": read("report.json")}


def replayed(line, flags):
    """The report and the recipe of a command, and what the recipe makes of the next few rows."""
    Path("recipe.json").unlink(missing_ok=True)  # clusters may not replace a model
    case = reported(f"{line} --save recipe.json")
    sample = next(word for word in line.split() if word.endswith(".csv"))
    write_sample(sample, slice(LEARNED_ROWS, LEARNED_ROWS + REPLAYED_ROWS), "new.csv")
    fecli(f"apply new.csv --recipe recipe.json {flags} -o out.csv")
    files = {"recipe": "recipe.json", "rows": "new.csv", "replayed": "out.csv"}
    if "--table" in flags:
        case["table"] = read(flags.split()[-1])
    return case | {"flags": flags} | {key: read(path) for key, path in files.items()}


def cases():
    for sample in SAMPLES.glob("*.csv"):
        write_sample(sample.name, slice(LEARNED_ROWS), sample.name)
    for model, parameters in MODELS.items():
        Path(f"{model}.yaml").write_text(PIPELINE % (model, parameters))
    for stage in stages.STAGES:
        for method in stages.family(stage).methods:
            line = f"{stage} -m {method.tag()} {method.example}"
            yield f"{stage}-{method.tag()}", replayed(line, "".join(_TABLE.findall(line)))
    yield from ((name, replayed(line, "--predict --features")) for name, line in RUNS.items())
    fecli(f"run logistic.yaml {FLOWS} -o out.csv --save recipe.json")
    yield from ((name, reported(line)) for name, line in REPORTS.items())


if __name__ == "__main__":
    STORE.mkdir(exist_ok=True)
    with TemporaryDirectory() as scratch, chdir(scratch):
        for name, case in cases():
            path = STORE / f"{name}.json.gz"
            if name in (sys.argv[1:] or [name]) and not path.exists():
                path.write_bytes(gzip.compress(json.dumps(case).encode(), mtime=0))
                print(path.name)
