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


def remove_outputs(folder):
    for stale in folder.glob("out.*"):
        stale.unlink()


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


def time_cases(cases, scale, seed, turns, peer_turns):
    """For cases of one `job`: fecli's timing, the peer's, and whether the answers agree."""
    first = cases[0]
    table = table_file(first, int(first.rows * scale), seed)
    feed, argument = _input(first, table)
    peer_line = f"{feed}{sys.executable} peer.py {argument or '/dev/stdin'} peer.csv"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "peer.py").write_text(first.script())
        lines = [prepare(case, table, folder) for case in cases]
        ours, theirs, agree = [[] for _ in cases], [], []
        for turn in range(turns):
            if turn < peer_turns:
                (folder / "peer.csv").unlink(missing_ok=True)
                theirs.append(measure(peer_line, folder))
            for case, line, own in zip(cases, lines, ours, strict=True):
                remove_outputs(folder)
                own.append(measure(line, folder))
                if turn == turns - 1:
                    agree.append(bool(theirs) and _agrees(case, folder))
    peer = Timing.median(theirs) if theirs else None
    return [(Timing.median(own), peer, agrees) for own, agrees in zip(ours, agree, strict=True)]


def _input(case, table):
    """What goes before the command, and its argument."""
    return (f"cat {table} | ", "") if case.piped else ("", table)


def prepare(case, table, folder, shell=""):
    """Writes what the case needs, and gives its command line. `shell` goes before each line."""
    feed, argument = _input(case, table)
    for name, text in case.files.items():
        (folder / name).write_text(text)
    if case.prepare:
        case.prepare(shlex.split(table)[0], folder)
    if case.setup:
        measure(f"{shell}{FECLI} {case.setup} {table} -q -o /dev/null", folder)
    if not case.python:
        return f"{shell}{feed}{FECLI} {case.command} {argument} -q -o out.csv"
    (folder / "own.py").write_text(case.own_script())
    return f"{shell}{sys.executable} -W ignore own.py {table} out.csv"


def _agrees(case, folder):
    def read(name):
        parse = csv.ParseOptions(newlines_in_values=True)
        convert = csv.ConvertOptions(strings_can_be_null=True)
        return csv.read_csv(folder / name, parse_options=parse, convert_options=convert).to_pandas()

    answer = folder / "peer.json"
    theirs = json.loads(answer.read_text()) if answer.exists() else read("peer.csv")
    report = None if case.python else json.loads((folder / "out.report.json").read_text())
    return bool(case.agree(read("out.csv"), report, theirs))
