"""From a profile to a starter pipeline, with the reason for each choice."""

from collections.abc import Iterator

from msgspec.structs import replace

from fecli.data import Batch, Clock, Context, choose_columns
from fecli.data.selectors import FEATURES
from fecli.errors import DataError, quote
from fecli.profiling import findings
from fecli.profiling.columns import ColumnProfile
from fecli.profiling.commented_yaml import Entry
from fecli.profiling.model_advice import ModelAdvice
from fecli.profiling.profile import Profile
from fecli.profiling.string_advice import StringAdvice

_MOST_WORDS = 5  # among numbers, so few words are taken to mean missing
_REASONS = {
    findings.IDENTIFIER: "An identifier says nothing about a new row.",
    findings.EMPTY: "No row has a value.",
    findings.LEAK: "A likely leak: it alone nearly determines the target. Take it off this list "
    "if it is really known at the time of prediction.",
    findings.MIXED: "It mixes numbers and text. List the text under na if "
    "it means missing, or else the "
    "column under text.",
}


def markers(batch: Batch, context: Context, profile: Profile) -> Iterator[Entry]:
    """The values that probably mean missing, as items for `na`."""
    labels = context.target.name if context.target and context.target.classes else None
    for column in profile.columns:
        if findings.SENTINEL in column.findings and column.name != labels:
            for text, count in column.figures["sentinels"].items():
                why = f"A likely sentinel: it is in {count:,} of the rows, apart from all others."
                yield Entry(None, f"{column.name}={text}", why)
        elif findings.MIXED in column.findings:
            categories = batch.categories(column.name).names
            words = [text for text in categories if not any(c.isdigit() or c == "=" for c in text)]
            for word in words if len(words) <= _MOST_WORDS else []:
                yield Entry(
                    None,
                    f"{column.name}={word}",
                    "Text in a numeric column, taken to mean missing.",
                )


def odd_zeros(context: Context, profile: Profile) -> Iterator[Entry]:
    """Comments alone: a true zero looks the same, and only the user can tell."""
    for column in profile.columns:
        if findings.ZEROS in column.findings and column.name not in context.roles():
            why = (
                f"Impossible zeros? {quote(column.name)} is 0 in {column.figures['odd_zeros']:,} "
                "of the rows, far from the rest. If that means missing, list COLUMN=0 under na."
            )
            yield Entry(None, None, why)


def guessed_positive(context: Context) -> Iterator[Entry]:
    """A comment, since thresholds and alerts are about this class, and it may be the benign one."""
    if (target := context.target) and target.positive_by == "rarity":
        why = (
            f"The positive class, which raises alerts, is {quote(target.classes[-1])}, as it is "
            "the rarer one. To choose it yourself, add positive: LABEL."
        )
        yield Entry(None, None, why)


class Advice:
    """Only the steps that the model needs: boosting takes most columns as they are."""

    def __init__(self, batch: Batch, context: Context, profile: Profile) -> None:
        self._batch, self._context, self._profile = batch, context, profile
        roles = context.roles()
        candidates = [column for column in profile.columns if column.name not in roles]
        reasons = {column.name: _why_exclude(batch, column) for column in candidates}
        if all(reasons.values()):  # with nothing else to learn from, the likely leaks stay
            reasons |= {name: None for name in reasons if reasons[name] == _REASONS[findings.LEAK]}
        self.exclusions = [Entry(None, name, why) for name, why in reasons.items() if why]
        mixed = [name for name in batch.of_kind("mixed") if name not in roles]
        others = replace(context, exclude=[*context.exclude, *mixed])
        usable = set(choose_columns(batch, others, kinds=FEATURES).columns)
        kept = [column for column in candidates if not reasons[column.name]]
        self._dates = [column.name for column in kept if findings.DATES in column.findings]
        self._strings = StringAdvice(batch, context, kept)
        usable.difference_update(self._dates, self._strings.dropped)
        self._features = [column for column in kept if column.name in usable]

    @property
    def has_features(self) -> bool:
        return bool(self._features or self._dates or self._strings.columns)

    def task(self) -> list[Entry]:
        """It is written down, so that other rows cannot turn it into another."""
        if (target := self._context.target) is None:
            return []
        why = (
            f"The target has {len(target.classes)} classes."
            if target.classes
            else "The target is numeric."
        )
        if len(target.classes) > 2 and self._batch.kind(target.name) == "number":
            why += " If they are quantities, write regression here, and ridge for logistic."
        elif len(target.classes) > 2:
            why += " To make two of them, list some labels under positive or negative."
        return [Entry("task", target.task, why)]

    def sections(self) -> list[Entry]:
        why = "Each step learns from training rows alone."
        if (target := self._context.target) is None or len(target.classes) == 1:
            why += " One class leaves nothing to predict, so there is no model." * bool(target)
            return [Entry("steps", [*self._deriving(), *self._preparing()], why)]
        excluded = [entry.value for entry in self.exclusions]
        model = ModelAdvice(self._batch, self._context, self._profile, excluded)
        steps = [
            *self._deriving(),
            *(self._preparing() if model.has_linear else ()),
            *model.steps(),
        ]
        return [*model.split(), *([Entry("steps", steps, why)] if steps else []), model.evaluate()]

    def _deriving(self) -> Iterator[Entry]:
        if self._dates:
            why = "A model cannot use a date, but it can use the year, month, weekday and so on."
            yield Entry("derive", {"method": "date", "columns": self._dates}, why)
            why = "The dates themselves are no longer needed."
            yield Entry("select", {"method": "drop", "columns": self._dates}, why)
        yield from self._strings.steps()

    def _preparing(self) -> Iterator[Entry]:
        """For a linear model, or for one that is not known."""
        numbers = [column for column in self._features if column.kind == "number"]
        if incomplete := [column.name for column in numbers if column.missing]:
            why = (
                "Missing numbers get the median, and a 0/1 flag, as being missing may itself "
                "mean something."
            )
            yield Entry(
                "impute", {"method": "median", "indicator": True, "columns": incomplete}, why
            )
        if numbers or self._dates or self._strings.columns:
            yield from self._numbers()
        yield from self._texts([column for column in self._features if column.kind == "text"])

    def _numbers(self) -> Iterator[Entry]:
        why = "New rows may have missing values, though these rows have none."
        yield Entry("impute", {"method": "median", "columns": ["@number"]}, why)
        if skewed := [each.name for each in self._features if findings.SKEWED in each.findings]:
            why = "These have long tails, in which a few rows would steer a linear model."
            yield Entry("transform", {"method": "yeojohnson", "columns": skewed}, why)
        why = "On one scale, the model's penalty treats all numeric columns alike."
        yield Entry("scale", {"method": "zscore"}, why)

    def _texts(self, texts: list[ColumnProfile]) -> Iterator[Entry]:
        """A mostly missing categorical column is not filled: one-hot gives those rows all zeros."""
        dense = [column for column in texts if findings.SPARSE not in column.findings]
        if incomplete := [column.name for column in dense if column.missing]:
            why = (
                "Missing categories get the commonest one if they are few, and otherwise a "
                "category of their own."
            )
            yield Entry("impute", {"method": "auto", "columns": incomplete}, why)
        target = self._context.target
        many = [column.name for column in dense if findings.MANY_CATEGORIES in column.findings]
        # With more classes, mean encoding would make a column for each.
        by_mean = many if target and len(target.classes) in (0, 2) else []
        if by_mean:
            why = "These have too many categories for a column each, so each becomes its mean "
            why += "target. A row's own label never affects its code."
            yield Entry("encode", {"method": "mean", "columns": by_mean}, why)
        if len(texts) > len(by_mean) or self._strings.adds_categories:
            why = "Categories have no order, so each gets a 0/1 column. Past 50, the rarest share "
            yield Entry(
                "encode", {"method": "onehot"}, why + "one. A missing value gives all zeros."
            )


def _why_exclude(batch: Batch, column: ColumnProfile) -> str | None:
    if findings.CONSTANT in column.findings and not column.missing:
        return "It is constant."
    if findings.DATES in column.findings:
        try:
            Clock.find(batch, [column.name])
        except DataError:
            return (
                f"To use these dates, give date_format and take {quote(column.name)} off this list."
            )
    return next((why for finding, why in _REASONS.items() if finding in column.findings), None)
