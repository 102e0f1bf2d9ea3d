"""Reads columns of predictions and scores in the terms of the target."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest

import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Categories, Context, NameSet, Target
from fecli.data.target import match_label, match_yes_or_no
from fecli.errors import DataError, UsageError, listing, quote
from fecli.metrics.predictions import ModelOutput

_ROUNDING = 0.011  # of a sum of probabilities with two decimals


@dataclass
class PredictedColumns:
    batch: Batch  # the rows that have a target
    context: Context
    predictions: list[str]
    scores: list[str]
    prefixes: list[str]
    is_task_given: bool
    is_percent: Callable[[str], bool]  # whether a column is written with percent signs
    warnings: list[str] = field(default_factory=list)

    def models(self) -> dict[str, ModelOutput]:
        """By name. The nth column of predictions and the nth of scores are one model's."""
        for name in [*self.predictions, *self.scores]:
            self._refuse_missing(name)
        scores = [(name, self._positive_scores(name)) for name in self.scores]
        scores += [(prefix, self._class_scores(prefix)) for prefix in self.prefixes]
        names, models = NameSet([]), {}
        for column, scored in zip_longest(self.predictions, scores):
            name, own = scored or (column, None)
            models[names.claim(name)] = ModelOutput(
                None if column is None else self._values(column), own
            )
        return models

    @cached_property
    def target(self) -> Target:
        """The target, with any class that only a model knows of."""
        target = self._settled
        if target.task == "regression" or target.positive_by == "given":
            return target
        named = {label for prefix in self.prefixes for label in self._score_columns(prefix)}
        for name in self.predictions:
            named |= set() if self._as_yes_or_no(name) else set(self.batch.categories(name).names)
        if not (extra := sorted(named - set(target.classes))):
            return target
        classes = target.classes + extra
        return Target(
            target.name, target.task, classes, positive_by="rarity" if len(classes) == 2 else None
        )

    @cached_property
    def _settled(self) -> Target:
        """The target's task was inferred from its own values, and the predictions tell more."""
        target = self.context.need_target("evaluate")
        if self.scores or self.prefixes:
            return self.context.need_target(
                "--score" if self.scores else "--class-scores", "classification"
            )
        if self.is_task_given or target.positive_by in ("given", "convention"):
            return target
        may_be_numeric = self.batch.kind(target.name) == "number"
        if may_be_numeric and any(map(self._has_fractions, self.predictions)):
            return Target(target.name, "regression")
        return target

    @cached_property
    def _labels(self) -> set[str]:
        """What the target's classes are called, before and after any merging."""
        return {*self.batch.categories(self._settled.name).names, *self._settled.classes}

    def _values(self, name: str) -> Floats:
        if self.target.task == "regression":
            return self.batch.numbers(name)
        if yes_or_no := self._as_yes_or_no(name):
            return yes_or_no.values(self.batch)
        labels = self.batch.categories(name)
        unknown = [label for label in labels.names if label not in self._labels]
        codes = self.target.class_codes(labels)
        is_alien = len(unknown) == len(labels.names) > 1
        if unknown and (is_alien or self._has_fractions(name) or np.isnan(codes).any()):
            raise DataError(
                f"column {quote(name)} holds {listing(unknown, 3)}, which are not classes of "
                f"{quote(self.target.name)}. Give scores with --score, clusters with --cluster, "
                "and numeric predictions with --task regression."
            )
        if unknown:
            self.warnings.append(
                f"column {quote(name)} predicts labels that the target lacks: {listing(unknown)}."
            )
        return codes

    def _as_yes_or_no(self, name: str) -> Target | None:
        """A column that says 1 and 0, or the like, of two classes that are spelled otherwise."""
        labels, target = self.batch.categories(name).names, self._settled
        if len(labels) > 2 or self._labels.issuperset(labels):
            return None
        is_clear = target.positive_by == "convention" or (
            target.positive_by == "given" and self._labels.isdisjoint(labels)
        )
        own = Target.settle(self.batch, name, "classification")
        return own if is_clear and own.positive_by == "convention" else None

    def _has_fractions(self, name: str) -> bool:
        return self.batch.kind(name) == "number" and bool((self.batch.numbers(name) % 1).any())

    def _positive_scores(self, name: str) -> Floats:
        target = self.target
        if not target.is_binary or target.positive_by == "rarity":
            other = ", or use --class-scores" if len(target.classes) > 2 else ""
            raise UsageError(
                f"--score: which of {listing(target.classes, 4)} does a high score mean? "
                f"Say so with --positive or --negative{other}."
            )
        return self._read_scores(name)

    def _class_scores(self, prefix: str) -> Floats:
        """A column a class. The scores of labels that were merged are added up."""
        columns = self._score_columns(prefix)
        self.batch.load(columns.values())
        positions = self.target.class_codes(Categories(np.arange(len(columns)), list(columns)))
        lacking = [c for at, c in enumerate(self.target.classes) if at not in positions]
        if lacking and self._labels.isdisjoint(columns):
            raise UsageError(
                f"--class-scores: there is no column {quote(prefix + lacking[0])}. "
                "Each class needs one, named by the prefix and the class."
            )
        if unknown := [name for label, name in columns.items() if label not in self._labels]:
            self.warnings.append(
                f"--class-scores: {listing(unknown)} are read as scores of classes that the "
                "target lacks. If they are not, add them to --exclude."
            )
        if strays := [n for n in self._prefixed(prefix).values() if n not in columns.values()]:
            self.warnings.append(
                f"--class-scores: {listing(strays)} are left out, as the other columns add up to 1."
            )
        scores = np.zeros((len(self.batch), len(self.target.classes)), order="F")
        for name, position in zip(columns.values(), positions, strict=True):
            if not np.isnan(position):
                self._refuse_missing(name)
                scores[:, int(position)] += self._read_scores(name)
        if lacking and self.target.is_binary:
            at = self.target.classes.index(lacking[0])
            scores[:, at] = 1 - scores[:, 1 - at]
        if lacking:
            self.warnings.append(
                f"--class-scores: there is no column for {listing(lacking)}, so the score is "
                f"taken as {'1 minus the other' if self.target.is_binary else 0}."
            )
        return scores

    def _read_scores(self, name: str) -> Floats:
        scores = self.batch.numbers(name)
        return scores / 100 if self.is_percent(name) else scores

    def _score_columns(self, prefix: str) -> dict[str, str]:
        """By label. If the classes' probabilities add up to 1, no other column is a class's."""
        columns = self._prefixed(prefix)
        known = {label: name for label, name in columns.items() if label in self._labels}
        if not known or known == columns:
            return columns
        totals = np.sum([*map(self._read_scores, known.values())], axis=0)
        return known if np.abs(totals - 1).max() < _ROUNDING else columns

    def _prefixed(self, prefix: str) -> dict[str, str]:
        """By label. The prefix may be given without its underscore."""
        taken = {*self.context.roles(), *self.predictions, *self.scores}
        names = [name for name in self.batch.names if name not in taken]
        readings = [
            self._matched({n[len(start) :]: n for n in names if n.startswith(start) and n != start})
            for start in (prefix, prefix + "_")
        ]
        return max(readings, key=lambda columns: len(columns.keys() & self._labels))

    def _matched(self, columns: dict[str, str]) -> dict[str, str]:
        """Under the target's own spellings, each of which goes to the column nearest it."""
        for match in (match_label, match_yes_or_no):
            for typed in [each for each in columns if each not in self._labels]:
                label = match(typed, sorted(self._labels))
                if label is not None and label not in columns:
                    columns[label] = columns.pop(typed)
        return columns

    def _refuse_missing(self, name: str) -> None:
        """Leaving out the rows that a model could not score would inflate its score."""
        if (missing := self.batch.missing(name)).any():
            raise DataError(
                f"{self.batch.place(int(missing.argmax()), name)}: the cell is missing. "
                "Fill it, or drop such rows with fecli impute -m drop-rows."
            )
