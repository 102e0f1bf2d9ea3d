"""Parts of an earlier, different split in an --into folder, which would overlap the new ones."""

import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import orjson

from fecli.commands.common.command import Outcome
from fecli.errors import listing
from fecli.sampling.splitter import SIDES

_PART = re.compile(r"(fold-\d+/)?(train|valid|test)\.csv|(data|predictions)\.csv")


class StaleParts:
    """Only a file that the folder's report lists, and that is unchanged since, is removed."""

    def __init__(self, folder: Path | None, in_use: Iterable[str]) -> None:
        """`in_use` are the paths that this command reads or writes."""
        kept = {Path(path).resolve() for path in in_use}
        found = [] if folder is None else [p for p in _parts(folder) if p.resolve() not in kept]
        written = _written(folder / "report.json") if folder and found else set()
        self._folder = folder
        self._own = [path for path in found if path.resolve() in written]
        self._others = [str(p) for p in found if p not in self._own and p.stem in SIDES]

    def warnings(self) -> list[str]:
        if not self._others:
            return []
        return [
            f"the folder also holds {listing(self._others)}, not written now. Parts of another "
            "split may share rows with these: remove them, or use another folder."
        ]

    def remove_after(self, outcome: Outcome) -> Outcome:
        """A failed check publishes nothing, so the earlier split then stays whole."""
        for path in [] if outcome.exit_code else self._own:
            path.unlink(missing_ok=True)
            if path.parent != self._folder:
                with suppress(OSError):
                    path.parent.rmdir()
        return outcome


def run_leftovers(folder: Path | None, written: Iterable[str]) -> list[str]:
    """A warning of what an earlier run left. A recipe may be in use, so nothing is removed."""
    if folder is None:
        return []
    new = {Path(path).resolve() for path in written}
    found = (folder / name for name in ("recipe.json", "report.html", "report.json"))
    if not (old := [str(path) for path in found if path.is_file() and path.resolve() not in new]):
        return []
    return [
        f"the folder also holds {listing(old)} of an earlier run, which may have learned from "
        "rows that are now for testing. Remove them, or use another folder."
    ]


def _parts(folder: Path) -> list[Path]:
    tables = sorted([*folder.glob("*.csv"), *folder.glob("fold-*/*.csv")])
    return [p for p in tables if p.is_file() and _PART.fullmatch(p.relative_to(folder).as_posix())]


def _written(report: Path) -> set[Path]:
    """A report is put in place after its tables, so one that is newer has been changed."""
    try:
        published = report.stat().st_ctime_ns
        paths = [Path(each["path"]) for each in orjson.loads(report.read_bytes())["files"]]
        return {p.resolve() for p in paths if p.exists() and p.stat().st_mtime_ns <= published}
    except (OSError, ValueError, KeyError, TypeError):
        return set()
