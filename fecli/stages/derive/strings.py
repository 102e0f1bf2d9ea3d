"""What the methods that take raw strings apart share."""

from collections.abc import Iterable
from typing import ClassVar

import numpy as np

from fecli.arrays import Ints, Mask
from fecli.data import MISSING, Batch, Categories, Change, Context, Selection, Values, arrow
from fecli.data.arrow import Texts
from fecli.data.selectors import TEXT
from fecli.data.string_kinds import StringKind, string_kind
from fecli.errors import quote
from fecli.stages.columnwise import Rule
from fecli.stages.method import ColumnMethod, Fit, Learned


class StringMethod(ColumnMethod, frozen=True):
    """By default it takes the columns that hold its `string_kinds`, even if all distinct."""

    stage = "derive"
    kinds = TEXT
    string_kinds: ClassVar[tuple[StringKind, ...]]
    takes_categories: ClassVar[bool] = False  # and any other text that is no identifier

    def choose(self, batch: Batch, context: Context) -> Selection:
        chosen = super().choose(batch, context)
        asked = batch.name_set().expand(self.columns, "--columns", batch.of_kind)
        skipped = dict(chosen.skipped)
        for name in [n for n, why in skipped.items() if why == "identifier"]:
            if string_kind(batch, name) in self.string_kinds:
                del skipped[name]
        for name in [] if self.takes_categories else chosen.columns:
            if not asked.get(name) and string_kind(batch, name) not in self.string_kinds:
                skipped[name] = "other text"
        taken = {*chosen.columns, *chosen.skipped}.difference(skipped)
        return Selection([n for n in batch.names if n in taken], skipped, chosen.warnings)


class Parser(Rule, frozen=True):
    """Takes each distinct text apart once. A text that it cannot read gives missing values."""

    outputs: dict[str, str]  # by part
    failure: ClassVar[str] = "invalid"  # the name under which such cells are counted

    def parse(self, texts: list[str]) -> tuple[dict[str, Values], Mask]:
        """The parts of each text, and whether it could be read."""
        raise NotImplementedError

    def writes(self, name: str) -> Iterable[str]:
        return self.outputs.values()

    def apply(self, batch: Batch, name: str) -> Change:
        texts = batch.categories(name)
        return self.change(name, texts, *self.parse(texts.names))

    def change(
        self, name: str, texts: Categories, parts: dict[str, Values], is_read: Mask
    ) -> Change:
        codes = np.where(np.append(is_read, False).take(texts.codes), texts.codes, MISSING)
        made = {output: for_rows(parts[part], codes) for part, output in self.outputs.items()}
        counts = {self.failure: int(texts.counts[~is_read].sum())}
        return Change(made_from={name: made}, counts={name: counts})


def for_rows(by_text: Values, codes: Ints) -> Values:
    """From a value for each distinct text to one for each row."""
    if isinstance(by_text, Categories):
        return Categories(np.append(by_text.codes, MISSING).take(codes), by_text.names).compact()
    return np.append(by_text, np.nan).take(codes)


def fit_parsers(learned: Learned, change: Change, problem: str) -> Fit:
    """With a warning for each column in which some cells have the `problem`."""
    warnings = [
        f"column {quote(name)}: {count:,} of the cells {problem}, and give missing values."
        for name, counts in change.counts.items()
        for count in counts.values()
        if count
    ]
    return Fit(learned, warnings=warnings, change=change)


def as_categories(texts: Texts) -> Categories:
    """An empty text is a missing value, as it is in a file."""
    encoded = arrow.blank(texts, arrow.lengths(texts) == 0).dictionary_encode()
    codes = arrow.to_numpy(encoded.indices, np.int32, MISSING)
    return Categories.of(codes, encoded.dictionary.to_pylist())
