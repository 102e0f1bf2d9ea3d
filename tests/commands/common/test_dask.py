import os
import signal
import socket
import sys
import threading
import time
from pathlib import Path

import pytest

from fecli.commands.common import dask

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")

APPLY = "apply --recipe r.json " + " ".join(f"day{day}.csv" for day in range(6))


@pytest.fixture(scope="module")
def workers(tmp_path_factory):
    """A scheduler and two worker processes, whose current folder is not the tests'."""
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path_factory.mktemp("dask")),
    ) as local:
        yield local


@pytest.fixture
def days(fecli, write, samples):
    fecli("impute flows.csv -t attack --save r.json")
    header, *rows = Path("flows.csv").read_text().splitlines(keepends=True)
    for day in range(6):
        write(f"day{day}.csv", header + "".join(rows[day::6]) * (1000 if day == 1 else 1))


def contents(fecli, flags="", code=0):
    """All that a run leaves in its folder, which is then moved out of the way."""
    errors = fecli(f"{APPLY} --into out {flags}", code=code).err
    files = {path.name: path.read_bytes() for path in Path("out").iterdir()}
    Path("out").rename(f"out-{len(flags)}")
    return files, errors


def test_same_bytes_and_errors_as_without_dask(workers, fecli, write, days):
    write("day3.csv", "other,columns\nx,y\n")
    assert contents(fecli, f"--scheduler {workers.scheduler_address}", 1) == contents(fecli, "", 1)


def test_a_killed_worker_costs_nothing(workers, fecli, days):
    pids = [nanny.pid for nanny in workers.workers.values()]
    killed, done = [], threading.Event()

    def kill_the_writer():
        while not (killed or done.is_set()):
            for pid in pids:
                if any(".day1.csv" in file.path for file in psutil.Process(pid).open_files()):
                    os.kill(pid, signal.SIGKILL)
                    killed.append(pid)
            time.sleep(0.001)

    threading.Thread(target=kill_the_writer, daemon=True).start()
    try:
        spread = contents(fecli, f"--scheduler {workers.scheduler_address}")
    finally:
        done.set()
    assert killed
    assert spread == contents(fecli)


def test_a_local_cluster_listens_on_loopback_only():
    def listening():
        processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
        sockets = [each for process in processes for each in process.net_connections()]
        return {each.laddr for each in sockets if each.status == psutil.CONN_LISTEN}

    before = listening()
    with dask.task_map(dask.DaskOptions(scheduler="local")) as spread:
        assert list(spread(abs, [-3, 2, -1])) == [3, 2, 1]
        opened = listening() - before
    assert {address.ip for address in opened} == {"127.0.0.1"}
    assert 8787 not in {address.port for address in opened}


def test_no_scheduler_at_the_address(fecli, days, monkeypatch):
    monkeypatch.setattr(dask, "CONNECT_SECONDS", 0.2)
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"
        assert address in fecli(f"{APPLY} --into out --scheduler {address}", code=1).err
    assert not Path("out").exists()


def test_without_the_extra(fecli, days, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "'.[cluster]'" in fecli(f"{APPLY} --into out --scheduler local", code=2).err


def test_folds_and_sweeps_give_the_same_report(workers, fecli, samples):
    line = "evaluate flows.csv -t attack --model tree --sweep max_depth=1,3 --report report.json"
    alone = fecli(line)
    report = alone.report
    spread = fecli(f"{line} --scheduler {workers.scheduler_address}")
    assert (spread.out, spread.report) == (alone.out, report)
