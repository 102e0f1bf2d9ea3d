"""Reads the table's columns as `apply` reads a file's: missing values, spaces and spellings."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from math import isfinite
from typing import Any

import msgspec

from fecli.data.number_text import number_name
from fecli.data.schema import BOOLEANS
from fecli.drift.reference import CategoryBins
from fecli.export.arithmetic import finite
from fecli.export.frame import Frame
from fecli.export.spellings import respelled
from fecli.export.terms import Term, as_text, case, failure, text_function
from fecli.export.texts import trimmed
from fecli.io.infer.missing_values import INFINITE, Markers, markers_by_column
from fecli.pipeline.recipe import Recipe
from fecli.pipeline.respelling import verbatim_columns


class Inputs:
    def __init__(self, recipe: Recipe) -> None:
        self._recipe = recipe
        self._standard = Markers(recipe.reading.keep_text)
        self._own = markers_by_column(recipe.reading.na, recipe.names)
        self._verbatim = verbatim_columns(recipe.steps)

    def frame(self, sources: dict[str, Term]) -> Frame:
        frame = Frame({})
        for name, cell in sources.items():
            kind = self._recipe.columns[name].kind if name in self._recipe.columns else None
            if kind is None:
                frame.put(name, self._unmarked(name, cell))
            elif kind == "number":
                frame.put(name, self._number(name, cell))
            else:
                frame.put(name, self._text(name, cell))
                frame.shown[name] = self._unmarked(name, as_text(cell)).named(name)
        return frame

    def _unmarked(self, name: str, cell: Term) -> Term:
        """The cell, unless it is one of the recipe's own markers."""
        if not (markers := self._markers(name)):
            return cell
        return case([(trimmed(cell).among(markers), None)], cell)

    def _markers(self, name: str) -> list[str]:
        """A marker that is a number has two spellings."""
        own = self._own.get(name, [])
        return own + [text for x in _numbers(own) for text in (number_name(x), repr(x))]

    def _number(self, name: str, cell: Term) -> Term:
        own = self._own.get(name, [])
        text = text_function("trim", as_text(cell), " ")
        is_marker = text.among([*self._standard.among_numbers.to_pylist(), *own, *INFINITE])
        branches: list[Any] = [(Term("is text", cell) & is_marker, None)]
        reference = self._recipe.baselines.get(name)
        is_boolean = reference is not None and reference.is_boolean
        if is_boolean:
            word = text_function("lower", text)
            branches += [(word.among(pair[at] for pair in BOOLEANS), 1 - at) for at in (0, 1)]
        branches.append((Term("is not a number", cell), failure("this is not a number", cell)))
        x = case(branches, Term("as number", text if is_boolean else cell)).named(name)
        return case([(x.among(_numbers(own)), None)], finite(x)) if _numbers(own) else finite(x)

    def _text(self, name: str, cell: Term) -> Term:
        standard = self._standard.among_text(self._recipe.columns[name].na_is_value).to_pylist()
        x = trimmed(cell).named(name)
        x = case([(x.among(standard + self._markers(name)), None)], x).named(name)
        reference = self._recipe.baselines.get(name)
        if not reference or not isinstance(reference.bins, CategoryBins) or name in self._verbatim:
            return x
        names = reference.bins.names
        if not names:
            is_known = reference.bins.has(self._mentioned)
            names = [each for each, known in zip(self._mentioned, is_known, strict=True) if known]
        return respelled(x, names, reference.bins)

    @cached_property
    def _mentioned(self) -> list[str]:
        """Of many categories a baseline has only hashes. Those that matter stand in the steps."""
        learned = [step.learned for step in self._recipe.steps]
        plain = msgspec.to_builtins([learned, self._recipe.model], enc_hook=lambda _: None)
        return sorted(set(_texts_in(plain)))


def _numbers(markers: Sequence[str]) -> list[float]:
    numbers = []
    for marker in markers:
        with suppress(ValueError):
            numbers.append(float(marker.replace(",", ".")))
    return list(filter(isfinite, numbers))


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, str):  # a category, a combination of them, or a formula that quotes some
        yield value
        for mark in "\x1f'\"":
            yield from value.split(mark)
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(each)
