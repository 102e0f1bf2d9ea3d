"""A benchmark case: a fecli command, its peer script, and how to tell that they agree."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from benchmarks import tables

CASES = []
# The floor of a simple stage whose peer takes under 6 s. Ten times quicker would be quicker than
# copying the file, so it may take twice the time of `select-drop` instead.
SIMPLE = None

_ON_FRAME = """import json, sys
import numpy as np
import pandas as pd

{source}
result = {name}(pd.read_csv(sys.argv[1]{reading}))
if isinstance(result, dict):
    json.dump(result, open("peer.json", "w"), default=lambda value: value.tolist())
else:
    result.to_csv("peer.csv", index=False)
"""
# In a notebook the frame is in memory and the libraries are loaded, so only the call is timed.
_IN_MEMORY = """import sys, time
import numpy as np
import pandas as pd
import polars as pl

{source}
frame = pd.read_csv(sys.argv[1])
{name}(frame[:1000])
start = time.perf_counter(), time.process_time()
result = {name}(frame)
print(time.perf_counter() - start[0], time.process_time() - start[1])
pl.from_pandas(result).write_csv(sys.argv[2])
"""
_ON_PATH = """import sys

{source}
{name}(sys.argv[1])
"""


def same_answer(ours, report, theirs, tolerance=1e-6):
    """The peer's table is in fecli's output, or its figures are among the report's metrics."""
    if isinstance(theirs, dict):
        metrics = report["metrics"]
        return all(np.isclose(metrics[name], value, tolerance) for name, value in theirs.items())
    return len(ours) == len(theirs) and all(
        np.allclose(ours[name], column, tolerance, tolerance, equal_nan=True)
        if pd.api.types.is_numeric_dtype(column)
        else ours[name].equals(column)
        for name, column in theirs.items()
    )


@dataclass(frozen=True)
class Case:
    command: str  # what follows `fecli`, less the input and `-o`
    peer: Callable
    floor: float | None  # the least ratio of the peer's time to fecli's
    table: Callable = tables.standard  # (rows, rng) -> frame, or (path, rows, rng) that writes
    rows: int = 1_000_000
    agree: Callable = same_answer  # (fecli's table, its report, the peer's result) -> bool
    label: str = ""
    files: dict = field(default_factory=dict)  # put beside the command, by name
    setup: str = ""  # a command that runs first, untimed, on the same table
    prepare: Callable | None = None  # (the table's path, the folder); it runs first, untimed
    piped: bool = False  # the table comes on standard input
    suffix: str = ".csv"
    reading: str = ""  # more arguments for the peer's read_csv
    python: bool = False  # `command` is the arguments of a fecli.Pipeline, timed in memory

    @property
    def name(self):
        return self.label or self.peer.__name__.replace("_", "-")

    @property
    def job(self):
        """Cases of one job share their peer's turns."""
        return self.script(), self.table, self.rows, self.piped, self.prepare

    def script(self):
        source = inspect.getsource(self.peer)
        source = source[re.search(r"^def ", source, re.MULTILINE).start() :]
        form = _ON_PATH if "path" in inspect.signature(self.peer).parameters else _ON_FRAME
        form = _IN_MEMORY if self.python else form
        return form.format(source=source, name=self.peer.__name__, reading=self.reading)

    def own_script(self):
        source = f"import fecli\npipeline = fecli.Pipeline({self.command})"
        return _IN_MEMORY.format(source=source, name="pipeline.fit_transform")


def case(command, floor, **details):
    """Declare a peer: a function from a DataFrame to a DataFrame to write, or to a dict.

    It runs alone in a process that has `np` and `pd`, and imports all else itself. If its
    parameter is `path`, it has neither, reads that file and writes peer.csv.
    """

    def register(peer):
        CASES.append(Case(command, peer, floor, **details))
        return peer

    return register
