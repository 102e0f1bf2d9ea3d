"""Short decimals are read as Python reads them, and all else is left to the full parser."""

import re
from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fecli.data import arrow
from fecli.io.chunk import CellSpans, Chunk, padded
from fecli.io.infer.decimals import Decimals
from fecli.io.infer.missing_values import Markers
from fecli.io.infer.numbers import parse_columns, parse_numbers


def check(texts):
    data, offsets = arrow.to_bytes(arrow.texts(texts))
    cells = Decimals(CellSpans(padded(data), offsets[:-1], np.diff(offsets)))
    for text, value, plain in zip(texts, cells.take_values().tolist(), cells.is_plain, strict=True):
        fits = len(text) <= 8 and re.fullmatch(r"(?!0\d+$)-?(\d+\.?\d*|\.\d+)|", text)
        assert plain == bool(fits), text
        if plain:
            assert repr(value) == repr(float(text or "nan")), text


def test_every_short_text_of_the_telling_characters():
    check(["".join(each) for size in range(6) for each in product("019.-e /:", repeat=size)])


@given(st.lists(st.text("0123456789", max_size=10) | st.text("0179.-é", max_size=10), min_size=1))
def test_longer_texts(texts):
    check(texts)


def test_each_decimal_is_the_nearest_float():
    rng = np.random.default_rng(0)
    numbers = rng.integers(-999_999, 9_999_999, 5000)
    check([f"{number / 10**places:.{places}f}" for number in numbers for places in range(7)])


@pytest.mark.parametrize("rows", [40, 3000])
def test_columns_read_together_are_as_if_read_alone(rows):
    odd = ["", "NA", "1e3", " 7", "0.123456789", "$1,200", "007", "inf", "oops", "9" * 20, "1,5"]
    columns = {cell: [*map(str, range(rows - 1)), cell] for cell in odd}
    columns |= {"gaps": ["NA"] * rows, "words": ["a1"] * rows, "long": ["0.123456789"] * rows}
    markers = Markers([]).among_numbers
    for names in [list(columns), *([name, "gaps"] for name in columns)]:
        chunk = Chunk({name: arrow.texts(columns[name]) for name in names}, rows, str)
        for name, found in parse_columns(chunk, names, markers).items():
            alone = parse_numbers(chunk.cells[name], markers)
            np.testing.assert_equal(tuple(found), tuple(alone))
            assert parse_columns(chunk, names, markers, keep=())[name][1:] == alone[1:]
