"""Selection and reduction, with their defaults, on two public tables.

FECLI_TEST_DATA=FOLDER python -m benchmarks.real_selection
"""

import os
import shlex
import sys
import tempfile
from pathlib import Path

from benchmarks.timing import FECLI, measure
from fecli import stages

# Each file's flags for reading and for its roles, and a column for `keep` and `drop` to name.
TABLES = {
    "ames_train.csv": ("-t SalePrice", "LotArea"),
    "nsl_kdd_test21.txt": ("--no-header -t column_42 --exclude column_43", "column_5"),
}
# A reduction needs complete rows and lda needs classes, so this file is imputed and relabelled.
FILLED = {"ames_train.csv": "-t MSZoning"}


def seconds(stage, method, name, folder):
    path, (flags, column) = Path(os.environ["FECLI_TEST_DATA"], "real", name), TABLES[name]
    table = shlex.quote(str(path.resolve()))
    if stage == "reduce" and name in FILLED:
        measure(f"{FECLI} impute {table} {flags} -q -o filled.csv", folder)
        table, flags = "filled.csv", FILLED[name]
    named = f"-c {column}" if method in ("keep", "drop") else ""
    return measure(f"{FECLI} {stage} {table} -m {method} {flags} {named} -q -o out.csv", folder)[0]


def main(folder):
    print(f"| method | {' | '.join(f's on {name}' for name in TABLES)} |\n|" + " --- |" * 3)
    for stage in ("select", "reduce"):
        for method in (each.tag() for each in stages.family(stage).methods):
            if method != "exhaustive":  # it takes up to 15 features
                times = " | ".join(f"{seconds(stage, method, name, folder):.1f}" for name in TABLES)
                print(f"| `{stage} -m {method}` | {times} |", flush=True)


if __name__ == "__main__":
    if "FECLI_TEST_DATA" not in os.environ:
        sys.exit("Set FECLI_TEST_DATA to the folder of public data sets.")
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
