"""From terms to sqlglot's expressions. All that differs between the engines is here."""

import math
import re
from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import reduce
from typing import Any, ClassVar, TypeAlias

from sqlglot import exp
from sqlglot.errors import ErrorLevel, SqlglotError

from fecli.errors import DataError, UsageError, quote
from fecli.export.terms import Term

Node: TypeAlias = Any  # an expression of sqlglot
Builders: TypeAlias = Mapping[str, Callable[..., Node]]

_PRODUCTS, _SUMS = (exp.Mul, exp.Div), (exp.Add, exp.Sub)
_PREDICATES = (exp.Predicate, exp.Not)
_TIGHTEST_FIRST = [_PRODUCTS, (*_SUMS, exp.DPipe), _PREDICATES, (exp.And,), (exp.Or,)]
# These are written by number: editors change line ends and odd spaces, Spark expands ${name} even
# within quotes, and sqlglot marks line breaks with a word of its own.
_FRAGILE = r"[\x00-\x1f]|\$(?=\{)|_(?=_SENTINEL__)"


def _rank(node: Node) -> int:
    return next((at for at, kinds in enumerate(_TIGHTEST_FIRST) if isinstance(node, kinds)), -1)


def _infix(kind: type[Node], **options: Any) -> Callable[..., Node]:
    """From left to right, with the brackets that keep that order."""
    rank = _rank(kind())

    def join(left: Node, right: Node) -> Node:
        left = exp.Paren(this=left) if _rank(left) > rank else left
        right = exp.Paren(this=right) if _rank(right) >= rank else right
        return kind(this=left, expression=right, **options)

    return lambda *operands: reduce(join, operands)


def _call(name: str) -> Callable[..., Node]:
    return lambda *args: exp.Anonymous(this=name, expressions=list(args))


def _cast(kind: str) -> Callable[[Node], Node]:
    return lambda x: exp.Cast(this=x, to=exp.DataType(this=exp.DataType.Type[kind]))


def _trim(position: str | None) -> Callable[[Node, Node], Node]:
    return lambda x, characters: exp.Trim(this=x, expression=characters, position=position)


def _case(*args: Node) -> Node:
    ifs = [exp.If(this=test, true=then) for test, then in zip(args[:-1:2], args[1::2], strict=True)]
    return exp.Case(ifs=ifs, default=None if isinstance(args[-1], exp.Null) else args[-1])


def _has_type(name: str) -> Callable[[Node], Node]:
    return lambda x: exp.EQ(this=_call("TYPEOF")(x), expression=exp.Literal.string(name))


def _literal(text: str) -> Node:
    return exp.Literal(this=text, is_string=False)


def _character(character: str) -> Node:
    return exp.Chr(expressions=[_literal(str(ord(character)))])


def _capitals() -> str:
    """A glob for text with a capital beyond A to Z."""
    letters = (each for each in map(chr, range(0x80, 0x1F000)) if each != each.lower())
    return f"*[{''.join(letters)}]*"


_COMPARISONS = {"==": exp.EQ, "!=": exp.NEQ, "<": exp.LT, "<=": exp.LTE, ">": exp.GT, ">=": exp.GTE}
_PLAIN = ["abs", "atan", "coalesce", "exp", "floor", "length", "ln", "lower", "nullif", "power"]
_PLAIN += ["greatest", "replace", "sign", "sqrt", "substr", "tan"]
_STANDARD: Builders = {
    **{name: _call(name.upper()) for name in _PLAIN},
    **{symbol: _infix(kind) for symbol, kind in _COMPARISONS.items()},
    **{"+": _infix(exp.Add), "-": _infix(exp.Sub), "*": _infix(exp.Mul)},
    **{"and": _infix(exp.And), "or": _infix(exp.Or), "concat": _infix(exp.DPipe)},
    **{"as number": _cast("DOUBLE"), "as text": _cast("TEXT"), "as integer": _cast("BIGINT")},
    **{"trim": _trim(None), "trim start": _trim("LEADING"), "trim end": _trim("TRAILING")},
    "/": _infix(exp.Div, typed=True, safe=False),
    "negative": lambda x: exp.Neg(this=exp.Paren(this=x)),
    "not": lambda x: exp.Not(this=exp.Paren(this=x)),
    "is null": lambda x: exp.Is(this=x, expression=exp.Null()),
    "in": lambda x, *values: exp.In(this=x, expressions=list(values)),
    "position": lambda x, part: exp.StrPosition(this=x, substr=part),
    "by code point": lambda x: x,
    "is not a number": lambda _: exp.false(),  # the cast itself will stop
    "cannot lower": lambda _: exp.false(),
    "case": _case,
    "null": exp.Null,
    "false": exp.false,
}


class Dialect:
    name: ClassVar[str]
    builders: ClassVar[Builders]
    most_columns: ClassVar[float] = math.inf
    # It would paste each part into the next, and so compute a column once for each use.
    needs_barriers: ClassVar[bool] = False
    has_row_values: ClassVar[bool] = True
    fragile: ClassVar[re.Pattern[str]] = re.compile(rf"({_FRAGILE}|[^\S ])")

    def build(self, term: Term, names: Mapping[Term, str]) -> Node:
        """`names` has the column of each named term."""
        if term.op == "named":
            return exp.Column(this=exp.Identifier(this=names[term], quoted=False))
        if term.op == "number":
            return self.number(term.value)
        if term.op == "integer":
            return _literal(str(term.value))
        if term.op == "text":
            return self.text(term.value)
        if term.op == "source":
            return exp.Column(this=self.identifier(term.value), table=exp.to_identifier("source"))
        return self.builders[term.op](*(self.build(each, names) for each in term.args))

    def number(self, value: float) -> Node:
        """With an exponent, which makes it a double and not a decimal."""
        text = repr(value).removesuffix(".0")
        return _literal(text if "e" in text else f"{text}e0")

    def text(self, value: str) -> Node:
        pieces = [
            _character(piece) if at % 2 else exp.Literal.string(piece)
            for at, piece in enumerate(self.fragile.split(value))
            if piece or not value
        ]
        while len(pieces) > 1:
            batches = (pieces[at : at + 100] for at in range(0, len(pieces), 100))
            pieces = [exp.Paren(this=_STANDARD["concat"](*each)) for each in batches]
        return pieces[0]

    def identifier(self, name: str) -> Node:
        if not self.takes_name(name):
            raise DataError(
                f"{self.name} cannot name a column {quote(name)}. Rename it, or the category that "
                "it comes from, and learn the recipe again."
            )
        return exp.Identifier(this=name, quoted=True)

    def takes_name(self, name: str) -> bool:
        return "\0" not in name and "__SENTINEL__LB__" not in name

    def table(self, typed: str) -> Node:
        """A name as the engine's own SQL has it, or else all of the text as one name."""
        try:
            table = exp.to_table(typed, dialect=self.name)
        except SqlglotError:
            table = None
        if not typed.strip():
            raise UsageError("--from needs the name of a table or a view.")
        is_name = table and all(isinstance(part, exp.Identifier) for part in table.parts)
        if not table or not is_name or not table.parts or any(n.comments for n in table.walk()):
            return exp.Table(this=self.identifier(typed))
        parts = [self.table_part(part) for part in reversed(table.parts)]
        return exp.Table(**dict(zip(("this", "db", "catalog"), parts, strict=False)))

    def table_part(self, part: Node) -> Node:
        return self.identifier(part.name)

    def fields(self, row: Node) -> Node:
        """All the columns in a row value."""
        return exp.Column(this=exp.Star(), table=row.this)

    def render(self, query: Node) -> str:
        options = {"pretty": True, "max_text_width": 400, "unsupported_level": ErrorLevel.RAISE}
        return str(query.sql(self.name, copy=False, **options))


class DuckDB(Dialect):
    name = "duckdb"
    builders = {
        **_STANDARD,
        # It would make a join of each long IN, and joins may reorder rows.
        "in": lambda x, *values: _call("LIST_CONTAINS")(exp.Array(expressions=list(values)), x),
        "is text": _has_type("VARCHAR"),
        "fail": lambda message: _cast("DOUBLE")(_call("ERROR")(message)),
        "row": lambda: _call("STRUCT_PACK")(exp.Columns(this=exp.Star(), unpack=True)),
    }


class SQLite(Dialect):
    name = "sqlite"
    most_columns = 2000
    needs_barriers = True
    has_row_values = False
    builders = {
        **_STANDARD,
        "/": _infix(exp.Div, typed=True, safe=True),
        "greatest": _call("MAX"),
        "cannot lower": lambda x: exp.Glob(this=x, expression=exp.Literal.string(_capitals())),
        "is text": _has_type("text"),
        # Its cast takes any word for 0.
        "is not a number": lambda x: exp.NEQ(
            this=exp.Cast(this=x, to=exp.DataType.build("NUMBERS", udt=True)), expression=x.copy()
        ),
        "fail": lambda message: _call("JSON_EXTRACT")(exp.Literal.string("{}"), message),
    }

    def number(self, value: float) -> Node:
        """It may misread the shortest digits if they lie nearly halfway between two doubles."""
        is_close = abs(Decimal(repr(value)) - Decimal(value)) > 0.49 * math.ulp(value)
        return _literal(f"{value:.18e}" if is_close else repr(value))


def _untyped(build: Callable[..., Node]) -> Callable[..., Node]:
    """A constant beside a double needs no cast."""

    def is_constant(node: Node) -> bool:
        return isinstance(node, exp.Cast) and isinstance(node.this, exp.Literal)

    return lambda x, *others: build(x, *(n.this if is_constant(n) else n for n in others))


class Postgres(Dialect):
    name = "postgres"
    most_columns = 1600
    needs_barriers = True
    builders = {
        **_STANDARD,
        **{op: _untyped(_STANDARD[op]) for op in [*_COMPARISONS, *"+-*/", "in", "nullif"]},
        "by code point": lambda x: exp.Collate(this=x, expression=exp.to_identifier("C", True)),
        "is text": lambda x: exp.In(
            this=_cast("TEXT")(_call("PG_TYPEOF")(x)),
            expressions=[exp.Literal.string(n) for n in ("text", "character varying", "character")],
        ),
        "fail": _cast("DOUBLE"),
        "row": lambda: _call("COALESCE")(
            exp.Column(this=exp.Star(), table=exp.to_identifier("source"))
        ),
    }

    def number(self, value: float) -> Node:
        return _cast("DOUBLE")(_literal(repr(value).removesuffix(".0")))

    def text(self, value: str) -> Node:
        if "\0" in value:
            raise DataError(f"postgres cannot hold the text {quote(value)}. Remove its zero byte.")
        return super().text(value)

    def table_part(self, part: Node) -> Node:
        return self.identifier(part.name if part.quoted else part.name.lower())

    def fields(self, row: Node) -> Node:
        return exp.Dot(this=exp.Paren(this=row), expression=exp.Star())


class Spark(Dialect):
    name = "spark"
    fragile = re.compile(f"({_FRAGILE})")  # its CHR stops at 255
    builders = {
        **_STANDARD,
        "floor": lambda x: _cast("DOUBLE")(_call("FLOOR")(x)),
        "is text": _has_type("string"),
        "fail": lambda message: _cast("DOUBLE")(_call("RAISE_ERROR")(message)),
        "row": lambda: _call("STRUCT")(exp.Star()),
    }

    def takes_name(self, name: str) -> bool:
        return super().takes_name(name) and "${" not in name


DIALECTS = {each.name: each() for each in (DuckDB, SQLite, Postgres, Spark)}
