"""A benchmark case: a fecli command, its peer script, and how to tell that they agree."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from benchmarks import tables

CASES = []

_SCRIPT = """import json, sys
import numpy as np
import pandas as pd

{peer}
result = {name}(pd.read_csv(sys.argv[1]))
if isinstance(result, dict):
    json.dump(result, open("peer.json", "w"), default=lambda value: value.tolist())
else:
    result.to_csv("peer.csv", index=False)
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
    floor: float  # the least ratio of the peer's time to fecli's
    table: Callable = tables.standard
    rows: int = 1_000_000
    agree: Callable = same_answer  # (fecli's table, its report, the peer's result) -> bool

    @property
    def name(self):
        return self.peer.__name__.replace("_", "-")

    def script(self):
        source = inspect.getsource(self.peer)
        body = source[re.search(r"^def ", source, re.MULTILINE).start() :]
        return _SCRIPT.format(peer=body, name=self.peer.__name__)


def case(command, floor, **details):
    """Declare a peer: a function from a DataFrame to a DataFrame to write, or to a dict.

    It runs alone in a process that has `np` and `pd`, and imports all else itself.
    """

    def register(peer):
        CASES.append(Case(command, peer, floor, **details))
        return peer

    return register
