import msgspec
import numpy as np
import pandas as pd
import pytest

from fecli.drift.monitor import Drift
from fecli.drift.reference import learn_references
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
        assert max(each["psi"] for each in found.values()) < 0.25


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
    fecli("impute -t y --save r.json", {"n": np.roll(range(100), 9), "c": ["a", "b"] * 50, "y": 1})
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
    monkeypatch.setattr("fecli.drift.numbers._ROWS_AT_ONCE", 300)
    monkeypatch.setattr("fecli.parallel._LONG", 300)
    table = draw(0, 2000).assign(sparse=[np.nan, 1] + [np.nan] * 1998)
    fecli("impute --save r.json", table)
    found = drift(fecli, table)
    assert len(found) == 9
    assert {(each["psi"], each["out_of_range"]) for each in found.values()} == {(0, 0)}


def test_a_spelling_that_could_mean_two_categories_is_named(fecli):
    fecli("encode --save r.json", "c\ngood\npoor\nPoor\n")
    assert fecli("apply --recipe r.json", "c\nfair\nPoor\n").err == ""
    assert "'POOR'" in fecli("apply --recipe r.json", "c\nPOOR\n").err


def test_a_number_without_a_code_is_unseen(fecli):
    fecli("encode -c port --save r.json", {"port": [22, 80, 443] * 10})
    assert drift(fecli, {"port": [22, 80, 81, 443]})["port"]["unseen"] == 0.25
    fecli("scale --save r.json", {"port": [22, 80, 443] * 10})
    assert drift(fecli, {"port": [22, 80, 81, 443]})["port"]["unseen"] == 0


def psi(reference, batch, name):
    monitor = Drift({name: (name, reference)})
    monitor.watch(batch)
    return monitor.comparisons[name].describe()["psi"]


def as_format_1(reference):
    """Its counts are the same, but it does not know how many categories had one row."""
    stored = msgspec.structs.asdict(reference.bins)
    stored.pop("singletons", None)
    return msgspec.structs.replace(reference, bins=type(reference.bins)(**stored))


@pytest.mark.parametrize("trained", [100, 3000])
@pytest.mark.parametrize("rows", [20, 50])
def test_small_clean_batches_rarely_raise_an_alarm_in_any_column(rows_of, trained, rows):
    pool, _ = rows_of(draw(0, 30_000))
    alarms = []
    for start in range(0, 30_000, 6000):
        references = learn_references(pool.take(slice(start, start + trained)), pool.names)
        for at in range(start + 3000, start + 6000, 50):
            batch = pool.take(slice(at, at + rows))
            alarms.append(max(psi(each, batch, n) for n, each in references.items()) > 0.25)
    assert np.mean(alarms) <= 0.02


@pytest.mark.parametrize("stored", [lambda reference: reference, as_format_1])
@pytest.mark.parametrize(("trained", "rows"), [(1000, 200), (1000, 1000), (20_000, 500)])
def test_values_that_training_never_had_are_drift(rows_of, stored, trained, rows):
    random = np.random.default_rng(0)

    def table(size, prefix):
        labels = [f"{prefix}{each}" for each in random.integers(500, size=size)]
        return pd.DataFrame({"x": random.normal(size=size), "c": labels})

    references = learn_references(rows_of(table(trained, "old"))[0], ["x", "c"])
    clean, changed = table(rows, "old"), table(rows, "new")
    changed.loc[::10, "x"] = 9999
    for name, reference in references.items():
        assert psi(stored(reference), rows_of(clean)[0], name) < 0.1
        assert psi(stored(reference), rows_of(changed)[0], name) > 0.25
