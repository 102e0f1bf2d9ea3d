"""All that a formula can do. Missing in gives missing out, unless any value would do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fecli.arrays import Floats
from fecli.data import MISSING, Categories, Vocabulary
from fecli.data.change import is_missing
from fecli.data.patterns import check_pattern
from fecli.numerics.moments import without_infinities
from fecli.stages.derive import text_functions

Value = Floats | Categories


class FormulaError(ValueError):
    """What is wrong with a formula, and the remedy."""


@dataclass(frozen=True)
class Operation:
    symbol: str
    arity: int
    function: Callable[..., Value]
    takes_text: bool = False
    reads_characters: bool = False  # so the spaces in its quoted texts count, and so does case
    # For a last argument that must be a constant: a check that raises ValueError.
    check_constant: Callable[[Any], object] | None = None

    def __call__(self, *operands: Value) -> Value:
        if not self.takes_text and any(isinstance(each, Categories) for each in operands):
            raise FormulaError(f"{self.symbol!r} needs numbers, not text. Compare text with ==.")
        with np.errstate(all="ignore"):
            result = self.function(*operands)
        return result if isinstance(result, Categories) else without_infinities(result)


def _keeping_missing(
    function: Callable[[Floats, Floats], Any],
) -> Callable[[Floats, Floats], Floats]:
    return lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, function(a, b))


def _as_numbers(*operands: Value) -> tuple[list[Floats], list[str] | None]:
    """Texts become their ranks among the sorted names of all, which are returned too."""
    texts = [each for each in operands if isinstance(each, Categories)]
    if texts and not all(isinstance(each, Categories) or np.isnan(each).all() for each in operands):
        raise FormulaError("it mixes text with numbers. Quote text, and leave numbers bare.")
    names = Vocabulary(sorted({name for each in texts for name in each.names}))
    numbers = [
        np.where(each.missing, np.nan, names.codes(each)) if isinstance(each, Categories) else each
        for each in operands
    ]
    return numbers, names.levels if texts else None


def _comparison(symbol: str, test: np.ufunc) -> Operation:
    def compare(left: Value, right: Value) -> Floats:
        numbers, _ = _as_numbers(left, right)
        return _keeping_missing(test)(*numbers)

    return Operation(symbol, 2, compare, takes_text=True)


def _not(a: Floats) -> Floats:
    return 1 - np.abs(np.sign(a))


def _and(a: Floats, b: Floats) -> Floats:
    return np.where((a == 0) | (b == 0), 0.0, np.abs(np.sign(a) * np.sign(b)))


def _where(condition: Value, *branches: Value) -> Value:
    if isinstance(condition, Categories):
        raise FormulaError("'where' needs a condition first, not text. Compare text with ==.")
    (yes, no), names = _as_numbers(*branches)
    chosen = np.where(np.isnan(condition), np.nan, np.where(condition != 0, yes, no))
    if names is None:
        return chosen
    return Categories(np.nan_to_num(chosen, nan=MISSING).astype(np.int32), names).compact()


def _is_in(value: Value, *choices: Value) -> Floats:
    """As in SQL, it is missing if no choice is equal and one is missing."""
    (own, *others), _ = _as_numbers(value, *choices)
    is_found, is_unknown = np.zeros(len(own), bool), np.isnan(own)
    for other in others:
        is_found |= own == other
        is_unknown |= np.isnan(other)
    return np.where(is_unknown & ~is_found, np.nan, is_found)


def membership(choices: int) -> Operation:
    """`x in (a, b)`, whose operands are x and then the choices."""
    return Operation("in", 1 + choices, _is_in, takes_text=True)


def _is_missing(value: Value) -> Floats:
    return is_missing(value).astype(np.float64)


def _round(values: Floats, digits: Floats) -> Floats:
    rounded = values.round(int(digits[0]) if len(digits) else 0)
    return np.where(np.isinf(rounded), values, rounded) + 0.0  # never -0


def _check_digits(digits: float | str) -> None:
    if digits not in range(-15, 16):
        raise ValueError("the digits of round must be a whole number from -15 to 15.")


def _of_text(
    symbol: str,
    arity: int,
    function: Callable[..., Value],
    check: Callable[[str], object] | None = None,
    spells_numbers: bool = False,
) -> Operation:
    def as_text(value: Value) -> Categories:
        if isinstance(value, Categories):
            return value
        if not (spells_numbers or np.isnan(value).all()):
            raise FormulaError(f"{symbol} needs text, not numbers. Quote it, or add --text.")
        return Categories.of_numbers(value)

    def check_text(constant: float | str) -> None:
        if not isinstance(constant, str):
            raise ValueError(f"the last argument of {symbol} must be in quotes.")
        if check:
            check(constant)

    def call(*operands: Value) -> Value:
        return function(*map(as_text, operands))

    return Operation(symbol, arity, call, True, True, check_text if check else None)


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
    Operation("**", 2, _keeping_missing(np.power)),
)
FUNCTIONS = _by_symbol(
    Operation("log", 1, np.log),
    Operation("sqrt", 1, np.sqrt),
    Operation("abs", 1, np.abs),
    Operation("min", 2, np.minimum),
    Operation("max", 2, np.maximum),
    Operation("where", 3, _where, takes_text=True),
    Operation("exp", 1, np.exp),
    Operation("floor", 1, np.floor),
    Operation("round", 2, _round, check_constant=_check_digits),
    Operation("is_missing", 1, _is_missing, takes_text=True),
    _of_text("contains", 2, text_functions.pairwise(str.__contains__)),
    _of_text("startswith", 2, text_functions.pairwise(str.startswith)),
    _of_text("endswith", 2, text_functions.pairwise(str.endswith)),
    _of_text("matches", 2, text_functions.matches, check_pattern),
    _of_text("in_network", 2, text_functions.in_network, text_functions.read_network),
    _of_text("lower", 1, text_functions.lower),
    _of_text("length", 1, text_functions.length),
    _of_text("concat", 2, text_functions.concat, spells_numbers=True),
)
