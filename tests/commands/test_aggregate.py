import numpy as np
import pandas as pd
import pytest

STATS = {name: name for name in ("count", "sum", "mean", "min", "max", "std", "median")}
STATS |= {"distinct": "nunique", "mode": lambda values: next(iter(values.mode()), np.nan)}


@pytest.fixture
def log():
    rng = np.random.default_rng(0)
    moments = pd.Timestamp("2026-03-06") + pd.to_timedelta(rng.integers(0, 1200, 400), "s")
    frame = pd.DataFrame({"host": rng.choice(list("cab"), 400), "port": rng.choice([443, 80], 400)})
    frame = frame.assign(
        ts=moments, x=rng.integers(0, 9, 400) / 4, kind=rng.choice(list("pq"), 400)
    )
    return frame.mask(rng.random(frame.shape) < 0.05)


def test_it_matches_pandas(fecli, log):
    line = f"aggregate --by host,port --time ts --every 5m -c x,kind --stats {','.join(STATS)}"
    named = {f"x_{name}": ("x", how) for name, how in STATS.items()}
    named |= {f"kind_{name}": ("kind", STATS[name]) for name in ("count", "distinct", "mode")}
    groups = log.groupby(["host", "port", log.ts.dt.floor("5min")], dropna=False)
    got = fecli(line, log).frame.astype({"ts": log.ts.dtype})
    pd.testing.assert_frame_equal(got, groups.agg(**named).reset_index(), check_dtype=False)


def test_it_writes_only_the_keys_and_what_was_asked(fecli):
    log = "host,port,bytes\n007,80,1\n007,22,2\n007,80,3\n"
    assert fecli("aggregate --by host", log).out == "host,count\n007,3\n"
    asked = fecli("aggregate --by host -c port --stats distinct", log)
    assert asked.out == "host,port_distinct\n007,2\n"


@pytest.mark.parametrize(
    ("cell", "flags", "start"),
    [
        ("1800000299.9", "--every 5m", "1800000000"),
        ("1800000000.3", "--every 100ms", "1800000000.3"),
        ("1800000299900", "--every 5m", "2027-01-15 08:00:00"),
        ("2027-01-17 23:00", "--every 1w", "2027-01-11 00:00:00"),
        ("2027-01-15T23:30:00Z", "--every 1d --timezone Europe/Paris", "2027-01-16 00:00:00"),
    ],
)
def test_a_period_is_named_by_its_start(fecli, cell, flags, start):
    assert fecli(f"aggregate --time ts {flags}", {"ts": [cell]}).rows[1] == [start, "1"]


@pytest.mark.parametrize("name", ["out.parquet", "out.jsonl", "out.tsv.gz"])
def test_it_writes_every_format(fecli, log, name):
    line = "aggregate --by host -c x,kind"
    fecli(f"{line} -o {name}", log)
    assert fecli(f"filter {name} --where 1").out == fecli(line, log).out


@pytest.mark.parametrize("flags", ["", "--by host --every 5m", "--time ts --every 5"])
def test_incomplete_flags_are_refused(fecli, log, flags):
    assert "--every" in fecli(f"aggregate {flags}", log, code=2).err


def test_a_spreadsheet_runs_no_key_name_or_mode(fecli):
    rows = {"k": ["=1+1", "-5", " @a-b", "-", "x-y"], "=v": ["+cmd", "b", "c", "d", "e"]}
    rows["n"] = [-1.5] * 5
    command = "aggregate --by k --stats mode --keep-text -"
    header, *lines = fecli(command, rows).out.splitlines()
    assert header == "k,'=v_mode,n_mode"
    assert {*lines} == {f"{row},-1.5" for row in ("'=1+1,'+cmd", "-5,b", "'@a-b,c", "-,d", "x-y,e")}
    assert "'" not in fecli(command + " --jsonl", rows).out


@pytest.mark.parametrize(
    ("flags", "header"),
    [
        ("--by host", "host,count"),
        ("--by host,kind -c x --stats " + ",".join(STATS), None),
        ("--by host --time ts --every 1h", "host,ts,count"),
    ],
)
def test_a_quiet_night_gives_a_header_alone(fecli, log, flags, header):
    header = header or fecli(f"aggregate {flags}", log).out.splitlines()[0]
    none = fecli("filter --where 'x < 0'", log).out
    assert fecli(f"aggregate {flags}", none).out == header + "\n"
