"""Reads a formula into steps for a stack: constants, columns and listed operations, and no more."""

import math
import re
import unicodedata
from dataclasses import dataclass

from fecli.errors import quote
from fecli.stages.derive.operations import (
    FUNCTIONS,
    INFIXES,
    PREFIXES,
    FormulaError,
    Operation,
    membership,
)

MOST_CHARACTERS = 5000
MOST_DEPTH = 50

_TOKEN = re.compile(
    r"""\s*(?:
        (?P<number>0[xX][0-9a-fA-F]{1,13}\b|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<text>'(?:[^']|'')*'|"(?:[^"]|"")*")
      | (?P<column>`(?:[^`]|``)*`)
      | (?P<symbol>(?:and|or|not)\b(?!\.[^\W\d])|\*\*|//|[=!<>]=|[-+*/%<>(),])
      | (?P<name>\w+(?:\.\w+)*)
      | (?P<stray>\S)
    )""",
    re.VERBOSE,
)
# How tightly each operator binds, as in Python.
_COMPARISON = 4
_INFIX_RANKS = {"or": 1, "and": 2, "+": 5, "-": 5, "*": 6, "/": 6, "//": 6, "%": 6, "**": 8}
_INFIX_RANKS |= dict.fromkeys(["==", "!=", "<", "<=", ">", ">=", "in", "not"], _COMPARISON)
_REPEATED = ("min", "max", "concat")  # they take any number of arguments, two at a time
_PREFIX_RANKS = {"not": 3, "-": 7, "+": 7}
_HINTS = {"=": "Compare with ==.", "^": "A power is **.", "&": "Use and.", "|": "Use or."}
_HINTS |= dict.fromkeys("'\"`", "Close the quote.")


@dataclass(frozen=True)
class ColumnName:
    column: str


Instruction = float | str | ColumnName | Operation


def parse(formula: str) -> list[Instruction]:
    """The steps in postfix order."""
    if len(formula) > MOST_CHARACTERS:
        raise FormulaError(f"it is over {MOST_CHARACTERS:,} characters long. Split it in parts.")
    parser = _Parser(formula)
    parser.expression(0, depth=0)
    parser.expect("")
    return parser.steps


def unquoted(token: str) -> str:
    """What stands between two quotes, in which a doubled quote is one."""
    return token[1:-1].replace(token[0] * 2, token[0])


class _Parser:
    """Precedence climbing."""

    def __init__(self, formula: str) -> None:
        found = [(str(m.lastgroup), m[0].lstrip()) for m in _TOKEN.finditer(formula.strip())]
        self._tokens = [("end", ""), *reversed(found)]
        self.steps: list[Instruction] = []

    def expression(self, floor: int, depth: int) -> None:
        """Read on for as long as the operators bind more tightly than `floor`."""
        if depth > MOST_DEPTH:
            raise FormulaError(f"it is nested over {MOST_DEPTH} deep. Split it in parts.")
        self._operand(depth + 1)
        while (rank := _INFIX_RANKS.get(symbol := self._next(), 0)) > floor:
            self._tokens.pop()
            if symbol in INFIXES:
                self.expression(rank - (symbol == "**"), depth + 1)
                self.steps.append(INFIXES[symbol])
            else:
                self._choices(depth + 1, is_negated=symbol == "not")
            if rank == _COMPARISON == _INFIX_RANKS.get(self._next()):
                raise FormulaError("comparisons do not chain. Join them with and.")

    def expect(self, token: str) -> None:
        if not self._accept(token):
            raise _unexpected(self._next())

    def _operand(self, depth: int) -> None:
        kind, token = self._tokens.pop()
        if kind == "number" and math.isfinite(number := _number(token)):
            self.steps.append(number)
        elif kind == "text":
            self.steps.append(_text(token).strip())  # as cells are
        elif kind == "name" and self._accept("("):
            self._call(token, depth)
        elif kind in ("name", "column"):
            self.steps.append(ColumnName(token if kind == "name" else unquoted(token)))
        elif token in PREFIXES:
            self.expression(_PREFIX_RANKS[token], depth)
            self.steps.append(PREFIXES[token])
        elif token == "(":
            self.expression(0, depth)
            self.expect(")")
        else:
            raise _unexpected(token)

    def _call(self, name: str, depth: int) -> None:
        if (function := FUNCTIONS.get(name)) is None:
            raise FormulaError(f"there is no function {quote(name)}. Use {', '.join(FUNCTIONS)}.")
        count, is_repeated = 0, name in _REPEATED
        while not count or self._accept(","):
            start = len(self.steps)
            self._argument(function, depth)
            count += 1
            if is_repeated and count > 1:
                self.steps.append(function)
        self.expect(")")
        if name == "round" and count == 1:
            start, count = len(self.steps), 2
            self.steps.append(0.0)
        if count < function.arity or (count > function.arity and not is_repeated):
            wanted = f"{function.arity}{' or more' * is_repeated}"
            raise FormulaError(f"{name} was given {count} of its arguments, and takes {wanted}.")
        if function.check_constant:
            self.steps[start:] = [_constant(self.steps[start:], function)]
        if not is_repeated:
            self.steps.append(function)

    def _argument(self, function: Operation, depth: int) -> None:
        (kind, token), start = self._tokens[-1], len(self.steps)
        self.expression(0, depth)
        if function.reads_characters and kind == "text" and len(self.steps) == start + 1:
            self.steps[-1] = _text(token)

    def _choices(self, depth: int, is_negated: bool) -> None:
        """What follows `in`, or the `not` of `not in`."""
        if is_negated and not self._accept("in"):
            raise _unexpected("not")
        if not self._accept("("):
            raise FormulaError("in needs a list in round brackets, such as (80, 443).")
        count = 0
        while not count or (self._accept(",") and self._next() != ")"):
            self.expression(0, depth)
            count += 1
        self.expect(")")
        self.steps += [membership(count), *[PREFIXES["not"]] * is_negated]

    def _next(self) -> str:
        return self._tokens[-1][1]

    def _accept(self, token: str) -> bool:
        if is_next := self._next() == token:
            self._tokens.pop()
        return is_next


def _constant(steps: list[Instruction], function: Operation) -> float | str:
    """The function's last argument, checked."""
    constant, *rest = steps
    if isinstance(constant, float) and rest == [PREFIXES["-"]]:
        constant, rest = -constant, []
    if rest or not isinstance(constant, float | str):
        raise FormulaError(f"the last argument of {function.symbol} must be a constant.")
    assert function.check_constant
    try:
        function.check_constant(constant)
    except ValueError as error:
        raise FormulaError(str(error)) from None
    return constant


def _number(token: str) -> float:
    return float(int(token, 16) if token[:2].lower() == "0x" else token)


def _text(token: str) -> str:
    return unicodedata.normalize("NFC", unquoted(token))


def _unexpected(token: str) -> FormulaError:
    if not token:
        return FormulaError("it ends too soon. Check its brackets and operators.")
    hint = _HINTS.get(token, "Put odd column names in backticks, and text in quotes.")
    return FormulaError(f"{quote(token)} is not allowed here. {hint}")
