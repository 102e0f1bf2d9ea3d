"""What callers give as `X` and `y`, as pandas objects."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fecli.errors import DataError
from fecli.io import frames

# Where a message has scikit-learn's wording, its checks and its users look for that.


def as_frame(table: Any, learned_names: Sequence[str] = ()) -> pd.DataFrame:
    """An array's columns are those that were learned from, in order, or else x0, x1 and so on."""
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "__arrow_c_stream__") and hasattr(table, "schema"):  # Polars and Arrow
        return frames.from_arrow(table)
    if hasattr(table, "to_pandas"):
        return table.to_pandas()
    if hasattr(table, "toarray"):
        raise DataError("sparse input is not supported. Call its toarray().")
    if (array := np.asarray(table)).ndim != 2:
        raise DataError(
            "a DataFrame, or a dense array of rows and columns, is needed. Reshape your data."
        )
    if array.dtype.kind == "c":
        raise DataError("Complex data not supported. Give the real and imaginary parts.")
    if not array.shape[1]:
        raise DataError(f"0 feature(s) (shape={array.shape}) while a minimum of 1 is required.")
    frame = pd.DataFrame(table if isinstance(table, list) else array)
    if len(learned_names) and len(learned_names) != frame.shape[1]:
        raise DataError(
            f"X has {frame.shape[1]} features, but Pipeline is expecting {len(learned_names)} "
            "features as input. Give the same columns, or a DataFrame with names."
        )
    return frame.set_axis(learned_names, axis=1) if len(learned_names) else frame.add_prefix("x")


def as_labels(y: Any, rows: int) -> pd.Series:
    """`y` in its own type, by position."""
    if hasattr(y, "to_pandas"):
        y = y.to_pandas()
    values = y if isinstance(y, pd.Series | pd.DataFrame | pd.Categorical) else np.asarray(y)
    if values.size != rows:
        raise DataError(f"y has {values.size:,} values for {rows:,} rows. Give one for each.")
    if values.ndim == 1:
        return pd.Series(values).reset_index(drop=True)
    from sklearn.exceptions import DataConversionWarning

    words = "A column-vector y was passed when a 1d array was expected."
    warnings.warn(words, DataConversionWarning, stacklevel=2)
    return pd.Series(np.ravel(values))
