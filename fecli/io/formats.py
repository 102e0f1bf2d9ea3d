"""Tells each input's format, by its name or else by its first bytes, and opens it."""

import re
from collections.abc import Sequence
from pathlib import Path

from fecli.data import ReadOptions, Schema
from fecli.errors import DataError
from fecli.io.csv.file import CsvFile
from fecli.io.jsonl.file import JSON_LINES, JsonLinesFile
from fecli.io.parts import File
from fecli.io.streams import Stream, format_suffix
from fecli.io.zeek import ZeekFile, is_zeek_tail

_OBJECT = rb'\s*\{\s*("([^"\\\n]|\\.)*+"\s*:|\}\s*(\n|$))'


def open_files(paths: Sequence[str], options: ReadOptions, schema: Schema) -> list[File]:
    files = [_open_file(path, options, schema) for path in paths]
    # A key that one file of JSON lines lacks is missing there, as it is in a line that lacks it.
    logs = [file for file in files if isinstance(file, JsonLinesFile)]
    keys = list(dict.fromkeys(name for file in logs for name in file.names))
    for file in logs:
        file.names = keys
    return files


def is_zeek(head: bytes) -> bool:
    return re.match(rb"\s*#separator \S", head) is not None


def is_json_lines(head: bytes) -> bool:
    return re.match(_OBJECT, head) is not None


def _open_file(path: str, options: ReadOptions, schema: Schema) -> File:
    if Path(path).suffix.lower() == ".parquet" or (path != "-" and Path(path).is_dir()):
        from fecli.io.parquet import ParquetFile

        return ParquetFile(path)
    suffix = format_suffix(path)
    stream = Stream(path, "utf-8" if suffix == ".xlsx" else options.encoding, schema.is_live)
    head = stream.head()
    if head.startswith(b"PK\x03\x04"):
        from fecli.io.workbook import WorkbookFile

        stream.is_live = False
        return WorkbookFile(stream, options, schema)
    if is_zeek(head):
        return ZeekFile(stream, options)
    if options.sep is None and not options.names and is_zeek_tail(head, list(schema.columns)):
        return ZeekFile(stream, options, schema.columns)
    if options.sep is None and re.match(rb"\s*\[" + _OBJECT, head):
        raise DataError(
            f"{stream.name} is one JSON list. Give each object its own line, as jq -c '.[]' does."
        )
    if suffix in JSON_LINES or (options.sep is None and is_json_lines(head)):
        return JsonLinesFile(stream, options, schema)
    return CsvFile(stream, options, schema)
