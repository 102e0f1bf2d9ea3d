"""Imports are most of a small job's time, so simple commands must do without the heavy ones."""

import subprocess
import sys

import pytest

HEAVY = {"pandas", "scipy", "sklearn", "matplotlib", "rich", "jinja2", "distributed"}
PROGRAM = """import sys
from fecli.cli import run
assert run(sys.argv[1:]) == 0
print(*sys.modules, file=sys.stderr)
"""
ON_FLOWS = [
    "impute",
    "outliers",
    "transform",
    "scale",
    "bin",
    "encode",
    "select",
    "split",
    "profile",
]


@pytest.mark.parametrize(
    ("line", "unwanted"),
    [
        ("--help", HEAVY | {"numpy", "pyarrow", "msgspec"}),
        ("evaluate scored.csv -t label --score p", HEAVY),
        ("evaluate flows.csv -t attack --model logistic", HEAVY),
        ("reduce clusters.csv --save recipe.json", HEAVY),
        *((f"{command} flows.csv -t attack -o out.csv", HEAVY) for command in ON_FLOWS),
        ("scale flows.csv -o out.csv --save recipe.json", {"fecli.models.predictor"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_simple_commands_import_nothing_heavy(line, unwanted, samples, tmp_path):
    command = [sys.executable, "-c", PROGRAM, *line.split()]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert not unwanted & set(done.stderr.split())
