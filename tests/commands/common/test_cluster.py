"""A cluster that cannot do the work says so, and is never waited for without end."""

import os
import time
from contextlib import ExitStack

import pytest

import fecli
from fecli.commands.common import cluster, dask
from fecli.errors import DataError

distributed = pytest.importorskip("distributed")


@pytest.fixture
def local(tmp_path, monkeypatch):
    """A scheduler and a worker on threads of this process."""
    monkeypatch.setattr(cluster, "WORKER_SECONDS", 0.3)
    monkeypatch.setattr(cluster, "_LOOK_SECONDS", 0.05)
    with distributed.LocalCluster(
        n_workers=1,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path),
    ) as started:
        yield started


def task_map(local, **needs):
    return dask.task_map(dask.DaskOptions(scheduler=local.scheduler_address), **needs)


def test_a_scheduler_of_another_version(local, monkeypatch):
    monkeypatch.setattr(fecli, "__version__", "0.0.1")
    with pytest.raises(DataError, match=r"the scheduler has fecli 0\.0\.1"), task_map(local):
        pass


def test_a_worker_that_joins_later_is_checked_too(local, monkeypatch):
    with task_map(local) as spread:
        monkeypatch.setattr(cluster, "_VERSION", (cluster.resolve_name, "no_such_package:version"))
        local.scale(2)
        local.wait_for_workers(2)
        with pytest.raises(DataError, match=r"the worker tcp:.* has no fecli"):
            list(spread(abs, [-1]))


def test_a_worker_without_permission(local, tmp_path, monkeypatch):
    answers = iter([True])  # for the command itself
    monkeypatch.setattr(os, "access", lambda *_, **__: next(answers, False))
    with pytest.raises(DataError, match="cannot write in"), ExitStack() as stack:
        stack.enter_context(task_map(local, writes=[tmp_path]))


def test_all_workers_are_lost(local):
    with task_map(local) as spread:
        local.scale(0)
        while local.scheduler.workers:
            time.sleep(0.01)
        with pytest.raises(DataError, match="no running worker"):
            list(spread(abs, [-1]))
