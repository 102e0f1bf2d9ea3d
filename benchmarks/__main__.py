"""Times each case beside its peer: whole process, turn about, answers compared."""

import argparse
import importlib
import json
import os
import pkgutil
import shlex
import subprocess
import sys
import tempfile
import time
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import cases
from benchmarks.case import CASES


def measure(command, folder):
    """Seconds, processor seconds and peak megabytes of one process."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{shlex.join(command)} failed")
    return time.perf_counter() - start, usage.ru_utime, usage.ru_maxrss / 1024


def table_file(case, rows, seed):
    path = Path(tempfile.gettempdir(), "fecli-bench", f"{case.table.__name__}-{rows}-{seed}.csv")
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        case.table(rows, np.random.default_rng(seed)).write_csv(path)
    return str(path)


def run(case, options, folder):
    table = table_file(case, int(case.rows * options.scale), options.seed)
    (folder / "peer.py").write_text(case.script())
    ours = [sys.executable, "-m", "fecli", *shlex.split(case.command), table, "-q", "-o", "out.csv"]
    peer = [sys.executable, "peer.py", table]
    turns = [(measure(ours, folder), measure(peer, folder)) for _ in range(options.turns)]
    (seconds, cpu, memory), (peer_seconds, peer_cpu, _) = np.median(turns, axis=0)
    answer = folder / "peer.json"
    theirs = json.loads(answer.read_text()) if answer.exists() else pd.read_csv(folder / "peer.csv")
    report = json.loads((folder / "out.report.json").read_text())
    agrees = case.agree(pd.read_csv(folder / "out.csv"), report, theirs)
    print(
        f"{case.name:28} {seconds:6.2f} s {memory:5.0f} MB  peer {peer_seconds:6.2f} s  "
        f"{peer_seconds / seconds:5.1f}x of {case.floor}  cpu {cpu:.2f} to {peer_cpu:.2f}  "
        f"{'agrees' if agrees else 'DIFFERS'}",
        flush=True,
    )


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=["*"], help="globs of the cases to run")
parser.add_argument("--scale", type=float, default=1, help="multiplies the rows")
parser.add_argument("--turns", type=int, default=3)
parser.add_argument("--seed", type=int, default=0)
arguments = parser.parse_args()
for module in pkgutil.iter_modules(cases.__path__):
    importlib.import_module(f"{cases.__name__}.{module.name}")
for each in CASES:
    if any(fnmatch(each.name, name) for name in arguments.names):
        with tempfile.TemporaryDirectory() as scratch:
            run(each, arguments, Path(scratch))
