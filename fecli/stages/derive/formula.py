"""Columns computed by formulas."""

from collections.abc import Callable
from functools import cached_property
from typing import Annotated

import msgspec
import numpy as np

from fecli.data import MISSING, Batch, Categories, Change, Context, NameSet
from fecli.errors import DataError, UsageError, quote
from fecli.options import option
from fecli.stages.derive.operations import FormulaError, Operation, Value
from fecli.stages.derive.parser import ColumnName, Instruction, parse, unquoted
from fecli.stages.method import Fit, Learned, Method, Output, traced


class Assignment(msgspec.Struct, frozen=True, dict=True):
    """A recipe holds the formula's text, so that it passes the same parser as a flag does."""

    output: str
    formula: str
    columns: dict[str, str]  # from the formula's spelling to the table's

    def __post_init__(self) -> None:
        if _references(self.steps) != list(self.columns):
            raise FormulaError("a formula does not match its columns")

    @cached_property
    def steps(self) -> list[Instruction]:
        return parse(self.formula)

    @classmethod
    def among(cls, names: NameSet, output: str, formula: str, flag: str) -> "Assignment":
        used = {each: names.find(each, flag) for each in _references(parse(formula))}
        return cls(output, formula, used)

    def evaluate(self, batch: Batch, flag: str) -> Value:
        try:
            return _evaluate(self.steps, len(batch), lambda n: _read(batch, self.columns[n]))
        except FormulaError as error:
            raise DataError(f"{flag}: {error}") from None

    def apply(self, batch: Batch) -> Change:
        result = self.evaluate(batch, f"--set {quote(self.output)}")
        if isinstance(result, Categories):
            if (trimmed := list(map(str.strip, result.names))) != result.names:
                result = Categories.of(result.codes, trimmed)
            if "" in result.names:  # an empty text is missing, as it is in a file
                result = result.put(result.codes == result.names.index(""), MISSING, [])
            return Change(added={self.output: result.compact()})
        undefined = np.isnan(result)
        for name in self.columns.values():
            undefined &= ~batch.missing(name)
        counts = {"undefined": int(np.count_nonzero(undefined))}
        return Change(added={self.output: result}, counts={self.output: counts})


def _references(steps: list[Instruction]) -> list[str]:
    return list(dict.fromkeys(step.column for step in steps if isinstance(step, ColumnName)))


def _read(batch: Batch, name: str) -> Value:
    return batch.categories(name) if batch.kind(name) == "text" else batch.numbers(name)


def _evaluate(steps: list[Instruction], rows: int, read: Callable[[str], Value]) -> Value:
    stack: list[Value] = []
    for step in steps:
        if isinstance(step, Operation):
            stack[-step.arity :] = [step(*stack[-step.arity :])]
        elif isinstance(step, ColumnName):
            stack.append(read(step.column))
        elif isinstance(step, str):
            stack.append(Categories(np.zeros(rows, np.int32), [step]))
        else:
            stack.append(np.broadcast_to(step, rows))
    return stack[0]


class Assignments(Learned, frozen=True, tag="formulas"):
    assignments: list[Assignment]

    def reads(self) -> list[str]:
        made = {each.output for each in self.assignments}
        names = (name for each in self.assignments for name in each.columns.values())
        return [name for name in dict.fromkeys(names) if name not in made]

    def verbatim(self) -> list[str]:
        sources, found = self.writes(), list[str]()
        for each in self.assignments:
            if any(isinstance(step, Operation) and step.reads_characters for step in each.steps):
                found += sources[each.output].sources
        return found

    def writes(self) -> dict[str, Output]:
        return traced({a.output: Output(list(a.columns.values()))} for a in self.assignments)

    def apply(self, batch: Batch) -> Change:
        changes = []
        for assignment in self.assignments:
            changes.append(assignment.apply(batch))
            batch = batch.patch(changes[-1])
        return Change.merge(changes)


class Formula(Method, frozen=True, tag="formula"):
    """A new column for each --set 'NAME = FORMULA'. Later formulas may use earlier ones.

    A formula holds columns (odd names in `backticks`), numbers, 'text', + - * / // % **,
    comparisons, x in (a, b), x not in (a, b), and, or, not, and functions. A dotted name such as
    id.resp_p needs no backticks. A formula is parsed, never run as code, and may be 5,000
    characters long and nested 50 deep.

    For numbers there are log, exp, sqrt, abs, floor, round(x) or round(x, digits), min and max;
    round takes a half to the even side. For text there are lower, length, concat(a, b, ...),
    contains(text, part), startswith, endswith, matches(text, 'regex') and
    in_network(ip, '10.0.0.0/8'). matches finds an RE2 pattern anywhere in the text. For both there
    are is_missing(x) and where(test, yes, no).

    True is 1 and false is 0. A missing input gives a missing result, and so does an undefined
    operation such as x / 0, which is counted. A formula cannot read the target.
    """

    stage = "derive"
    weighting = "needless"
    example = "flows.csv -t attack --set 'rate = bytes_in / (duration + 1)'"

    set: Annotated[dict[str, str], option("A column to add.", metavar="NAME=FORMULA", split=False)]

    def __post_init__(self) -> None:
        if not self.set:
            raise UsageError("--set needs a formula, such as 'rate = bytes / secs'.")
        for name, formula in self.set.items():
            if not name.strip("`") or name.endswith(("<", ">", "!")) or formula.startswith("="):
                raise UsageError(f"--set {quote(f'{name}={formula}')}: begin it with NAME =.")
            try:
                parse(formula)
            except FormulaError as error:
                raise UsageError(f"--set {quote(name)}: {error}") from None

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        known, assignments, warnings = batch.names, [], []
        for typed, formula in self.set.items():
            names, flag = NameSet(known), f"--set {quote(typed)}"
            wanted = unquoted(typed) if typed[0] == typed[-1] == "`" else typed
            if (output := names.claim(wanted)) != wanted:
                warnings.append(f"{quote(wanted)} is taken, so the new column is {quote(output)}.")
            assignments.append(Assignment.among(NameSet(known), output, formula, flag))
            context.refuse_target(flag, list(assignments[-1].columns.values()))
            known.append(output)
        learned = Assignments(assignments)
        batch.load(learned.reads())
        change = learned.apply(batch)
        warnings += [
            f"column {quote(name)}: the formula is undefined in {counts['undefined']:,} of the "
            "rows, as in x / 0 or log(0), and they are left empty."
            for name, counts in change.counts.items()
            if counts["undefined"]
        ]
        return Fit(learned, warnings=warnings, change=change)
