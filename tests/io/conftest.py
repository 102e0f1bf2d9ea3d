import pyarrow as pa
import pytest

from fecli.data import arrow
from fecli.io import streams, table
from fecli.io.csv import file as csv_file


@pytest.fixture
def copy(fecli):
    """Reads a table and writes it again, with no cell changed."""

    def call(text=b"", flags="", code=0):
        return fecli(f"scale -q --exclude * --report report.json {flags}", text, code)

    return call


@pytest.fixture(params=["whole", "held chunks", "chunks read again"])
def any_size(request, monkeypatch):
    """Runs a test as on a small file, on one of many chunks, and on one too large to hold."""
    if request.param != "whole":
        monkeypatch.setattr(streams, "READ_BYTES", 16)
        monkeypatch.setattr(csv_file, "block_bytes", lambda columns: 16)
    if request.param == "chunks read again":
        monkeypatch.setattr(table, "HOLD_BYTES", 0)


@pytest.fixture(autouse=True)
def valid_arrays(monkeypatch):
    """Arrow promises nothing for an array that is not valid, so each that is built by hand is."""
    build = arrow.from_bytes

    def checked(data, offsets):
        array = build(data, offsets)
        array.view(pa.binary()).validate(full=True)
        return array

    monkeypatch.setattr(arrow, "from_bytes", checked)
