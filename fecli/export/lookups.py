"""Learned tables as searches in CASE. Unlike joins, they keep the rows' order and can stream."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from fecli.data.number_text import number_name
from fecli.export.arithmetic import slack
from fecli.export.refusals import check_size
from fecli.export.terms import FALSE, Like, Term, any_of, case, flag
from fecli.export.texts import Crossed

Key = float | str

_FAN = 8  # branches in one CASE


def by_interval(x: Term, edges: Sequence[Any], results: Sequence[Like]) -> Term:
    """The result for x's interval, each of which is closed on the left. NULL gets the last."""
    check_size(len(edges))
    if len(results) <= _FAN:
        return case(
            [(x < edge, each) for edge, each in zip(edges, results, strict=False)], results[-1]
        )
    size = -(-len(results) // _FAN)
    starts = range(0, len(results), size)
    parts = [by_interval(x, edges[at : at + size - 1], results[at : at + size]) for at in starts]
    return by_interval(x, edges[size - 1 :: size], parts)


def lookup(x: Term, table: Mapping[Any, Like], default: Like = None) -> Term:
    """`default` is for other values, and for NULL."""
    check_size(len(table))
    keys = sorted(table)
    margin = 0.0 if x.is_text else slack(x, keys)
    blocks = [keys[at : at + _FAN] for at in range(0, len(keys), _FAN)] or [[]]
    found = [
        case([(_near(x, key, margin), table[key]) for key in each], default) for each in blocks
    ]
    if x.is_text:
        return by_interval(Term("by code point", x), [each[0] for each in blocks[1:]], found)
    return by_interval(x, [each[0] - margin for each in blocks[1:]], found)


def _near(x: Term, key: Any, margin: float) -> Term:
    return abs(x - key) <= margin if margin else x.equals(key)


def key_of(x: Term, category: str) -> Key | None:
    """The value of x that is this category. Those of a numeric column are numbers' names."""
    if x.is_text:
        return category
    with suppress(ValueError):
        return float(category) if number_name(float(category)) == category else None
    return None


def is_among(x: Term, categories: Sequence[str]) -> Term:
    if isinstance(x, Crossed):
        return any_of([_is_combination(x, each) for each in categories])
    keys = [key for each in categories if (key := key_of(x, each)) is not None]
    if not keys:
        return FALSE
    margin = 0.0 if x.is_text else slack(x, [float(key) for key in keys])
    if len(keys) == 1:
        return _near(x, keys[0], margin)
    return lookup(x, dict.fromkeys(keys, 1), 0).equals(1) if margin else x.among(keys)


def _is_combination(x: Crossed, category: str) -> Term:
    pairs = zip(x.columns, x.split(category), strict=True)
    tests = [
        flag(is_among(each, [name])).equals(1) if name else each.is_null for each, name in pairs
    ]
    return Term("and", *tests)


class CategoryLookup:
    """The learned categories of a column, or the learned combinations of several columns."""

    def __init__(self, columns: Sequence[Term], names: Sequence[str]) -> None:
        self.is_missing = any_of([each.is_null for each in columns])
        parts = [name.split("\x1f", len(columns) - 1) for name in names]
        if isinstance(cross := columns[0], Crossed) and len(columns) == 1:
            columns, parts = cross.columns, list(map(cross.split, names))
        if len(columns) == 1:
            self._x, self._keys = columns[0], [key_of(columns[0], name) for name in names]
            return
        # Each column in turn joins a running code, which is then made small again.
        self._x, codes = Term("number", value=0.0), [0] * len(names)
        for at, column in enumerate(columns):
            own = {name: code for code, name in enumerate(dict.fromkeys(p[at] for p in parts))}
            found = CategoryLookup([column], list(own)).take(list(own.values()), None, own.get(""))
            pairs = [code * len(own) + own[p[at]] for code, p in zip(codes, parts, strict=True)]
            self._x, codes = (self._x * len(own) + found if at else found).named("group"), pairs
            if 0 < at < len(columns) - 1:
                small = {pair: code for code, pair in enumerate(dict.fromkeys(pairs))}
                self._x, codes = lookup(self._x, small).named("group"), [small[p] for p in pairs]
        self._keys = list(codes)

    def take(self, values: Sequence[Like], unseen: Like, missing: Like) -> Term:
        """`values` has one for each category, and any more are ignored."""
        pairs = zip(self._keys, values, strict=False)
        table = {key: value for key, value in pairs if key is not None and value != unseen}
        found = lookup(self._x, table, unseen)
        return found if missing == unseen else case([(self.is_missing, missing)], found)
