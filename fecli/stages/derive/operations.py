"""All that a formula can do. A gap gives a gap, unless the answer holds whatever its value."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fecli.arrays import Floats
from fecli.data import MISSING, Levels, Vocabulary
from fecli.numerics.moments import without_infinities

Value = Floats | Levels


class FormulaError(ValueError):
    """What is wrong with a formula, and the remedy."""


@dataclass(frozen=True)
class Operation:
    symbol: str
    arity: int
    function: Callable[..., Value]
    takes_text: bool = False

    def __call__(self, *operands: Value) -> Value:
        if not self.takes_text and any(isinstance(each, Levels) for each in operands):
            raise FormulaError(f"{self.symbol!r} needs numbers, not text. Compare text with ==.")
        with np.errstate(all="ignore"):
            result = self.function(*operands)
        return result if isinstance(result, Levels) else without_infinities(result)


def _keeping_gaps(function: Callable[[Floats, Floats], Any]) -> Callable[[Floats, Floats], Floats]:
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, function(a, b))


def _as_numbers(*operands: Value) -> tuple[list[Floats], list[str] | None]:
    """Texts become their ranks among the sorted names of all, which are returned too."""
    texts = [each for each in operands if isinstance(each, Levels)]
    if texts and not all(isinstance(each, Levels) or np.isnan(each).all() for each in operands):
        raise FormulaError("it mixes text with numbers. Quote text, and leave numbers bare.")
    names = Vocabulary(sorted({name for each in texts for name in each.names}))
    numbers = [
        np.where(each.missing, np.nan, names.codes(each)) if isinstance(each, Levels) else each
        for each in operands
    ]
    return numbers, names.levels if texts else None


def _comparison(symbol: str, test: np.ufunc) -> Operation:
    def compare(left: Value, right: Value) -> Floats:
        numbers, _ = _as_numbers(left, right)
        return _keeping_gaps(test)(*numbers)

    return Operation(symbol, 2, compare, takes_text=True)


def _not(a: Floats) -> Floats:
    return 1 - np.abs(np.sign(a))


def _and(a: Floats, b: Floats) -> Floats:
    return np.where((a == 0) | (b == 0), 0.0, np.abs(np.sign(a) * np.sign(b)))


def _where(condition: Value, *branches: Value) -> Value:
    if isinstance(condition, Levels):
        raise FormulaError("'where' needs a condition first, not text. Compare text with ==.")
    (yes, no), names = _as_numbers(*branches)
    chosen = np.where(np.isnan(condition), np.nan, np.where(condition != 0, yes, no))
    if names is None:
        return chosen
    return Levels(np.nan_to_num(chosen, nan=MISSING).astype(np.int32), names).compact()


def _by_symbol(*operations: Operation) -> dict[str, Operation]:
    return {operation.symbol: operation for operation in operations}


PREFIXES = _by_symbol(
    Operation("not", 1, _not), Operation("-", 1, np.negative), Operation("+", 1, np.positive)
)
INFIXES = _by_symbol(
    Operation("or", 2, lambda a, b: _not(_and(_not(a), _not(b)))),
    Operation("and", 2, _and),
    _comparison("==", np.equal),
    _comparison("!=", np.not_equal),
    _comparison("<", np.less),
    _comparison("<=", np.less_equal),
    _comparison(">", np.greater),
    _comparison(">=", np.greater_equal),
    Operation("+", 2, np.add),
    Operation("-", 2, np.subtract),
    Operation("*", 2, np.multiply),
    Operation("/", 2, np.divide),
    Operation("//", 2, np.floor_divide),
    Operation("%", 2, np.mod),
    Operation("**", 2, _keeping_gaps(np.power)),
)
FUNCTIONS = _by_symbol(
    Operation("log", 1, np.log),
    Operation("sqrt", 1, np.sqrt),
    Operation("abs", 1, np.abs),
    Operation("min", 2, np.minimum),
    Operation("max", 2, np.maximum),
    Operation("where", 3, _where, takes_text=True),
)
