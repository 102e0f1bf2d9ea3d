"""A DataFrame as a batch, and a batch as a DataFrame."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from fecli.arrays import Floats, Mask
from fecli.data import Batch, Column, ColumnFormat, Levels, ReadOptions, arrow
from fecli.data.arrow import Texts
from fecli.data.number_text import format_numbers
from fecli.errors import DataError, listing
from fecli.io.chunk import Chunk
from fecli.io.columns import ColumnReader
from fecli.io.infer.missing_values import UserMarkers

NAME = "the DataFrame"


class Frame:
    """Number columns are taken as they are; all others are read as a file's text would be."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self._frame = frame
        self.names = [str(label) for label in frame.columns]
        if repeated := [name for name, count in Counter(self.names).items() if count > 1]:
            raise DataError(f"{NAME} repeats the names {listing(repeated)}. Rename them.")
        self._labels = dict(zip(self.names, frame.columns, strict=True))
        self._series = {name: frame[label] for name, label in self._labels.items()}

    def batch(
        self,
        options: ReadOptions,
        formats: Mapping[str, ColumnFormat],
        markers: Mapping[str, Sequence[str]],
    ) -> Batch:
        marked = UserMarkers(markers, options.keep_text)
        for name in markers:
            if (gaps := marked.find(name, _as_text(self._series[name]))) is not None:
                self._series[name] = self._series[name].mask(gaps)
        as_text = {name for name, each in formats.items() if each.kind == "text"}
        found = {name: _as_numbers(each) for name, each in self._series.items()}
        numbers = {n: each for n, each in found.items() if each is not None and n not in as_text}
        text = Chunk(_LazyTexts(self._series), len(self._frame), self._place)
        return Batch.of(ColumnReader(text, options, formats, numbers), self.names)

    def result(self, batch: Batch) -> pd.DataFrame:
        """The batch under the frame's index. A column that no step changed keeps its dtype."""
        rows = slice(None) if len(batch) == len(self._frame) else batch.row_ids
        columns = {
            self._labels.get(name, name): self._column(column, rows)
            for name, column in batch.columns.items()
        }
        result = pd.DataFrame(columns, index=pd.RangeIndex(len(batch)), copy=False)
        return result.set_axis(self._frame.index[rows])

    def _column(self, column: Column, rows: Any) -> Any:
        if column.origin is None:
            return _as_array(column.values)
        kept = self._series[column.origin].iloc[rows].reset_index(drop=True)
        if column.values is None or column.edited is None or not column.edited.any():
            return kept
        if isinstance(column.values, Levels):
            texts = kept.astype("str").mask(column.edited, _as_array(column.values))
            return _in_dtype(texts, kept.dtype)
        return _as_array(column.values)

    def _place(self, row: int) -> str:
        return f"{NAME}, row {self._frame.index[row]}"


class _LazyTexts(dict[str, Texts]):
    def __init__(self, series: Mapping[str, pd.Series]) -> None:
        self._series = series

    def __missing__(self, name: str) -> Texts:
        return self.setdefault(name, _as_text(self._series[name]))


def _as_numbers(series: pd.Series) -> Floats | None:
    """None for what is no number, and for whole numbers too long for a float."""
    if series.dtype.kind not in "iuf":
        return None
    values: Floats = series.to_numpy(np.float64, na_value=np.nan)
    if series.dtype.kind != "f":
        reach = max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
        return None if reach >= 2.0**53 else values
    infinite: Mask = np.isinf(values)
    return np.where(infinite, np.nan, values) if infinite.any() else values


def _as_text(series: pd.Series) -> Texts:
    if (values := _as_numbers(series)) is not None:
        return format_numbers(values)
    texts = pa.chunked_array(pa.array(series.astype("str")).cast(pa.string())).combine_chunks()
    return arrow.blank(texts, arrow.is_among(texts, arrow.texts([""])))


def _in_dtype(texts: pd.Series, dtype: Any) -> pd.Series:
    """Categories, booleans, dates and durations are what they were, if the new cells allow."""
    if isinstance(dtype, pd.CategoricalDtype):
        known = dtype.categories.astype("str")
        new = pd.Index(texts.dropna().unique()).difference(known)
        return texts.astype(pd.CategoricalDtype(known.append(new), dtype.ordered and new.empty))
    if dtype.kind == "b" and texts.isin(["True", "False"]).all():
        return (texts == "True").astype(dtype)
    if dtype.kind in "mM":
        with suppress(ValueError, TypeError, NotImplementedError):
            # Only text that reads back the same is a date: a label such as 2024 is not.
            if (typed := texts.astype(dtype)).astype("str").equals(texts):
                return typed
    return texts


def _as_array(values: Any) -> Any:
    if isinstance(values, Levels):
        return pd.array(values.names, dtype="str").take(values.codes, allow_fill=True)
    # Flags are 0 and 1, as in a file. The caller may write to what it gets.
    return values.astype(np.int8) if values.dtype == bool else np.require(values, None, ["W", "O"])
