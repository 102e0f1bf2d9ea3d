"""Columns from the named groups of a regular expression."""

from typing import Annotated

import numpy as np
import pyarrow.compute as pc

from fecli.arrays import Mask
from fecli.data import Batch, Change, Context, Values, arrow
from fecli.data.arrow import Texts
from fecli.data.patterns import PatternError, check_pattern, named_groups
from fecli.errors import UsageError
from fecli.io.infer.numbers import Parsed, parse_numbers
from fecli.options import option
from fecli.stages.columnwise import Columnwise
from fecli.stages.derive.strings import Parser, StringMethod, as_categories, fit_parsers
from fecli.stages.method import Fit

_MARKERS = ["", "-"]  # logs write - for a number that they lack


class Extractor(Parser, frozen=True):
    pattern: str
    numeric: list[str]  # the groups that held only numbers in training

    failure = "unmatched"

    def __post_init__(self) -> None:
        if _group_names(self.pattern) != list(self.outputs):
            raise PatternError("a pattern does not match its columns")

    def parse(self, texts: list[str]) -> tuple[dict[str, Values], Mask]:
        return self.convert(_groups(texts, self.pattern))

    def convert(self, groups: dict[str, Texts]) -> tuple[dict[str, Values], Mask]:
        parts: dict[str, Values] = {}
        for name, found in groups.items():
            if name not in self.numeric:
                parts[name] = as_categories(found)
            else:
                numbers = _numbers(found).values
                parts[name] = np.full(len(found), np.nan) if numbers is None else numbers
        return parts, arrow.to_numpy(found.is_valid(), bool)


def _group_names(pattern: str) -> list[str]:
    check_pattern(pattern)
    return list(_groups([""], pattern))


def _groups(texts: list[str], pattern: str) -> dict[str, Texts]:
    found = named_groups(arrow.texts(texts), pattern)
    return {name: pc.utf8_trim_whitespace(each) for name, each in found.items()}


def _numbers(texts: Texts) -> Parsed:
    return parse_numbers(arrow.blank(texts, arrow.lengths(texts) == 0), arrow.texts(_MARKERS))


def _holds_numbers(texts: Texts) -> bool:
    """007 is a code, as it is in a file, but 07 is a month or an hour."""
    parsed = _numbers(texts)
    is_code = parsed.has_code and arrow.lengths(texts).max() > 2
    return parsed.numbers > 0 and not (parsed.words or is_code or len(parsed.symbols) > 1)


class Extractors(Columnwise[Extractor], frozen=True, tag="extractors"):
    reads_verbatim = True


class Extract(StringMethod, frozen=True, kw_only=True, tag="extract"):
    r"""A column for each named group, (?P<name>...), in the first match of --pattern.

    A column has its group's name, or from several columns NAME_GROUP. A group that holds only
    numbers in the training rows gives numbers, unless they are codes such as 007. A cell with no
    match gives missing values, and is counted.

    The syntax is RE2's, so the time is linear whatever the pattern, and there is no lookaround or
    back reference. \w and \d are ASCII; \pL is a letter of any script. (?i) ignores case.
    """

    weighting = "needless"
    string_kinds = ("free text", "url", "address")
    takes_categories = True
    example = r"flows.csv -t attack -c source --pattern '\.(?P<machine>\d+)$'"

    pattern: Annotated[str, option("The regular expression.", metavar="REGEX")]

    def __post_init__(self) -> None:
        try:
            if not _group_names(self.pattern):
                raise PatternError(r"it has no named group. Write one as (?P<title>\w+).")
        except PatternError as error:
            raise UsageError(f"--pattern: {error}") from None

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        context.refuse_target("--columns", columns)
        claim, rules, changes = batch.name_set().claim, {}, []
        for name in columns:
            groups = _groups(batch.categories(name).names, self.pattern)
            outputs = {each: claim(f"{name}_{each}" if columns[1:] else each) for each in groups}
            numeric = [each for each, found in groups.items() if _holds_numbers(found)]
            rule = rules[name] = Extractor(outputs, self.pattern, numeric)
            changes.append(rule.change(name, batch.categories(name), *rule.convert(groups)))
        return fit_parsers(Extractors(rules), Change.merge(changes), "do not match the pattern")
