import csv
import io
import json
import os
import shlex
import shutil
import sys
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, settings

from fecli.cli import run
from fecli.data import Context, ReadOptions, RoleOptions
from fecli.io.frames import Frame

ROOT = Path(__file__).parent.parent

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=50,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.reader(io.StringIO(self.out, newline="")))

    @property
    def cells(self):
        """Standard output's text, by column."""
        names, *rows = self.rows
        return {name: [row[index] for row in rows] for index, name in enumerate(names)}

    @property
    def frame(self):
        options = {"keep_default_na": False, "na_values": [""]}
        if pd.__version__.startswith("3.0."):  # its default parser can be a digit off
            options["float_precision"] = "round_trip"
        return pd.read_csv(io.StringIO(self.out), **options)

    def numbers(self, name):
        return np.array([float(cell or "nan") for cell in self.cells[name]])

    @property
    def report(self):
        """The report of the latest command that was given `--report report.json`."""
        return json.loads(Path("report.json").read_text(encoding="utf-8"))

    @property
    def step(self):
        return self.report["steps"][0]


def as_bytes(table):
    if isinstance(table, dict | pd.DataFrame):
        table = pd.DataFrame(table).to_csv(index=False, lineterminator="\n")
    return table.encode() if isinstance(table, str) else table


@pytest.fixture
def fecli(tmp_path, monkeypatch):
    """Runs a command line in this process, in an empty folder, and checks its exit code.

    `table` (text, bytes, a dict of columns or a DataFrame) is its standard input.
    """
    monkeypatch.chdir(tmp_path)

    def call(line, table=b"", code=0):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(as_bytes(table))))
        out, err = io.TextIOWrapper(io.BytesIO(), encoding="utf-8"), io.StringIO()
        with redirect_stdout(out), redirect_stderr(err):
            got = run(shlex.split(line) if isinstance(line, str) else [str(word) for word in line])
        out.flush()
        result = Result(got, out.buffer.getvalue().decode(), err.getvalue())
        assert code is None or got == code, result.err
        return result

    return call


@pytest.fixture
def write(tmp_path):
    """Writes a file into the folder that `fecli` runs in."""

    def write_file(name, table):
        (tmp_path / name).write_bytes(as_bytes(table))
        return tmp_path / name

    return write_file


@pytest.fixture
def samples(tmp_path):
    """Puts the sample files into the folder that `fecli` runs in."""
    for path in (ROOT / "sample_data").glob("*.csv"):
        shutil.copy(path, tmp_path)


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets, which are not part of the project."""
    if not (folder := os.environ.get("FECLI_TEST_DATA")):
        pytest.skip("FECLI_TEST_DATA is not set")
    return (ROOT / folder).resolve()


@pytest.fixture
def rows_of():
    """A DataFrame as the batch and the context that the inner layers take."""

    def open_frame(frame, **roles):
        batch = Frame(pd.DataFrame(frame)).batch(ReadOptions(), {}, {})
        return batch, Context.settle(batch, RoleOptions(**roles))

    return open_frame
