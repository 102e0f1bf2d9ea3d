"""Rows a second of exported queries in DuckDB.

    python -m benchmarks.sql [--rows 1000000]

Each recipe learns from 10,000 rows of the standard table. Its query then scores a table in memory
into another. The time to plan is that of the same query on 1,000 rows, and is not in the rate.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np

from benchmarks import tables

FEATURES = ["x*", "n*", "c0", "c1"]
PREPARE = [{"impute": {}}, {"scale": {}}, {"encode": {"method": "onehot", "columns": ["c0", "c1"]}}]
MODELS = {
    "impute, scale, one-hot, logistic": (
        PREPARE,
        {"model": "logistic", "columns": ["x*", "n*", "c0_*", "c1_*"]},
    ),
    "boosting, 100 trees": ([], {"model": "boosting", "param": {"max_iter": 100}}),
    "forest, 100 trees of depth 8": ([], {"model": "forest", "param": {"max_depth": 8}}),
}


def fecli(line, folder):
    command = [Path(sys.executable).with_name("fecli"), *line.split()]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def seconds(connection, table, query):
    connection.execute(f"CREATE OR REPLACE VIEW t AS SELECT * FROM {table}")
    start = time.perf_counter()
    connection.execute(f"CREATE OR REPLACE TABLE scores AS {query}")
    return time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    rows = parser.parse_args().rows
    random, connection = np.random.default_rng(0), duckdb.connect()
    connection.register("made", tables.standard(rows, random).to_arrow())
    connection.execute("CREATE TABLE whole AS SELECT * FROM made")
    connection.execute("CREATE TABLE few AS SELECT * FROM made LIMIT 1000")
    print("| recipe | query | seconds to plan | rows a second |\n| --- | --- | --- | --- |")
    with TemporaryDirectory() as folder:
        tables.standard(10_000, random).write_csv(f"{folder}/train.csv")
        for name, (steps, model) in MODELS.items():
            evaluate = {"columns": FEATURES, "folds": 2} | model
            pipeline = {
                "input": "train.csv",
                "target": "target",
                "steps": steps,
                "evaluate": evaluate,
            }
            Path(folder, "p.yaml").write_text(json.dumps(pipeline))
            fecli("run p.yaml --save recipe.json -o out.csv", folder)
            export = "export --recipe recipe.json --dialect duckdb --from t --predict -c id"
            query = fecli(export, folder)
            planning, whole = (seconds(connection, each, query) for each in ("few", "whole"))
            size, rate = len(query.encode()) / 1000, rows / (whole - planning)
            print(f"| {name} | {size:,.0f} kB | {planning:.1f} | {rate:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
