"""Classes are learned as text. In Python they go back out in the target's own type."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from fecli.arrays import Floats
from fecli.data import Categories, ReadOptions, Target
from fecli.data.number_text import number_name
from fecli.io.frames import Frame


def typed_classes(target: Target, labels: pd.Series | None, is_text: bool) -> pd.Series:
    """The classes, in their order, as they stand among the `labels` or else in their type."""
    classes = pd.Series(target.classes, dtype="str")
    if labels is None or (known := labels.dropna().drop_duplicates()).empty:
        return classes if is_text else _guessed(target.classes)
    names = _categories(known)
    place = {names.names[code]: at for at, code in enumerate(names.codes) if code >= 0}
    if place.keys() >= set(target.classes):
        return known.iloc[[place[name] for name in target.classes]].reset_index(drop=True)
    typed = classes if isinstance(known.iloc[0], str) else _guessed(target.classes)
    with suppress(ValueError, TypeError):
        if isinstance(known.dtype, pd.CategoricalDtype):
            more = pd.Index(typed).difference(known.cat.categories)
            return typed.astype(known.cat.add_categories(more).dtype)
        if np.array_equal(cast := typed.astype(known.dtype), typed):
            return cast
    return typed


def class_codes(target: Target, labels: pd.Series) -> Floats:
    return target.class_codes(_categories(labels))


def _categories(labels: pd.Series) -> Categories:
    return Frame(labels.to_frame("label")).batch(ReadOptions(), {}, {}).categories("label")


def _guessed(classes: Sequence[str]) -> pd.Series:
    """Booleans or numbers, if all the classes are. A code such as 007 stays text."""
    names = pd.Series(classes, dtype="str")
    if set(names.str.lower()) == {"true", "false"}:
        return (names.str.lower() == "true").astype(bool)
    with suppress(ValueError):
        if all(number_name(float(name)) == name for name in classes):
            return pd.to_numeric(names)
    return names
