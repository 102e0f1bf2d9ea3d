"""New rows are read as the training rows were, unless flags say otherwise."""

import dataclasses
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from msgspec.structs import replace

from fecli.data import (
    MISSING,
    Batch,
    Categories,
    Change,
    NameSet,
    ReadOptions,
    Schema,
    Values,
    arrow,
)
from fecli.data.number_text import format_numbers
from fecli.io.infer.missing_values import UserMarkers, markers_by_column
from fecli.pipeline.recipe import Recipe


def inherit(recipes: Sequence[Recipe], given: ReadOptions) -> tuple[ReadOptions, Schema]:
    """How to open a new file. Its encoding, title lines and decimal marks are its own."""
    learned = recipes[0].reading
    options = replace(
        given,
        quote=given.quote or learned.quote,
        keep_text=[*learned.keep_text, *given.keep_text],
        thousands=given.thousands or (None if given.decimal else learned.thousands),
    )
    markers = {
        name: [marker for marker in each if marker not in given.keep_text]
        for name, each in _markers(recipes)[0].items()
    }
    formats = {name: each for recipe in recipes[::-1] for name, each in recipe.columns.items()}
    names = partial(_name_columns, recipes[0], given.header)
    header_names = learned.names if learned.header else []
    is_format_1 = recipes[0].format == 1
    schema = Schema(learned.sep, names, markers, formats, header_names, is_format_1)
    return options, dataclasses.replace(schema, columns=recipes[0].names, sheet=learned.sheet)


def _name_columns(recipe: Recipe, header: bool | None, first_row: list[str]) -> list[str] | None:
    """The names for a file that starts with data, or None if this row is a header."""
    learned, width = recipe.reading, len(first_row)
    names = learned.names or recipe.names
    if header is None:
        had_header = not learned.names if learned.header is None else learned.header
        known = sum(map(bool, map(NameSet(names).match, first_row)))
        if had_header or 2 * known > min(width, len(names)):
            return None
    # Too many names are an error that asks for --names, as nothing tells which column is absent.
    return names + [""] * (width - len(names))


def _markers(recipes: Sequence[Recipe]) -> list[dict[str, list[str]]]:
    """For each recipe, the markers to blank just before it, by column.

    A marker is blanked as the file is read, unless an earlier recipe takes it for a value.
    """
    found: list[dict[str, list[str]]] = [{} for _ in recipes]
    read: set[str] = set()
    for recipe, own in zip(recipes, found, strict=True):
        for name, markers in markers_by_column(recipe.reading.na, recipe.names).items():
            if new := [each for each in markers if each not in found[0].get(name, [])]:
                (own if name in read else found[0]).setdefault(name, []).extend(new)
        read.update(recipe.columns)
    return found


class Rereading:
    """Reads the output of earlier recipes as the last one would have read it from a pipe."""

    def __init__(self, recipes: Sequence[Recipe]) -> None:
        recipe = recipes[-1]
        self._marked = _markers(recipes)[-1]
        self._markers = UserMarkers(self._marked, recipe.reading.keep_text)
        self._numbers = [name for name, each in recipe.columns.items() if each.kind == "number"]

    def apply(self, batch: Batch) -> Batch:
        blanked = {name: self._blank(batch, name) for name in self._marked if name in batch}
        batch = batch.patch(Change(edited=blanked))
        columns = dict(batch.columns)
        for name in self._numbers:
            if name in batch and isinstance(categories := batch.values(name), Categories):
                with suppress(ValueError):  # the step that needs numbers says so
                    numbers = np.array([*categories.names, "nan"], np.float64).take(
                        categories.codes
                    )
                    columns[name] = replace(columns[name], values=numbers)
        return batch.with_columns(columns)

    def _blank(self, batch: Batch, name: str) -> Values:
        values = batch.values(name)
        if isinstance(values, Categories):
            marked = self._markers.find(name, arrow.texts([*values.names, ""]))
            return values if marked is None else values.put(marked.take(values.codes), MISSING, [])
        marked = self._markers.find(name, format_numbers(values, None))
        return values if marked is None else np.where(marked, np.nan, values)
