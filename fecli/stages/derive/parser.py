"""Reads a formula into steps for a stack: constants, columns and listed operations, and no more."""

import math
import re
import unicodedata
from dataclasses import dataclass

from fecli.errors import quote
from fecli.stages.derive.operations import FUNCTIONS, INFIXES, PREFIXES, FormulaError, Operation

MOST_CHARACTERS = 5000
MOST_DEPTH = 50

_TOKEN = re.compile(
    r"""\s*(?:
        (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
      | (?P<text>'(?:[^']|'')*'|"(?:[^"]|"")*")
      | (?P<column>`(?:[^`]|``)*`)
      | (?P<symbol>(?:and|or|not)\b|\*\*|//|[=!<>]=|[-+*/%<>(),])
      | (?P<name>\w+)
      | (?P<stray>\S)
    )""",
    re.VERBOSE,
)
# How tightly each operator binds, as in Python.
_COMPARISON = 4
_INFIX_RANKS = {"or": 1, "and": 2, "+": 5, "-": 5, "*": 6, "/": 6, "//": 6, "%": 6, "**": 8}
_INFIX_RANKS |= dict.fromkeys(["==", "!=", "<", "<=", ">", ">="], _COMPARISON)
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
            self.expression(rank - (symbol == "**"), depth + 1)
            self.steps.append(INFIXES[symbol])
            if rank == _COMPARISON == _INFIX_RANKS.get(self._next()):
                raise FormulaError("comparisons do not chain. Join them with and.")

    def expect(self, token: str) -> None:
        if not self._accept(token):
            raise _unexpected(self._next())

    def _operand(self, depth: int) -> None:
        kind, token = self._tokens.pop()
        if kind == "number" and math.isfinite(float(token)):
            self.steps.append(float(token))
        elif kind == "text":
            self.steps.append(unicodedata.normalize("NFC", unquoted(token).strip()))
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
        self.expression(0, depth)
        count, is_repeated = 1, name in ("min", "max")
        while self._accept(","):
            self.expression(0, depth)
            count += 1
            if is_repeated:
                self.steps.append(function)
        self.expect(")")
        if count < function.arity or (count > function.arity and not is_repeated):
            wanted = f"{function.arity}{' or more' * is_repeated}"
            raise FormulaError(f"{name} was given {count} of its arguments, and takes {wanted}.")
        if not is_repeated:
            self.steps.append(function)

    def _next(self) -> str:
        return self._tokens[-1][1]

    def _accept(self, token: str) -> bool:
        if is_next := self._next() == token:
            self._tokens.pop()
        return is_next


def _unexpected(token: str) -> FormulaError:
    if not token:
        return FormulaError("it ends too soon. Check its brackets and operators.")
    hint = _HINTS.get(token, "Put odd column names in backticks, and text in quotes.")
    return FormulaError(f"{quote(token)} is not allowed here. {hint}")
