"""The operations of formulas. True is 1, and an undefined result is NULL."""

import operator
from collections.abc import Callable, Mapping, Sequence

from fecli.export.arithmetic import divide, exp, finite, floor, log, power, sqrt
from fecli.export.frame import Frame, as_number
from fecli.export.refusals import Refusal
from fecli.export.terms import Term, any_of, as_text, case, failure, flag, integer, null_if, term
from fecli.export.terms import text_function as text
from fecli.export.texts import spelled, trimmed
from fecli.stages.derive.operations import Operation
from fecli.stages.derive.parser import ColumnName, Instruction

REMEDIES = {
    "matches": "the engines' patterns differ. Use contains, startswith or endswith.",
    "in_network": "SQL cannot parse addresses. Use startswith, as in startswith(ip, '10.').",
}


def evaluate(steps: Sequence[Instruction], columns: Mapping[str, str], frame: Frame) -> Term:
    stack: list[Term] = []
    for step in steps:
        if isinstance(step, Operation):
            stack[-step.arity :] = [_call(step, stack[-step.arity :]).shallow()]
        elif isinstance(step, ColumnName):
            stack.append(frame[columns[step.column]])
        else:
            stack.append(term(step))
    [result] = stack
    return null_if(trimmed(result), "") if result.is_text else _checked(result)


def _call(operation: Operation, operands: list[Term]) -> Term:
    if operation.symbol not in OPERATIONS:
        raise Refusal(f"it calls {operation.symbol}, and {REMEDIES[operation.symbol]}")
    if operation.reads_characters:
        operands = list(map(spelled, operands))
    elif not operation.takes_text:
        operands = list(map(as_number, operands))
    if operation.symbol not in "+-*":
        operands = list(map(_checked, operands))
    return OPERATIONS[operation.symbol](*operands)


def _checked(x: Term) -> Term:
    """Arithmetic may overflow, and an overflow stays one until something else reads it."""
    return finite(x) if x.op in ("+", "-", "*", "/", "negative") and _has_product(x) else x


def _has_product(x: Term) -> bool:
    return x.op in "*/" or (x.op != "named" and any(map(_has_product, x.args)))


def _add(a: Term, b: Term) -> Term:
    """A run of additions is one sum, so that a long one takes few parts of the query."""
    if a.op != "+" or len(a.args) == 1:
        return a + b
    return Term("+", *a.args, b) if len(a.args) < 100 else a.named() + b


def _truth(condition: Term) -> Term:
    """1 or 0, or NULL if it is unknown."""
    return case([(condition, 1), (~condition, 0)])


def _condition(x: Term) -> Term:
    is_truth = x.op == "case" and len(x.args) == 5 and x.args[2].op == "not"
    return x.args[0] if is_truth and x.args[2].args[0] is x.args[0] else Term("!=", x, 0)


def _alike(*operands: Term) -> list[Term]:
    """Text beside numbers is a column that was empty in training."""
    return list(operands if all(each.is_text for each in operands) else map(as_number, operands))


def _comparison(symbol: str) -> Callable[[Term, Term], Term]:
    def compare(*operands: Term) -> Term:
        a, b = (each.named() for each in _alike(*operands))
        is_ordered = a.is_text and symbol not in ("==", "!=")
        return _truth(Term(symbol, Term("by code point", a) if is_ordered else a, b))

    return compare


def _is_in(*operands: Term) -> Term:
    x, *choices = (each.named() for each in _alike(*operands))
    return _truth(any_of([x.equals(each) for each in choices]))


def _where(test: Term, *branches: Term) -> Term:
    condition, (yes, no) = _condition(test), _alike(*branches)
    return case([(condition, yes), (~condition, no)])


def _extreme(is_first: Callable[[Term, Term], Term]) -> Callable[[Term, Term], Term]:
    def pick(a: Term, b: Term) -> Term:
        a, b = a.named(), b.named()
        return case([(is_first(a, b), a), (is_first(b, a), b)])

    return pick


def _round(x: Term, digits: Term) -> Term:
    """As NumPy: scaled, and then to the nearest whole number, with a half to the even side."""
    unit: float = 10.0 ** abs(digits.value)
    scaled = (x * unit if digits.value >= 0 else x / unit).named()
    below = floor(scaled).named()
    is_odd = Term("!=", floor(below / 2) * 2, below)
    rounded = below + flag((scaled - below > 0.5) | ((scaled - below).equals(0.5) & is_odd))
    return rounded / unit if digits.value >= 0 else rounded * unit


def _lower(x: Term) -> Term:
    x = x.named()
    stop = as_text(failure("this engine lowers only the letters A to Z", x))
    return case([(Term("cannot lower", x), stop)], text("lower", text("replace", x, "İ", "i̇")))


def _of_pair(test: Callable[[Term, Term], Term]) -> Callable[[Term, Term], Term]:
    return lambda x, part: _truth(test(x.named(), part.named()))


def _ends_with(x: Term, part: Term) -> Term:
    start = Term("+", Term("length", x) - Term("length", part), integer(1))
    return text("substr", x, start).equals(part)


OPERATIONS: dict[str, Callable[..., Term]] = {
    **{symbol: _comparison(symbol) for symbol in ("==", "!=", "<", "<=", ">", ">=")},
    "+": lambda a, b=None: a if b is None else _add(a, b),
    "-": lambda a, b=None: -a if b is None else a - b,
    "*": operator.mul,
    "/": operator.truediv,
    "//": lambda a, b: divide(a, b)[0],
    "%": lambda a, b: divide(a, b)[1],
    "**": power,
    "not": lambda a: _truth(~_condition(a)),
    "and": lambda a, b: _truth(_condition(a) & _condition(b)),
    "or": lambda a, b: _truth(_condition(a) | _condition(b)),
    "in": _is_in,
    "where": _where,
    "log": log,
    "sqrt": sqrt,
    "abs": abs,
    "exp": exp,
    "floor": floor,
    "round": _round,
    "min": _extreme(operator.le),
    "max": _extreme(operator.ge),
    "is_missing": lambda x: flag(x.is_null),
    "contains": _of_pair(lambda x, part: Term("position", x, part) > 0),
    "startswith": _of_pair(lambda x, part: Term("position", x, part).equals(1)),
    "endswith": _of_pair(_ends_with),
    "lower": _lower,
    "length": lambda x: Term("as number", Term("length", x)),
    "concat": lambda a, b: text("concat", a, b),
}
