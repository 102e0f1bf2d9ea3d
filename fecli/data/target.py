"""The target, and how it is read: decided once, before any fold."""

from collections.abc import Sequence
from typing import Literal

import msgspec
import numpy as np

from fecli.arrays import Floats
from fecli.data.batch import Batch
from fecli.data.categories import Categories, distinct_codes
from fecli.data.number_text import number_name
from fecli.errors import DataError, UsageError, quote, suggestion

Task = Literal["classification", "regression"]
_MOST_CLASSES = 20  # more distinct whole numbers than this make a numeric target
MOST_LEARNED_CLASSES = 500
_PAIRS = {"1": "0", "true": "false", "yes": "no", "t": "f", "y": "n"}
_YES, _NO = {"+1", *_PAIRS}, {"-1", *_PAIRS.values()}


class Target(msgspec.Struct, frozen=True, omit_defaults=True):
    name: str
    task: Task
    classes: list[str] = []  # sorted; but of two, the negative and then the positive
    positive: list[str] = []  # the labels given as positive
    negative: list[str] = []
    positive_by: Literal["given", "convention", "rarity"] | None = None

    @classmethod
    def settle(
        cls,
        batch: Batch,
        name: str,
        task: Task | None = None,
        positive: Sequence[str] = (),
        negative: Sequence[str] = (),
    ) -> "Target":
        if batch.kind(name) == "mixed" or (task == "regression" and batch.kind(name) == "text"):
            raise DataError(batch.why_not_numbers(name))
        if positive or negative:
            if task == "regression":
                raise UsageError("--positive and --negative name classes; leave out --task.")
            return cls._merged(batch, name, positive, negative)
        if (task or _infer_task(batch, name)) == "regression":
            return cls(name, "regression")
        labels = batch.categories(name)
        words = [label.strip("'\"").casefold() for label in labels.names]
        if len(words) == 1 and words[0] in _YES | _NO:
            other = (_PAIRS | {no: yes for yes, no in _PAIRS.items()}).get(words[0])
            pair = [labels.names[0], other or ("0" if words[0] in _YES else "1")]
            classes = pair[::-1] if words[0] in _YES else pair
            return cls(name, "classification", classes, positive_by="convention")
        if len(words) != 2:
            return cls(name, "classification", labels.names)
        if set(words) & _YES and set(words) & _NO:
            classes = labels.names[::-1] if words[0] in _YES else labels.names
            return cls(name, "classification", classes, positive_by="convention")
        classes = labels.names[::-1] if labels.counts[0] < labels.counts[1] else labels.names
        return cls(name, "classification", classes, positive_by="rarity")

    @classmethod
    def _merged(
        cls, batch: Batch, name: str, positive: Sequence[str], negative: Sequence[str]
    ) -> "Target":
        labels = batch.categories(name).names
        yes = [_find_label(label, labels, "--positive") for label in positive]
        no = [_find_label(label, labels, "--negative") for label in negative]
        if both := [label for label in yes if label in no]:
            raise UsageError(f"{quote(both[0])} is in --positive and --negative. Keep one.")
        given = yes or no
        rest = [label for label in labels if label not in given]
        other = rest[0] if len(rest) == 1 else "not " + "|".join(given)
        classes = ["|".join(no) or other, "|".join(yes) or other]
        return cls(name, "classification", classes, yes, no, "given")

    @property
    def is_binary(self) -> bool:
        return len(self.classes) == 2

    def refuse_many_classes(self, user: str) -> None:
        """For a method (the `user`) whose time and memory grow with rows times classes."""
        if len(self.classes) > MOST_LEARNED_CLASSES:
            raise DataError(
                f"the target {quote(self.name)} has {len(self.classes):,} classes, and {user} "
                f"takes up to {MOST_LEARNED_CLASSES}. Check --target, merge classes with "
                "--positive, or add --task regression if they are numbers."
            )

    def values(self, batch: Batch) -> Floats:
        """Each row's number, or its position in `classes`. NaN where it has none."""
        if self.task == "regression":
            return batch.numbers(self.name)
        # A step may recode the target; the classes were settled on the labels as they were read.
        return self.class_codes(batch.original().categories(self.name))

    def class_codes(self, labels: Categories) -> Floats:
        """Each label's position in `classes`, or NaN."""
        known = {label: float(index) for index, label in enumerate(self.classes)}
        known |= dict.fromkeys(self.negative, 0.0) | dict.fromkeys(self.positive, 1.0)
        one_sided = bool(self.positive) != bool(self.negative)
        otherwise = float(not self.positive) if one_sided else np.nan
        codes = np.array([*(known.get(label, otherwise) for label in labels.names), np.nan])
        return codes.take(labels.codes)


def _infer_task(batch: Batch, name: str) -> Task:
    if batch.kind(name) == "text":
        return "classification"
    values = batch.numbers(name)
    if len(distinct_codes(values[:1000])[0]) > _MOST_CLASSES:
        return "regression"
    labels = batch.categories(name)
    whole = all(float(label).is_integer() for label in labels.names)
    repeats = len(labels.names) < labels.counts.sum() or len(labels.names) <= 2
    is_few = len(labels.names) <= _MOST_CLASSES
    return "classification" if whole and repeats and is_few else "regression"


def match_label(typed: str, labels: Sequence[str]) -> str | None:
    """The label that this is a spelling of."""
    spellings = [typed.strip(), f"'{typed.strip()}'"]
    if typed.strip().lstrip("-+").replace(".", "", 1).isdecimal():
        spellings.append(number_name(float(typed)))
    alike = [label for label in labels if label.casefold() == typed.strip().casefold()]
    for spelling in spellings + (alike if len(alike) == 1 else []):
        if spelling in labels:
            return spelling
    return None


def match_yes_or_no(typed: str, labels: Sequence[str]) -> str | None:
    """The one label that says the same, as `1` does for `True`."""
    word = match_label(typed, [*_YES, *_NO])
    side = _YES if word in _YES else _NO if word in _NO else set()
    alike = [label for label in labels if label.casefold() in side]
    return alike[0] if len(alike) == 1 else None


def _find_label(typed: str, labels: Sequence[str], flag: str) -> str:
    if (label := match_label(typed, labels)) is not None:
        return label
    if len(labels) <= 1:
        return typed.strip()  # a quiet day's rows are all of the other class
    raise UsageError(f"{flag}: the target has no label {quote(typed)}. {suggestion(typed, labels)}")
