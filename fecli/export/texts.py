"""Text that steps make: trimmed, spelled from numbers, or combined from several columns."""

import re
from collections.abc import Sequence

from fecli.export.terms import FALSE, Like, Term, as_text, case, failure, integer
from fecli.export.terms import text_function as text

_SPACES = Term("concat", "".join(filter(str.isspace, map(chr, range(0x3001))))).named("spaces")
_UNIT = 100_000  # smaller fractions are written with an exponent


def trimmed(x: Term) -> Term:
    return text("trim", as_text(x), _SPACES)


def spelled(x: Term) -> Term:
    """A number's shortest text. The engines each have their own, so the digits are counted out."""
    if x.is_text:
        return x
    x = x.named()
    units = Term("floor", abs(x).only_if(abs(x) < 1e10) * _UNIT + 0.5).named("units")
    whole = Term("floor", units / _UNIT)
    decimals = text("substr", _digits(units - whole * _UNIT + _UNIT), integer(2))
    sign = case([(x < 0, "-")], "")
    return case(
        [
            (x.is_null, None),
            (Term("floor", x.only_if(abs(x) < 1e16)).equals(x), _digits(x.only_if(abs(x) < 1e16))),
            (
                (units / _UNIT).equals(abs(x)),
                text("concat", sign, _digits(whole), ".", text("trim end", decimals, "0")),
            ),
        ],
        as_text(failure("round this number to 5 decimals before it becomes text", x)),
    )


def _digits(whole: Term) -> Term:
    return as_text(Term("as integer", whole))


class Crossed(Term):
    """A combination that remembers its columns, so that it can be looked up without its text."""

    __slots__ = ("columns",)

    def __init__(self, columns: Sequence[Term], hint: str) -> None:
        pieces = [
            text("replace", text("replace", x, "\\", "\\\\"), "|", "\\|")
            if x.is_text
            else spelled(x)
            for x in columns
        ]
        joined = [each for piece in pieces for each in ("|", piece.otherwise(""))][1:]
        super().__init__("named", text("concat", *joined), value=hint, is_text=True)
        self.columns = columns

    @property
    def is_null(self) -> Term:
        return FALSE

    def otherwise(self, other: Like) -> Term:
        return self

    @staticmethod
    def split(category: str) -> list[str]:
        pieces = re.findall(r"((?:\\.|[^\\|])*)\|", category + "|", re.DOTALL)
        return [re.sub(r"\\(.)", r"\1", each, flags=re.DOTALL) for each in pieces]
