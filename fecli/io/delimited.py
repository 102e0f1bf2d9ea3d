"""Arrow's reader of delimited rows, with every cell kept as text."""

from collections.abc import Sequence

import pyarrow as pa
import pyarrow.csv

from fecli.data import arrow


def read_cells(
    data: bytes | bytearray,
    header: Sequence[str],
    names: Sequence[str],
    parsing: pyarrow.csv.ParseOptions,
    markers: Sequence[str] = (),
) -> pa.RecordBatch | None:
    """The named columns, unless a row is ragged. Empty cells and `markers` are missing."""
    wanted = list(names or header[:1])  # one column is needed to count the rows
    converting = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(wanted, pa.string()),
        include_columns=wanted,
        null_values=["", *markers],
        strings_can_be_null=True,
        check_utf8=False,
    )
    if data:
        reading = pyarrow.csv.ReadOptions(
            column_names=header, use_threads=False, block_size=len(data) + 1
        )
        try:
            table = pyarrow.csv.read_csv(pa.BufferReader(data), reading, parsing, converting)
        except pa.ArrowInvalid:
            return None
        if batches := table.combine_chunks().to_batches():
            return batches[0]
    return pa.record_batch([arrow.texts([])] * len(wanted), names=wanted)
