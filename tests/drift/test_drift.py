import numpy as np
import pandas as pd
import pytest

from fecli.io import streams
from fecli.io.csv import file as csv_file


def drift(fecli, table, flags=""):
    return fecli(f"apply --recipe r.json --report report.json {flags}", table).report["drift"]


def draw(seed, rows):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "normal": random.normal(size=rows),
            "gappy": np.where(random.random(rows) < 0.05, np.nan, random.lognormal(size=rows)),
            "zeros": np.where(random.random(rows) < 0.97, 0, random.exponential(100, rows)),
            "count": random.poisson(2, rows),
            "constant": 7,
            "few": random.choice(list("abcd"), rows, p=[0.9, 0.07, 0.029, 0.001]),
            "even": [f"L{level}" for level in random.integers(4000, size=rows)],
            "zipf": [f"L{level % 4000}" for level in random.zipf(1.2, rows)],
        }
    )


@pytest.mark.parametrize("trained", [300, 8000])
def test_clean_batches_are_quiet(fecli, trained):
    fecli("impute --save r.json", draw(0, trained))
    for seed, rows in enumerate([1, 5, 30, 5000] + [200] * 40, 1):
        found = drift(fecli, draw(seed, rows))
        assert len(found) == 8
        assert max(each["psi"] for each in found.values()) < (0.25 if rows >= 200 else 1)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("normal", lambda column: column + 1),
        ("gappy", lambda column: column.mask(column.index % 2 == 0)),
        ("zeros", lambda column: column.mask(column.index % 3 == 0, 4)),
        ("count", lambda column: column * 2),
        ("constant", lambda column: column - 1),
        ("few", lambda column: column.replace("a", "new")),
        ("even", lambda column: column.mask(column.index % 2 == 0, "L1")),
    ],
)
def test_a_change_is_seen_in_its_column_alone(fecli, name, change):
    fecli("impute --save r.json", draw(0, 8000))
    batch = draw(1, 200)
    found = drift(fecli, batch.assign(**{name: change(batch[name])}))
    assert [column for column, each in found.items() if each["psi"] > 0.25] == [name]


def test_figures_by_hand(fecli):
    fecli("impute -t y --save r.json", {"n": range(100), "c": ["a", "b"] * 50, "y": 1})
    numbers, levels = [-1, 0, 99, 100, None] * 40, ["a"] * 150 + ["b"] * 30 + ["z"] * 20
    found = drift(fecli, {"n": numbers, "c": levels})
    before, after = np.array([50.5, 50.5, 0.5]) / 101.5, np.array([150.5, 30.5, 20.5]) / 201.5
    psi = np.sum((after - before) * np.log(after / before)) - 2 * (1 / 100 + 1 / 200)
    assert found["c"] == pytest.approx({"psi": psi, "missing": 0, "unseen": 0.1, "out_of_range": 0})
    assert (found["n"]["missing"], found["n"]["out_of_range"]) == (0.2, 0.4)
    assert list(found) == ["n", "c"]


def test_chunks_add_up(fecli, monkeypatch):
    fecli("impute --save r.json", draw(0, 500))
    whole = drift(fecli, draw(1, 1000))
    monkeypatch.setattr(streams, "READ_BYTES", 5000)
    monkeypatch.setattr(csv_file, "block_bytes", lambda columns: 5000)
    assert drift(fecli, draw(1, 1000)) == whole


def test_nsl_kdd(fecli, data):
    rows = pd.read_csv(data / "real/nsl_kdd_test21.txt", header=None).sample(frac=1, random_state=0)

    def text(part):
        return part.to_csv(header=False, index=False)

    fecli("impute --no-header -t column_42 --save r.json", text(rows[2000:]))
    for start in range(0, 2000, 200):
        batch = rows[start : start + 200].copy()
        assert len(drift(fecli, text(batch), "--require 'psi<0.25'")) == 42
    batch[10] = 4
    assert drift(fecli, text(batch))["column_11"]["psi"] > 5


def test_a_long_column_is_learned_in_blocks(fecli, monkeypatch):
    monkeypatch.setattr("fecli.drift.reference._BLOCK", 300)
    table = draw(0, 2000).assign(sparse=[np.nan, 1] + [np.nan] * 1998)
    fecli("impute --save r.json", table)
    found = drift(fecli, table)
    assert len(found) == 9
    assert {(each["psi"], each["out_of_range"]) for each in found.values()} == {(0, 0)}


def test_a_level_in_another_spelling_is_named(fecli):
    fecli("encode --save r.json", "c\ngood\npoor\nPoor\n")
    assert fecli("apply --recipe r.json", "c\nfair\nPoor\n").err == ""
    assert "'good', 'Good'" in fecli("apply --recipe r.json", "c\nGood\n").err


def test_a_number_without_a_code_is_unseen(fecli):
    fecli("encode -c port --save r.json", {"port": [22, 80, 443] * 10})
    assert drift(fecli, {"port": [22, 80, 81, 443]})["port"]["unseen"] == 0.25
    fecli("scale --save r.json", {"port": [22, 80, 443] * 10})
    assert drift(fecli, {"port": [22, 80, 81, 443]})["port"]["unseen"] == 0
