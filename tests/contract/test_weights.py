"""For every method a weight of k acts as k copies of the row, or the method stops."""

import shlex

import numpy as np
import pandas as pd
import pytest

from fecli import stages

METHODS = [method for stage in stages.STAGES for method in stages.family(stage).methods]
IDENTIFIERS = ["id", "flow_id", "time", "sold"]
ROWS = 150


class Example:
    def __init__(self, fecli, method):
        self.fecli, self.method = fecli, method
        file, *options = shlex.split(method.example)
        self.command = [method.stage, "-m", method.tag(), *options]
        self.table = options[options.index("--table") :][:2] if "--table" in options else []
        rows = pd.read_csv(file, dtype=str, keep_default_na=False)
        # An identifier is known by being distinct, which copies are not.
        words = ",".join(options).split(",")
        rows = rows.drop(columns=[n for n in IDENTIFIERS if n in rows and n not in words])
        self.rows = rows.iloc[:: max(len(rows) // ROWS, 1)].reset_index(drop=True)
        self.random = np.random.default_rng(0)

    def learned(self, rows, flags):
        """What a recipe from those rows does to the example's own, and a selector's scores."""
        saving = ["--save", "recipe.json", "--report", "report.json"]
        columns = self.fecli([*self.command, *flags.split(), *saving], rows).step["columns"]
        scores = {name: each["score"] for name, each in columns.items() if "score" in each}
        return self.fecli(
            ["apply", "--recipe", "recipe.json", *self.table], self.rows
        ).frame, scores

    def run(self, weights, flags="--weight w", code=0):
        return self.fecli([*self.command, *flags.split()], self.rows.assign(w=weights), code)


@pytest.fixture(params=METHODS, ids=lambda method: f"{method.stage}-{method.tag()}")
def example(request, fecli, samples):
    return Example(fecli, request.param)


def test_a_weight_of_k_is_k_copies_and_0_is_no_row(example):
    rows, method = example.rows, example.method
    weights = example.random.choice([0, 1, 2, 7], len(rows))
    if method.weighting == "impossible":
        assert "--no-weighted" in example.run(weights, code=2).err
        alike = example.run(weights, "--weight w --no-weighted")
        assert alike.out == example.run(weights, "--exclude w").out
        return
    weighted, scores = example.learned(rows.assign(w=weights), "--weight w")
    copied, wanted = example.learned(rows.loc[rows.index.repeat(weights)], "")
    pd.testing.assert_frame_equal(weighted, copied, check_dtype=False, rtol=1e-5)
    assert scores == pytest.approx(wanted)


def test_fractional_weights_count_or_stop(example):
    if example.method.weighting in ("impossible", "copies"):
        assert "--no-weighted" in example.run(1.5, code=None).err
        return
    uneven = example.run(example.random.lognormal(-1, 2, len(example.rows)))
    assert not {cell for row in uneven.rows for cell in row} & {"nan", "inf", "-inf"}
    if example.method.weighting != "either":
        # Shares have no n of their own, so equal ones are no weights at all.
        shares = example.run(2.0**-10).frame.drop(columns="w")
        alike = example.run(1, "--exclude w").frame.drop(columns="w")
        pd.testing.assert_frame_equal(shares, alike, check_dtype=False, rtol=1e-5)
