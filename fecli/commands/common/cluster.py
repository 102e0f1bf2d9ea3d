"""Watches a Dask cluster: that it can do the work, and that it is still there."""

import asyncio
import os
import time
from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import Any

from fecli.errors import DataError
from fecli.version import __version__

ANSWER_SECONDS = 30
WORKER_SECONDS = 30
_LOOK_SECONDS = 1.0

Access = tuple[str, int]  # an absolute path, and a mode of `os.access`


class Cluster:
    """Making one waits for a worker. Each worker is checked before any of its results is used."""

    def __init__(self, client: Any, needs: Sequence[Access]) -> None:
        self.client = client
        # What this process cannot open either has its own error.
        self._needs = [need for need in needs if os.access(*need)]
        self._checked: set[str] = set()
        self._last_seen = time.monotonic()
        try:
            version = self._ask(lambda client: client.run_on_scheduler(*_VERSION))
        except ImportError as error:
            version = error
        _require_version("the scheduler", version)
        while not self._look():
            time.sleep(_LOOK_SECONDS / 10)

    def result(self, future: Any) -> Any:
        async def gather() -> Any:
            return await self.client.gather(future, asynchronous=True)

        fetch = asyncio.run_coroutine_threadsafe(gather(), self.client.loop.asyncio_loop)
        while True:
            try:
                return fetch.result(timeout=_LOOK_SECONDS)
            except TimeoutError:
                if fetch.done():
                    return fetch.result()
            finally:
                self._look()

    def _look(self) -> bool:
        """Whether any worker can take a task. Without one for long, it is an error."""
        workers = self._ask(lambda client: client.scheduler.identity(n_workers=-1))["workers"]
        if new := sorted(workers.keys() - self._checked):
            self._check(new)
        if any(worker["status"] == "running" for worker in workers.values()):
            self._last_seen = time.monotonic()
            return True
        if time.monotonic() - self._last_seen > WORKER_SECONDS:
            raise DataError(
                f"--scheduler: the cluster has had no running worker for {WORKER_SECONDS:g} "
                "seconds. Start one, or give them more memory."
            )
        return False

    def _check(self, workers: list[str]) -> None:
        def on_each(*call: Any) -> dict[str, Any]:
            answers = self._ask(
                lambda client: client.run(*call, workers=workers, on_error="return")
            )
            # A worker that has just died is no fault of the setup.
            return {at: each for at, each in answers.items() if not isinstance(each, OSError)}

        for address, version in on_each(*_VERSION).items():
            _require_version(f"the worker {address}", version)
        for address, denied in on_each(_denied, self._needs).items():
            if isinstance(denied, Exception):
                raise DataError(
                    f"--scheduler: the worker {address} cannot run this fecli ({denied}). "
                    "Install it there again."
                )
            if denied:
                raise DataError(
                    f"--scheduler: the worker {address} cannot {denied}. Workers need the same "
                    "paths, and a user who has permission."
                )
            self._checked.add(address)

    def _ask(self, call: Callable[[Any], Any]) -> Any:
        """Most of the client's calls have no time limit, but on its own loop each can get one."""

        async def answer() -> Any:
            return await call(self.client)

        try:
            return self.client.sync(answer, callback_timeout=ANSWER_SECONDS)
        except (OSError, AttributeError):  # a client that has lost its scheduler holds None
            raise DataError(
                "--scheduler: the cluster no longer answers. Check it, and run this again."
            ) from None


# A function of the standard library, since the other side may have no fecli.
_VERSION = resolve_name, "fecli:__version__"


def _require_version(who: str, version: object) -> None:
    if version != __version__:
        has = f"fecli {version}" if isinstance(version, str) else "no fecli"
        raise DataError(f"--scheduler: {who} has {has}. Install fecli {__version__} there.")


def _denied(needs: Sequence[Access]) -> str | None:
    for path, mode in needs:
        if not os.access(path, mode):
            return f"write in {path}" if mode & os.W_OK else f"read {path}"
    return None
