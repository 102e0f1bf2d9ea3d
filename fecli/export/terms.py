"""Expressions in no dialect. Every number is a double, and a missing value is NULL."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

Like: TypeAlias = "Term | float | str | None"

_DEEPEST = 6  # SQLite's parser has room for about 18 nested expressions


class Term:
    """An operation of `dialects.py` on other terms. Terms never change, and may be shared."""

    __slots__ = ("args", "branches", "depth", "is_exact", "is_text", "op", "value")

    def __init__(
        self, op: str, *args: Like, value: Any = None, is_text: bool = False, is_exact: bool = True
    ) -> None:
        self.op, self.value, self.is_text = op, value, is_text
        self.args: tuple[Term, ...] = tuple(map(term, args)) if args else ()
        # Whether engines give NumPy's very bits. Their logarithms, for one, may be a digit off.
        self.is_exact = is_exact
        self.depth = 0
        self.branches = len(args) // 2 if op == "case" else int(op == "*")
        for each in self.args:
            self.is_exact &= each.is_exact
            if op != "named":
                self.depth = max(self.depth, each.depth + 1)
                self.branches += each.branches

    def named(self, hint: str = "value") -> "Term":
        """The term as a column of its own, so that it is computed once however often it is used."""
        if self.op in ("named", "number", "text"):
            return self
        return Term("named", self, value=hint, is_text=self.is_text)

    def shallow(self) -> "Term":
        """For an operand, which may be written more than once."""
        return self.named() if self.depth > _DEEPEST or self.branches > _DEEPEST else self

    def __add__(self, other: Like) -> "Term":
        return self if other == 0 else Term("+", self, other)

    def __sub__(self, other: Like) -> "Term":
        return self if other == 0 else Term("-", self, other)

    def __rsub__(self, other: Like) -> "Term":
        return Term("-", other, self)

    def __mul__(self, other: Like) -> "Term":
        return self if other == 1 else Term("*", self, other)

    def __truediv__(self, other: Like) -> "Term":
        """Division by zero gives NULL, where some engines would stop."""
        is_safe = isinstance(other, float | int) and other != 0
        return self if other == 1 else Term("/", self, other if is_safe else null_if(other, 0))

    def __neg__(self) -> "Term":
        return Term("negative", self)

    def __abs__(self) -> "Term":
        return Term("abs", self)

    def __lt__(self, other: Like) -> "Term":
        return Term("<", self, other)

    def __le__(self, other: Like) -> "Term":
        return Term("<=", self, other)

    def __gt__(self, other: Like) -> "Term":
        return Term(">", self, other)

    def __ge__(self, other: Like) -> "Term":
        return Term(">=", self, other)

    def __and__(self, other: "Term") -> "Term":
        return Term("and", self, other)

    def __or__(self, other: "Term") -> "Term":
        return Term("or", self, other)

    def __invert__(self) -> "Term":
        return Term("not", self)

    def equals(self, other: Like) -> "Term":
        return Term("==", self, other)

    def among(self, values: Iterable[Like]) -> "Term":
        listed = list(dict.fromkeys(values))
        return Term("in", self, *listed) if listed else FALSE

    @property
    def is_null(self) -> "Term":
        return Term("is null", self)

    def otherwise(self, other: Like) -> "Term":
        return Term("coalesce", self, other, is_text=self.is_text)

    def only_if(self, condition: "Term") -> "Term":
        return case([(condition, self)])

    def inexact(self) -> "Term":
        return Term("+", self, is_exact=False)


def term(value: Like) -> Term:
    if isinstance(value, Term):
        return value
    if isinstance(value, str):
        return Term("text", value=value, is_text=True)
    return NULL if value is None or math.isnan(value) else Term("number", value=float(value))


NULL = Term("null")
FALSE = Term("false")


def integer(value: int) -> Term:
    """For positions in text."""
    return Term("integer", value=value)


def null_if(x: Like, value: Like) -> Term:
    return Term("nullif", x, value, is_text=term(x).is_text)


def case(branches: Sequence[tuple[Term, Like]], default: Like = None) -> Term:
    """The result of the first condition that is true."""
    if not branches:
        return term(default)
    results = [term(result) for _, result in branches] + [term(default)]
    pairs = (
        each for (test, _), then in zip(branches, results, strict=False) for each in (test, then)
    )
    made = Term("case", *pairs, results[-1], is_text=any(each.is_text for each in results))
    made.is_exact = all(each.is_exact for each in results)
    return made


def flag(condition: Term) -> Term:
    """1 or 0, which an unknown condition gives too."""
    return case([(condition, 1)], 0)


def any_of(conditions: Sequence[Term]) -> Term:
    """In brackets of 100, as engines stop at a depth of about 1,000."""
    if len(conditions) > 100:
        return any_of([any_of(conditions[at : at + 100]) for at in range(0, len(conditions), 100)])
    return Term("or", *conditions) if conditions else FALSE


def text_function(name: str, *args: Like) -> Term:
    return Term(name, *args, is_text=True)


def as_text(x: Term) -> Term:
    return x if x.is_text else text_function("as text", x)


def failure(problem: str, x: Term) -> Term:
    """Stops the query, as `apply` would stop, and shows the value."""
    return Term("fail", text_function("concat", f"fecli: {problem}: ", as_text(x)))
