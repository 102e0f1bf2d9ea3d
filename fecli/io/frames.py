"""A DataFrame as a batch, and a batch as a DataFrame."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from typing import Any, TypeVar

import numpy as np
import pandas as pd
import pyarrow as pa

from fecli.arrays import Floats, Mask
from fecli.data import Batch, Categories, Column, ColumnFormat, ReadOptions, arrow
from fecli.data.arrow import Texts
from fecli.data.number_text import format_numbers
from fecli.errors import DataError, listing, quote
from fecli.io.chunk import Chunk
from fecli.io.columns import ColumnReader
from fecli.io.frame_blocks import frame_of
from fecli.io.infer.missing_values import UserMarkers
from fecli.io.typed import (
    CAST_ERRORS,
    as_text,
    bad_text,
    checked,
    from_text,
    has_unknown_zone,
    widened,
    with_edits,
)
from fecli.io.write.splicing import spell
from fecli.parallel import column_blocks

NAME = "the DataFrame"
T = TypeVar("T")


class Frame:
    """Number columns are taken as they are; all others are read as a file's text would be."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame, given = frame, frame.columns.tolist()
        self.names = list(map(str, given))
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise DataError(f"{NAME} repeats the names {listing(repeated)}. Rename them.")
        self._labels = labels = dict(zip(self.names, given, strict=True))
        self._series = _OnDemand(lambda name: frame[labels[name]])

    def batch(
        self,
        options: ReadOptions,
        formats: Mapping[str, ColumnFormat],
        markers: Mapping[str, Sequence[str]],
    ) -> Batch:
        marked = UserMarkers(markers, options.keep_text)
        for name in markers:
            if (missing := marked.find(name, self._text(self._series[name]))) is not None:
                self._series[name] = _without(self._series[name], missing)
        texts = {name for name, each in formats.items() if each.kind == "text"}
        found = self._all_numbers(apart=markers)
        numbers = {n: each for n, each in found.items() if each is not None and n not in texts}
        cells = _OnDemand(lambda name: self._text(self._series[name]))
        text = Chunk(cells, len(self._frame), self._place)
        return Batch.of(ColumnReader(text, options, formats, numbers), self.names)

    def result(self, batch: Batch) -> pd.DataFrame:
        """The batch under the frame's index. A column that no step changed keeps its dtype."""
        is_whole = np.array_equal(batch.row_ids, np.arange(len(self._frame)))
        rows = slice(None) if is_whole else batch.row_ids
        columns = {
            self._labels.get(name, name): self._column(column, rows)
            for name, column in batch.columns.items()
        }
        result = frame_of(columns, len(batch))
        result.index = self._frame.index[rows]
        return result

    def _all_numbers(self, apart: Container[str]) -> dict[str, Floats | None]:
        """Columns of one NumPy type are read in blocks, as if each block were one long column."""
        frame, alike = self._frame, defaultdict(list)
        for at, dtype in enumerate(frame.dtypes):
            if isinstance(dtype, np.dtype) and dtype.kind in "iuf" and self.names[at] not in apart:
                alike[dtype].append(at)
        found: dict[str, Floats] = {}
        for own in alike.values():
            for block in (each for each in column_blocks(own, len(frame)) if each[1:]):
                joined = frame.take(block, axis=1).to_numpy().T.ravel()
                if (values := self._numbers(pd.Series(joined, copy=False))) is not None:
                    lines = values.reshape(len(block), len(frame))
                    found.update(zip((self.names[at] for at in block), lines, strict=True))
        return {n: found[n] if n in found else self._numbers(self._series[n]) for n in self.names}

    def _numbers(self, series: pd.Series) -> Floats | None:
        return _as_numbers(series)

    def _text(self, series: pd.Series) -> Texts:
        return as_text(_as_arrow(series))

    def _edited(self, series: pd.Series, edited: Mask, edits: Texts) -> pd.Series:
        return _with_edits(series, edited, edits)

    def _column(self, column: Column, rows: Any) -> Any:
        if column.origin is None:
            return _as_array(column.values)
        kept = self._series[column.origin].iloc[rows].reset_index(drop=True)
        if column.values is None or column.edited is None or not column.edited.any():
            return kept
        edits = column.values[column.edited]
        if isinstance(edits, Categories) or _holds(kept.dtype, edits):
            return self._edited(kept, column.edited, spell(edits, None))
        return _in_dtype(column.values, kept.dtype)

    def _place(self, row: int) -> str:
        return f"{NAME}, row {self._frame.index[row]}"


class Format1Frame(Frame):
    """As release 0.1 read it, and its recipes learned it: pandas' own text, and float32 as is."""

    def _numbers(self, series: pd.Series) -> Floats | None:
        return _as_numbers(series.astype(np.float64) if series.dtype.kind == "f" else series)

    def _text(self, series: pd.Series) -> Texts:
        numbers = self._numbers(series)
        return super()._text(series.astype("str")) if numbers is None else format_numbers(numbers)

    def _edited(self, series: pd.Series, edited: Mask, edits: Texts) -> pd.Series:
        texts = series.astype("str")
        texts[edited] = edits.to_pylist()
        if series.dtype.kind in "mM":
            with suppress(ValueError, TypeError, NotImplementedError):
                if (typed := texts.astype(series.dtype)).astype("str").equals(texts):
                    return typed
            return texts
        if pd.api.types.infer_dtype(series) == "boolean":
            is_true = texts == "True"
            is_kept = series.dtype.kind == "b" and (is_true | (texts == "False")).all()
            return is_true.astype(series.dtype) if is_kept else texts
        is_categorical = isinstance(series.dtype, pd.CategoricalDtype)
        return super()._edited(series, edited, edits) if is_categorical else texts


class _OnDemand(dict[str, T]):
    def __init__(self, make: Callable[[str], T]) -> None:
        self._make = make

    def __missing__(self, name: str) -> T:
        return self.setdefault(name, self._make(name))


def _as_numbers(series: pd.Series) -> Floats | None:
    """None for what is no number, and for whole numbers too long for a float."""
    if series.dtype.kind not in "iuf":
        return None
    series = _dense(series)
    if series.dtype.kind == "f" and series.dtype.itemsize < 8:
        values: Floats = arrow.to_numpy(widened(_as_arrow(series)), np.float64, np.nan)
    else:
        values = series.to_numpy(np.float64, na_value=np.nan)
    if series.dtype.kind != "f":
        reach = max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
        return None if reach >= 2.0**53 else values
    infinite: Mask = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def from_arrow(table: Any) -> pd.DataFrame:
    """An Arrow or Polars table. A column that NumPy's types would change keeps its Arrow type."""
    table = table.to_arrow() if hasattr(table, "to_arrow") else pa.table(table)
    own = set()
    for name, column in zip(table.column_names, table.columns, strict=True):
        for piece in column.chunks:
            checked(piece, name, NAME)
        kind = column.type
        has_missing = pa.types.is_integer(kind) and column.null_count
        if (
            has_missing
            or pa.types.is_nested(kind)
            or pa.types.is_time(kind)
            or has_unknown_zone(kind)
        ):
            own.add(kind)
    try:
        return table.to_pandas(types_mapper=lambda kind: _dtype_of(kind) if kind in own else None)
    except (*CAST_ERRORS, ValueError, LookupError) as error:
        raise DataError(f"the table cannot become a DataFrame: {error}") from None


def _dtype_of(kind: pa.DataType) -> Any:
    if pa.types.is_integer(kind):
        return pd.api.types.pandas_dtype(str(kind).replace("u", "U").replace("int", "Int"))
    return pd.ArrowDtype(kind)


def _dense(series: pd.Series) -> pd.Series:
    return series.sparse.to_dense() if isinstance(series.dtype, pd.SparseDtype) else series


def _as_arrow(series: pd.Series) -> pa.Array:
    """The column as Parquet would hold it. Objects of mixed or unknown types become text."""
    series = _dense(series)
    if pd.api.types.infer_dtype(series) == "date" and any(
        isinstance(each, datetime) for each in series.dropna()
    ):
        series = series.astype("str")  # Arrow would drop the times of day
    try:
        try:
            values = pa.array(series, from_pandas=True)
        except (*CAST_ERRORS, OverflowError):
            values = pa.array(series.astype("str"), from_pandas=True)
    except UnicodeError:
        raise bad_text(str(series.name), NAME) from None
    if isinstance(values, pa.ChunkedArray):
        values = values.combine_chunks()
    if values.nbytes >= 2**31:
        raise DataError(
            f"{NAME}, column {quote(str(series.name))}: the text is over the limit of 2 GB. "
            "Exclude the column, or give fewer rows."
        )
    return checked(values, str(series.name), NAME)


def _without(series: pd.Series, missing: Mask) -> pd.Series:
    """Whole numbers too long for a float need a type that has missing values."""
    is_long = series.dtype.kind in "iu" and _as_numbers(series) is None
    return (series.convert_dtypes() if is_long else series).mask(missing)


def _with_edits(series: pd.Series, edited: Mask, edits: Texts) -> pd.Series:
    """The column keeps its dtype if that can hold the new cells, and else becomes text."""
    typed, dtype = _as_arrow(series), series.dtype
    if (values := with_edits(typed, edited, edits)) is None:
        values = with_edits(as_text(typed), edited, edits)
        assert values is not None
        return values.to_pandas()
    if isinstance(dtype, pd.CategoricalDtype):
        found = _as_series(values)
        new = pd.Index(found.dropna().unique()).difference(dtype.categories)
        return found.astype(pd.CategoricalDtype(dtype.categories.append(new), dtype.ordered))
    if hasattr(dtype, "__from_arrow__"):
        return pd.Series(dtype.__from_arrow__(values))
    return _as_series(values)


def _as_series(values: pa.Array) -> pd.Series:
    return from_arrow(pa.table({"values": values}))["values"]


def _holds(dtype: Any, numbers: Floats) -> bool:
    """Whether a column of durations, or of categories that are numbers, can take these too."""
    numbers = numbers[~np.isnan(numbers)]
    if isinstance(dtype, pd.CategoricalDtype):
        return dtype.categories.dtype.kind in "iuf" and bool(
            np.isin(numbers, dtype.categories).all()
        )
    return dtype.kind == "m" and bool((numbers == np.rint(numbers)).all())


def _in_dtype(values: Any, dtype: Any) -> Any:
    """Numbers keep a nullable or narrow dtype that holds them, as they do in Parquet."""
    is_nullable = hasattr(dtype, "__from_arrow__")
    if dtype.kind not in "iuf" or not (is_nullable or dtype == np.float32):
        return _as_array(values)
    kind = pa.from_numpy_dtype(dtype.numpy_dtype if is_nullable else dtype)
    if (typed := from_text(spell(values, None), kind)) is None:
        return pd.array(values, "Float64") if is_nullable else _as_array(values)
    return dtype.__from_arrow__(typed) if is_nullable else typed.to_pandas()


def _as_array(values: Any) -> Any:
    if isinstance(values, Categories):
        return pd.array(values.names, dtype="str").take(values.codes, allow_fill=True)
    # Flags are 0 and 1, as in a file. The caller may write to what it gets.
    if values.dtype == bool:
        return values.astype(np.int8)
    return values if values.flags.carray else values.copy()
