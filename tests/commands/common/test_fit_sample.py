"""--fit-sample learns from some rows and writes them all."""

import numpy as np
import pytest

from fecli.io import streams
from fecli.io.csv import file as csv_file

ROWS = 3000


@pytest.fixture
def table(monkeypatch):
    monkeypatch.setattr(streams, "READ_BYTES", 9000)
    monkeypatch.setattr(csv_file, "block_bytes", lambda columns: 9000)
    rng = np.random.default_rng(0)
    x = np.where(rng.random(ROWS) < 0.1, np.nan, np.arange(ROWS))
    code = ["1", "2"] * (ROWS // 2 - 1) + ["007", "2"]
    return {"x": x, "code": code, "user": rng.permutation(ROWS), "y": rng.integers(0, 2, ROWS)}


def test_every_row_is_written_as_the_recipe_would(fecli, table):
    line = "scale -t y --fit-sample 200 --save r.json --report report.json"
    result = fecli(line, table)
    mean = result.step["columns"]["x"]["mean"]
    assert result.out == fecli("apply --recipe r.json", table).out == fecli(line, table).out
    assert (result.step["rows_in"], result.step["skipped"]["code"]) == (ROWS, "text")
    assert 0 < abs(mean - np.nanmean(table["x"])) < 200
    assert fecli(f"{line} --seed 1", table).step["columns"]["x"]["mean"] != mean


def test_a_sample_of_all_rows_changes_nothing(fecli, table):
    assert (
        fecli(f"impute -t y --fit-sample {2 * ROWS}", table).out == fecli("impute -t y", table).out
    )


def test_sampled_rows_still_get_out_of_fold_codes(fecli, table):
    codes = fecli("encode -m mean -c user -t y --smoothing 1 --fit-sample 2000", table).numbers(
        "user"
    )
    assert abs(np.corrcoef(codes, table["y"])[0, 1]) < 0.05


def test_rows_are_dropped_throughout(fecli, table):
    assert (
        len(fecli("impute -m drop-rows --fit-sample 50", table).frame)
        == np.isfinite(table["x"]).sum()
    )


def test_a_pipeline_samples_its_training_rows(fecli, write, table):
    write(
        "p.yaml", "target: y\nsplit: holdout\nsteps: [impute, scale]\nevaluate: {model: logistic}"
    )
    result = fecli("run p.yaml --fit-sample 200 --save r.json", table)
    assert result.frame["split"].value_counts().to_dict() == {"train": 2400, "test": 600}
    assert result.cells["x"] == fecli("apply --recipe r.json", table).cells["x"]
    assert result.cells["x"] != fecli("run p.yaml", table).cells["x"]


@pytest.mark.parametrize("method", ["ffill", "reweight"])
def test_methods_that_need_every_row_refuse(fecli, table, method):
    assert "needs all the rows" in fecli(f"impute -m {method} --fit-sample 200", table, code=2).err
