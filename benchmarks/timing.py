"""Runs a case and its peer as whole processes, turn about, and compares their answers."""

import inspect
import json
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pyarrow import csv

TABLES = Path(tempfile.gettempdir(), "fecli-bench")
FECLI = str(Path(sys.executable).with_name("fecli"))

# A child inherits its parent's peak memory, so a small process starts the one that is measured.
_METER = """import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn("/bin/sh", ["sh", "-c", sys.argv[1]], os.environ), 0)
print(time.perf_counter() - start, usage.ru_utime, usage.ru_maxrss / 1024)
sys.exit(bool(status))
"""


@dataclass
class Timing:
    seconds: float
    cpu: float
    megabytes: float

    @classmethod
    def median(cls, turns):
        return cls(*np.median(turns, axis=0).tolist())


def measure(line, folder):
    meter = [sys.executable, "-S", "-c", _METER, line]
    done = subprocess.run(meter, cwd=folder, stdout=subprocess.PIPE, check=True)
    # A script that times a part of itself prints its seconds first; the peak is the process's.
    seconds, cpu, *_, megabytes = map(float, done.stdout.split())
    return [seconds, cpu, megabytes]


def table_file(case, rows, seed):
    module = case.table.__module__.rpartition(".")[2]
    path = TABLES / f"{module}-{case.table.__name__}-{rows}-{seed}{case.suffix}"
    if not path.exists():
        TABLES.mkdir(exist_ok=True)
        draft, rng = path.with_name(f"draft-{path.name}"), np.random.default_rng(seed)
        if "path" in inspect.signature(case.table).parameters:
            case.table(draft, rows, rng)
        else:
            case.table(rows, rng).write_csv(draft)
        draft.rename(path)
    return shlex.quote(str(path))


def time_case(case, scale, seed, turns, peer_turns):
    """fecli's timing; and, if the peer had turns, its timing and whether the answers agree."""
    table = table_file(case, int(case.rows * scale), seed)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, text in (case.files | {"peer.py": case.script()}).items():
            (folder / name).write_text(text)
        if case.setup:
            measure(f"{FECLI} {case.setup} {table} -q -o /dev/null", folder)
        feed, argument = (f"cat {table} | ", "") if case.piped else ("", table)
        own_line = f"{feed}{FECLI} {case.command} {argument} -q -o out.csv"
        peer_line = f"{feed}{sys.executable} peer.py {argument or '/dev/stdin'} peer.csv"
        if case.python:
            (folder / "own.py").write_text(case.own_script())
            own_line = f"{sys.executable} -W ignore own.py {table} out.csv"
        ours, theirs = [], []
        for turn in range(turns):
            for stale in folder.glob("out.*"):
                stale.unlink()
            ours.append(measure(own_line, folder))
            if turn < peer_turns:
                theirs.append(measure(peer_line, folder))
        if not theirs:
            return Timing.median(ours), None, None
        return Timing.median(ours), Timing.median(theirs), _agrees(case, folder)


def _agrees(case, folder):
    def read(name):
        parse = csv.ParseOptions(newlines_in_values=True)
        convert = csv.ConvertOptions(strings_can_be_null=True)
        return csv.read_csv(folder / name, parse_options=parse, convert_options=convert).to_pandas()

    answer = folder / "peer.json"
    theirs = json.loads(answer.read_text()) if answer.exists() else read("peer.csv")
    report = None if case.python else json.loads((folder / "out.report.json").read_text())
    return bool(case.agree(read("out.csv"), report, theirs))
