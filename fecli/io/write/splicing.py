"""A column's text for writing: what was read, with the changed cells spelled anew."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from fecli.arrays import Ints
from fecli.data import Batch, Categories, Column, Values, arrow
from fecli.data.arrow import Texts
from fecli.data.number_text import format_numbers
from fecli.io.chunk import Chunk


def rows_in_chunk(batch: Batch, chunk: Chunk) -> Ints | None:
    """Where the batch's rows lie in the chunk; None if they are all of it."""
    whole = isinstance(batch.rows, range) and len(batch) == chunk.rows
    return None if whole else batch.row_ids - chunk.start


def is_untouched(column: Column) -> bool:
    return column.origin is not None and (column.edited is None or not column.edited.any())


def splice(column: Column, chunk: Chunk, rows: Ints | None, precision: int | None) -> Texts:
    if column.origin is None:
        assert column.values is not None
        return spell(column.values, precision)
    cells = chunk.cells[column.origin]
    if rows is not None:
        cells = arrow.pick(cells, rows)
    if is_untouched(column):
        return cells
    assert column.values is not None and column.edited is not None
    edits = spell(column.values[column.edited], precision)
    picks = np.arange(len(cells), dtype=np.int32)
    picks[column.edited] = np.arange(len(cells), len(cells) + len(edits))
    return arrow.pick(pa.concat_arrays([cells, edits]), picks)


def spell(values: Values, precision: int | None) -> Texts:
    if isinstance(values, Categories):
        codes = arrow.from_numpy(values.codes, valid=~values.missing)
        return arrow.texts(values.names).take(codes)
    return format_numbers(values, precision)


def spell_cells(cells: Sequence[str | float | None], precision: int | None) -> Texts:
    numbers = [cell for cell in cells if cell is not None and not isinstance(cell, str)]
    spelled = iter(spell(np.array(numbers, np.float64), precision).to_pylist())
    texts = [cell if cell is None or isinstance(cell, str) else next(spelled) for cell in cells]
    return arrow.texts([text or "" for text in texts])
