import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def select(fecli):
    """Runs select, and gives its result with the report's columns as `found`, a DataFrame."""

    def call(flags, table):
        result = fecli(f"select {flags} --report report.json", table)
        result.found = pd.DataFrame.from_dict(result.step["columns"], orient="index")
        result.kept = set(result.found.index[result.found.selected])
        return result

    return call


@pytest.fixture
def planted():
    """Makes a table whose target `y` follows `size`, `gappy` and `town`; the rest is noise."""

    def make(task, rows=600):
        rng = np.random.default_rng(0)
        frame = pd.DataFrame(rng.normal(size=(rows, 5)), columns=["size", "gappy", "a", "b", "c"])
        frame["town"] = rng.choice(["north", "south", "west"], rows)
        frame["code"] = [f"k{level}" for level in rng.integers(0, rows // 2, rows)]
        signal = frame["size"] - frame.gappy + 2 * (frame.town == "south")
        signal += rng.normal(0, 0.5, rows)
        frame.loc[rng.random(rows) < 0.1, ["gappy", "a"]] = np.nan
        count = {"amounts": 0, "two classes": 2, "three classes": 3}[task]
        return frame.assign(y=pd.qcut(signal, count, list("pqr")[:count]) if count else signal)

    return make
