"""A log gives the same result whole, in files with --history, and through a pipe that pauses."""

import io
import json
import os
import queue
import shlex
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fecli.apply import live
from fecli.io import pauses, streams
from fecli.pipeline import memory

STEPS = {
    "time": "derive -m window --time ts --by host --window 20s -c size --stats count,std,distinct",
    "same time": "derive -m window --time ts --by host --window 5s --same-time",
    "rows": "derive -m window --by host --window 4 --lags 6 -c size",
    "lags and time": "derive -m window --time ts --by host --window 3s --lags 5 -c size",
    "labels": "derive -m window --time ts --by host -t bad --window 3 --lags 2 -c bad",
    "text": "derive -m window --time ts --lags 1 --by host -c service",
    "ffill": "impute -m ffill --time ts --by host -c size,service",
    "ffill, limited": "impute -m ffill --by host -c size,service --max-gap 2",
}
ALERTS = """
target: attack
time: ts
steps:
  - derive: {method: lookup, table: assets.csv, key: id.orig_h}
  - derive: {method: window, by: id.orig_h, window: 60s, same_time: true}
  - derive: {method: window, by: id.orig_h, window: 60s, columns: id.resp_p, stats: distinct}
evaluate: {model: logistic}
"""


def log(rows=240):
    rng = np.random.default_rng(1)
    return pd.DataFrame(
        {
            "ts": 1_700_000_000 + rng.integers(0, 2, rows).cumsum(),
            "host": rng.choice(["a", "b", "c", "rare"], rows, p=[0.5, 0.3, 0.16, 0.04]),
            "size": np.where(rng.random(rows) < 0.4, np.nan, rng.random(rows).round(2)),
            "service": rng.choice(["dns", "ssh", "", ""], rows),
            "bad": rng.choice(["no", "yes"], rows),
        }
    )


def as_csv(frame):
    return frame.to_csv(index=False, lineterminator="\n").encode()


def as_zeek(frame):
    header = "#separator \\x09\n#unset_field\t-\n#fields\t" + "\t".join(frame.columns) + "\n"
    rows = frame.to_csv(sep="\t", index=False, header=False, na_rep="-", float_format="%.6f")
    return (header + rows).encode()


def as_jsonl(frame):
    return frame.to_json(orient="records", lines=True).encode()


@pytest.fixture
def pausing(monkeypatch):
    """Standard input pauses after every so many bytes, in mid-line too."""

    def every(size):
        def bursts(file, _):
            while piece := file.read(size):
                yield from [piece, pauses.PAUSE]

        monkeypatch.setattr(streams, "bursts", bursts)

    return every


class Following:
    """`fecli apply` in a process of its own, whose input stays open."""

    def __init__(self, flags):
        command = [sys.executable, "-m", "fecli", "apply", *shlex.split(flags)]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._lines = queue.Queue()
        self._reader = threading.Thread(
            target=list, args=[map(self._lines.put, self.process.stdout)]
        )
        self._reader.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self._reader.join()
        self.process.__exit__(None, None, None)

    def exchange(self, data, lines):
        self.process.stdin.write(data)
        self.process.stdin.flush()
        return "".join(self._lines.get(timeout=120).decode() for _ in range(lines))


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
def test_splitting_a_log_changes_nothing(fecli, write, pausing, monkeypatch, step):
    whole = fecli(f"{step} --save r.json", log()).out
    for name, part in {"a": log()[:100], "b": log()[100:101], "c": log()[101:]}.items():
        write(f"{name}.csv", part)
    last = fecli("apply c.csv --recipe r.json --history a.csv --history b.csv --report report.json")
    assert last.out.splitlines()[1:] == whole.splitlines()[102:]
    assert last.step["rows_in"] == 139
    assert last.out != fecli("apply c.csv --recipe r.json").out
    fecli("apply b.csv c.csv --recipe r.json --history a.csv --into out")
    assert Path("out/c.csv").read_text() == last.out

    pausing(400)
    monkeypatch.setattr(memory, "SPARE_ROWS", 1)
    piped = fecli("apply --recipe r.json", log())
    assert (piped.out, piped.err) == (whole, "")


@pytest.mark.parametrize("step", STEPS.values(), ids=STEPS)
@pytest.mark.parametrize("path", ["-", "long.csv"])
def test_a_long_log_is_not_held(fecli, write, monkeypatch, step, path):
    write("long.csv", log(2000))
    whole = fecli(f"{step} --save r.json", log(2000)).out
    held, apply = [], memory.Memory.apply

    def watched(self, learned, batch):
        change = apply(self, learned, batch)
        held.append(self.past(learned).size)
        return change

    monkeypatch.setattr(memory.Memory, "apply", watched)
    monkeypatch.setattr(memory, "SPARE_ROWS", 10)
    monkeypatch.setattr(streams, "READ_BYTES", 5000)
    monkeypatch.setattr("fecli.io.csv.file.block_bytes", lambda columns: 1)
    monkeypatch.setattr(live, "RUN_BYTES", 1)
    monkeypatch.setattr("fecli.commands.apply.job.LONG_FILE_BYTES", 1)
    assert fecli(f"apply {path} --recipe r.json", log(2000)).out == whole
    assert max(held) < 400


def test_rows_out_of_order_are_held_if_they_never_pause(fecli, write, monkeypatch):
    shuffled = log().sample(frac=1, random_state=0)
    whole = fecli(f"{STEPS['time']} --save r.json", shuffled).out
    monkeypatch.setattr(streams, "READ_BYTES", 500)
    monkeypatch.setattr("fecli.io.csv.file.block_bytes", lambda columns: 1)
    monkeypatch.setattr(live, "RUN_BYTES", 1)
    monkeypatch.setattr("fecli.commands.apply.job.LONG_FILE_BYTES", 1)
    piped = fecli("apply --recipe r.json", shuffled)
    assert (piped.out, piped.err) == (whole, "")
    whole = fecli(f"{STEPS['time']} --save r.json", twice := pd.concat([log(), log()])).out
    assert fecli(f"apply {write('twice.csv', twice)} --recipe r.json").out == whole


def test_a_late_row_finds_its_past_and_is_reported(fecli, pausing):
    table = "ts,x\n100,1\n101,1\n900,1\n102,1\n901,1\n"
    fecli("derive -m window --time ts --window 10s --save r.json", table)
    pausing(1)
    piped = fecli("apply --recipe r.json", table)
    assert piped.cells["count_10s"] == ["0", "1", "0", "2", "1"]
    assert "is not in time order" in piped.err
    assert "1 of the rows came after a later one" in piped.err


def test_same_time_counts_earlier_rows_but_no_labels(fecli):
    table = {"ts": [1, 1, 1, 2, 2, 9], "x": [1, 2, 4, 8, 16, 32], "y": [1, 0, 1, 1, 0, 1]}
    out = fecli("derive -m window --time ts -t y -c x,y --window 5s --stats sum --same-time", table)
    assert out.numbers("x_sum_5s").tolist() == [0, 1, 3, 7, 15, 0]
    assert out.numbers("y_sum_5s").tolist() == [0, 0, 0, 2, 2, 0]


def test_labels_may_come_from_the_history(fecli, write):
    write("a.csv", log())
    fecli("derive a.csv -m window -t bad -c bad --lags 1 --save r.json")
    new = log().drop(columns="bad")
    out = fecli("apply --recipe r.json --history a.csv", new[:1])
    assert out.cells["bad_lag_1"] == [log()["bad"].iloc[-1]]
    assert "which these rows lack" in fecli("apply --recipe r.json --history a.csv", new, 1).err
    assert "count twice" in fecli("apply a.csv --recipe r.json --history a.csv", code=2).err


@pytest.mark.parametrize(
    ("data", "flags"),
    [
        (as_csv(log(12)), ""),
        (as_csv(log(12)).replace(b"\n", b"\r\n"), ""),
        (as_csv(log(12)).replace(b",", b";").replace(b".", b","), ""),
        (as_csv(log(12)).replace(b"dns", b'"d\nns"'), ""),
        (as_csv(log(12)).decode().encode("utf-16"), "--encoding utf-16"),
        (as_zeek(log(12)) + b"#close\tnow\n" + as_zeek(log(3)), ""),
        (as_jsonl(log(12)), "--jsonl"),
    ],
    ids=["csv", "crlf", "decimal commas", "quoted", "utf-16", "zeek", "jsonl"],
)
def test_a_pause_may_come_at_any_byte(fecli, pausing, data, flags):
    whole = fecli(f"scale -c size --save r.json {flags}", data).out
    pausing(1)
    assert fecli(f"apply --recipe r.json {flags}", data).out == whole


@pytest.mark.parametrize("spell", [as_csv, as_jsonl])
def test_each_row_is_written_while_the_pipe_is_open(fecli, spell):
    expected = fecli("scale -c size --save r.json --jsonl", spell(log(3))).out.splitlines(True)
    *first, second, third = spell(log(3)).splitlines(True)
    with Following("--recipe r.json --jsonl") as following:
        assert following.exchange(b"".join(first), 1) == expected[0]
        assert following.exchange(second + third[:5], 1) == expected[1]
        assert following.exchange(third[5:], 1) == expected[2]
        following.process.send_signal(signal.SIGTERM)
        assert following.process.wait(120) == 143


def test_one_pipeline_scores_a_zeek_log_whole_by_file_and_live(fecli, write):
    rng = np.random.default_rng(0)
    is_scan = rng.random(600) < 0.25
    conn = pd.DataFrame(
        {
            "ts": 1.7e9 + rng.integers(0, 3, 600).cumsum(),
            "id.orig_h": [f"10.0.{n}.7" for n in np.where(is_scan, 9, rng.integers(0, 20, 600))],
            "id.resp_p": np.where(is_scan, rng.integers(1, 900, 600), rng.choice([80, 443], 600)),
            "attack": is_scan.astype(int),
        }
    )
    write("train.log", as_zeek(conn))
    write("assets.csv", "id.orig_h,zone\n10.0.0.0/16,office\n10.0.8.0/22,guest\n")
    write("alerts.yaml", ALERTS)
    fecli("run alerts.yaml train.log --into build")
    flags = "--recipe build/recipe.json --table assets.csv --predict"
    conn = conn.assign(ts=conn["ts"] + 86_400)
    write("conn.log", as_zeek(conn))
    whole = fecli(f"apply conn.log {flags}")
    assert (whole.numbers("prediction") == is_scan).mean() > 0.9

    for at in range(3):
        write(f"conn.{at}.log", as_zeek(conn[200 * at : 200 * at + 200]))
    first = fecli(f"apply conn.0.log {flags}").out
    fecli(f"apply conn.1.log conn.2.log --history conn.0.log --into scored {flags}")
    later = [Path(f"scored/conn.{at}.csv").read_text().partition("\n")[2] for at in (1, 2)]
    assert first + "".join(later) == whole.out

    lines = as_zeek(conn).splitlines(True)[3:]  # tail -f shows no header
    with Following(flags) as following:
        out = following.exchange(lines[0], 2)
        for part in (lines[1:300], lines[300:301], lines[301:]):
            out += following.exchange(b"".join(part), len(part))
        following.process.stdin.close()
        assert following.process.wait(120) == 0
    assert out == whole.out


@pytest.mark.parametrize("changed", ["a.csv", "r.json", "assets.csv", "old.csv"])
def test_skip_existing_redoes_what_is_out_of_date(fecli, write, changed):
    write("a.csv", log(5)), write("old.csv", log(5)), write("assets.csv", "host,zone\na,dmz\n")
    fecli("derive a.csv -m lookup --table assets.csv --key host --save r.json")
    line = "apply a.csv --recipe r.json --table assets.csv --history old.csv --into out"

    def skipped():
        fecli(f"{line} --skip-existing")
        return json.loads(Path("out/report.json").read_text())["existing"]

    assert (skipped(), skipped()) == ([], ["a.csv"])
    os.utime(changed, ns=(0, Path("out/a.csv").stat().st_mtime_ns + 1000))
    assert skipped() == []


def test_a_log_gives_an_output_of_a_truthful_name(fecli, write):
    fecli("scale -c size --save r.json", log(5))
    write("conn.log", as_zeek(log(5))), write("eve.log", as_jsonl(log(5))), write("x.log", log(5))
    fecli("apply conn.log eve.log x.log --recipe r.json --into out")
    assert len(pd.read_csv("out/conn.csv")) == len(pd.read_csv("out/x.log")) == 5
    assert len(pd.read_json(io.StringIO(Path("out/eve.jsonl").read_text()), lines=True)) == 5
