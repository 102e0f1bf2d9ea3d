import pytest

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
