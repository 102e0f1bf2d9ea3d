"""Files appear whole or not at all: each is written beside its destination, then renamed."""

import errno
import fcntl
import io
import os
import re
import shutil
import signal
import stat
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from fecli.errors import DataError, UsageError
from fecli.io.spool import Spool

_MOST_LINKS = 40
_TURN_SECONDS = 5


def is_stream(path: str) -> bool:
    """Whether the path is standard output, a device or a FIFO, which cannot be replaced."""
    target = Path(path)
    special = target.exists() and not (target.is_file() or target.is_dir())
    return path == "-" or special or _descriptor(path) is not None


def _descriptor(path: str) -> int | None:
    """The open file that the path leads to, as /dev/stdout leads to 1."""
    link = Path(path)
    for _ in range(_MOST_LINKS):
        link = Path(os.path.realpath(link.parent), link.name)
        if match := re.fullmatch(rf"/(?:dev|proc/{os.getpid()})/fd/(\d{{1,9}})", str(link)):
            return int(match[1])
        if not link.is_symlink():
            break
        link = link.parent / link.readlink()
    return None


@dataclass
class _Draft:
    path: str
    file: IO[bytes]
    temporary: Path | None = None
    is_held: bool = False


class AtomicFiles:
    """Collects the outputs of a run. Whatever was not published is gone when it closes."""

    def __init__(self, hold_streams: bool = False) -> None:
        """With `hold_streams`, even standard output gets nothing until it is published."""
        self._hold_streams = hold_streams
        self._drafts: dict[str, _Draft] = {}
        self._new_folders: list[Path] = []

    def __enter__(self) -> "AtomicFiles":
        return self

    def __exit__(self, *_: object) -> None:
        with _uninterrupted():
            for draft in self._drafts.values():
                if draft.temporary:
                    draft.temporary.unlink(missing_ok=True)
            for folder in reversed(self._new_folders):
                with suppress(OSError):
                    folder.rmdir()
        for draft in self._drafts.values():
            discard(draft.file)

    @property
    def paths(self) -> list[str]:
        """Those that are open and not yet published."""
        return [draft.path for draft in self._drafts.values()]

    def folder(self, path: str) -> Path:
        """Make a folder. It is removed again if nothing is published in it."""
        folder = Path(path)
        with naming(path):
            self._new_folders += [p for p in [*reversed(folder.parents), folder] if not p.exists()]
            folder.mkdir(parents=True, exist_ok=True)
        return folder

    def open(self, path: str) -> IO[bytes]:
        key = path if is_stream(path) else os.path.realpath(path)
        if path == os.devnull:
            key += str(len(self._drafts))
        if key in self._drafts:
            raise UsageError(f"two outputs go to {path}. Give each its own path.")
        with naming(path):
            if not is_stream(path):
                with _uninterrupted():
                    self._drafts[key] = _draft_beside(path, Path(key))
            elif self._hold_streams:
                self._drafts[key] = _Draft(path, cast(IO[bytes], Spool()), is_held=True)
            else:
                self._drafts[key] = _Draft(path, _open_stream(path))
        return self._drafts[key].file

    def publish(self, only: IO[bytes] | None = None) -> None:
        """Put the files in place, the first opened last."""
        drafts = {key: each for key, each in self._drafts.items() if only in (None, each.file)}
        for draft in drafts.values():
            with naming(draft.path):
                if draft.is_held:
                    draft.file.seek(0)
                    shutil.copyfileobj(draft.file, stream := _open_stream(draft.path))
                    _close(stream)
                _close(draft.file)
        folders = {draft.temporary.parent for draft in drafts.values() if draft.temporary}
        with _in_turn(folders), _uninterrupted():
            for key, draft in reversed(drafts.items()):
                if draft.temporary:
                    with naming(draft.path):
                        draft.temporary.replace(key)
                del self._drafts[key]


def _draft_beside(path: str, destination: Path) -> _Draft:
    if destination.is_dir() or path.endswith(os.sep):
        raise OSError(errno.EISDIR, "it is a folder")
    if destination.exists() and not os.access(destination, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    temporary = destination.with_name(f".{destination.name[:50]}.{os.urandom(4).hex()}.tmp")
    file = temporary.open("xb")
    with suppress(OSError):
        temporary.chmod(stat.S_IMODE(destination.stat().st_mode))
    return _Draft(path, file, temporary)


def _open_stream(path: str) -> IO[bytes]:
    if (descriptor := _descriptor(path)) is not None:
        return os.fdopen(os.dup(descriptor), "wb")  # opened anew, a log behind >> would be erased
    if path != "-":
        return Path(path).open("wb")
    if sys.stdout is None:
        raise OSError(errno.EBADF, "it is closed")
    if isinstance(sys.stdout.buffer, io.FileIO):
        # With PYTHONUNBUFFERED, one write may take only a part of its bytes.
        return open(sys.stdout.fileno(), "wb", closefd=False)
    return sys.stdout.buffer


def discard(file: IO[bytes]) -> None:
    """Close a file whose bytes no longer matter."""
    with suppress(OSError):
        _close(file)


def _close(file: IO[bytes]) -> None:
    if file is getattr(sys.stdout, "buffer", None):
        file.flush()
    else:
        file.close()


@contextmanager
def naming(path: str) -> Iterator[None]:
    """Turn a failure to write into an error that names the output."""
    try:
        yield
    except BrokenPipeError:
        raise
    except FileNotFoundError:
        raise DataError(f"{path} cannot be written: its folder does not exist. Make it.") from None
    except OSError as error:
        name = "standard output" if path == "-" else path
        raise DataError(f"{name} cannot be written: {error.strerror or error}.") from None


@contextmanager
def _in_turn(folders: Iterable[Path]) -> Iterator[None]:
    """Runs that write to one folder publish one after the other, so their files never mix."""
    # Renaming takes moments. A longer lock is another program's, such as `flock DIR fecli`.
    deadline = time.monotonic() + _TURN_SECONDS
    with ExitStack() as locks:
        for folder in sorted(folders):
            with suppress(OSError):  # some file systems have no locks
                locks.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
                while not _lock(descriptor) and time.monotonic() < deadline:
                    time.sleep(0.005)
        yield


def _lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Put off Ctrl-C, SIGTERM and SIGHUP until the block has ended."""
    caught: list[int] = []
    previous = {}
    with suppress(ValueError):  # only the main thread gets signals
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            previous[number] = signal.signal(number, lambda got, _: caught.append(got))
    try:
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        if caught:
            signal.raise_signal(caught[0])
