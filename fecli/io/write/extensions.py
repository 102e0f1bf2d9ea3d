"""A file's name must not promise a format that its bytes do not have."""

from collections.abc import Container
from pathlib import Path

from fecli.errors import UsageError
from fecli.io.streams import CODECS

_ARCHIVES = ".xz .lzma .lz4 .lz .br .snappy .z .zip .7z .rar .tar .tgz .gzip .bzip2 .zstd"
_DOCUMENTS = ".xlsx .xls .xlsm .xlsb .ods .html .htm .xml .pdf .png .svg .json .jsonl .ndjson"
_TABLES = ".parquet .pq .parq .feather .arrow .ipc .orc .avro .h5 .hdf5 .db .sqlite .duckdb .arff"
_OBJECTS = ".pkl .pickle .joblib .onnx .npy .npz .mat .rds .rdata .dta .sav .sas7bdat"
_FORMATS = {*CODECS, *f"{_ARCHIVES} {_DOCUMENTS} {_TABLES} {_OBJECTS}".split()}


def refuse_misnamed(path: str, remedy: str, true: Container[str] = ()) -> None:
    """Of the extensions that name a format, only the `true` ones pass. Any other name is free."""
    for suffix in reversed(Path(path.lower()).suffixes):
        if suffix not in _FORMATS:
            return
        if suffix not in true:
            raise UsageError(f"{path} cannot be written as {suffix}. {remedy}")
