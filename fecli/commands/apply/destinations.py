"""Under `--into`: the name of each input's output, and whether that output is up to date."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from fecli.errors import FecliError, UsageError
from fecli.io.formats import is_json_lines, is_zeek
from fecli.io.jsonl.file import JSON_LINES
from fecli.io.streams import CODECS, Stream, format_suffix

_TRUE = {".csv", ".tsv", ".parquet", ".json", *JSON_LINES}


def output_name(path: str, encoding: str) -> str:
    """The input's own name, unless that would belie what is written."""
    name, suffix = Path(path).name, format_suffix(path)
    if suffix in (".xlsx", ".xlsm"):
        return str(Path(name).with_suffix(".csv"))
    if suffix in _TRUE or not (extension := _log_extension(path, encoding)):
        return name
    codec = Path(name).suffix if Path(name).suffix.lower() in CODECS else ""
    return name.removesuffix(codec).removesuffix(".log") + extension + codec


def _log_extension(path: str, encoding: str) -> str | None:
    with suppress(FecliError):  # it is reported when that file is read
        head = Stream(path, encoding).head() if Path(path).is_file() else b""
        return ".csv" if is_zeek(head) else ".jsonl" if is_json_lines(head) else None
    return None


def changed_at(paths: Iterable[str]) -> float:
    """When the newest was written. One that is absent is newer than all, so that it is reported."""
    try:
        return max((Path(path).stat().st_mtime_ns for path in paths), default=0)
    except OSError:
        return float("inf")


def is_up_to_date(output: Path, sources_changed_at: float) -> bool:
    return output.is_file() and output.stat().st_mtime_ns >= sources_changed_at


def refuse_clashes(
    outputs: Sequence[tuple[str, Path]], others: Iterable[str], report: str | Path
) -> None:
    """`outputs` has each input with its output. The `others` are read too."""
    sources = {os.path.realpath(path): path for path in [*dict(outputs), *others]}
    taken = {os.path.realpath(report): "the report"}
    for path, output in outputs:
        if (real := os.path.realpath(output)) in sources:
            raise UsageError(f"{output} would replace the input {sources[real]}. Change --into.")
        if real in taken:
            raise UsageError(f"{taken[real]} and {path} would both go to {output}. Rename one.")
        taken[real] = path
