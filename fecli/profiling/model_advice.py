"""The split, the target's scale and the model of a starter pipeline."""

from collections.abc import Collection, Iterator

import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Clock, Context
from fecli.data.timestamps import is_timestamp
from fecli.errors import DataError
from fecli.numerics.moments import present, shape_of
from fecli.profiling.commented_yaml import Entry
from fecli.profiling.findings import DATES
from fecli.profiling.profile import Profile

_FEW_ROWS, _MANY_ROWS = 500, 2000  # between these, either kind of model may win
_ROWS_PER_COLUMN = 25  # with fewer, a linear model usually wins
_MOST_CLASSES = 12  # boosting grows trees for each
_FEWEST_TO_WEIGH = 20  # of several classes, a smaller one is too little to steer a model
_FEWEST_TIMES = 20
_PARTS = 5  # the test rows are one of these, and so is a fold


class ModelAdvice:
    def __init__(
        self, batch: Batch, context: Context, profile: Profile, excluded: Collection[str]
    ) -> None:
        self._context, self._profile = context, profile
        self._target = target = context.need_target("suggest")
        self._labels = target.values(batch)
        unused = {*excluded, *context.roles()}
        columns = [each for each in profile.columns if each.name not in unused]
        dated = (c.name for c in columns if DATES in c.findings or is_timestamp(batch, c.name))
        may_guess = not (context.time or context.group)
        self._time = next((n for n in dated if may_guess and self._is_series(batch, n)), None)
        self._is_timed = bool(self._time or context.time)
        rows = len(present(self._labels))
        fewest = np.clip(_ROWS_PER_COLUMN * len(columns), _FEW_ROWS, _MANY_ROWS)
        self._has_boosting = rows >= fewest and len(target.classes) <= _MOST_CLASSES
        self._is_large = rows >= _MANY_ROWS
        may_trend = self._is_timed and not target.classes  # which trees cannot follow
        self.has_linear = not (self._has_boosting and self._is_large) or may_trend

    def split(self) -> Iterator[Entry]:
        if self._time:
            why = "The rows follow this column, so they are treated as a time series. If not, "
            yield Entry("time", self._time, why + "take this off, and split by holdout.")
        if self._is_timed:
            yield Entry(
                "split", {"method": "time"}, "The latest rows are the test, as in real use."
            )
            return
        why = "A fifth of the rows is kept aside for the final score."
        if repeated := self._profile.repeated_rows:
            why += f" Rows that repeat another ({repeated:,} here) may inflate it."
        yield Entry("split", {"method": "holdout", "test_size": 0.2}, why)

    def steps(self) -> Iterator[Entry]:
        values = np.sort(present(self._labels))
        if self._target.classes or not len(values) or values[0] <= 0:
            return
        skew, logged = (shape_of(each).skew or 0 for each in (values, np.log(values)))
        if skew > max(1, 2 * abs(logged)):
            why = "The target has a long tail, as prices do, so the model learns its logarithm. "
            why += "Predictions and scores are still in its own units."
            yield Entry("transform", {"method": "log", "columns": [self._target.name]}, why)

    def evaluate(self) -> Entry:
        linear = "logistic" if self._target.classes else "ridge"
        model: str | list[str] = "boosting"
        why = "With this many rows, boosted trees are likely to win. They take missing values, "
        why += "categories and any scale as they are."
        if not self._has_boosting:
            model, why = linear, "A linear model is quick and can be read. "
            why += f"To compare, try model: [{linear}, boosting]."
        elif self.has_linear:
            model, why = [linear, "boosting"], "Either model may win here, so the folds choose."
        settings: dict[str, object] = {"model": model}
        if self._is_large and isinstance(model, str):
            why += " To see how the score varies, put folds: 5 in place of cross_validate."
            settings["cross_validate"] = False
        else:
            settings["folds"] = _PARTS
        if self._has_rare_class():
            why += (
                " A class is rare, so the classes are weighted equally; otherwise it might never "
                "be predicted."
            )
            settings["balance"] = True
        return Entry("evaluate", settings, why)

    def _has_rare_class(self) -> bool:
        if (classes := len(self._target.classes)) < 2:
            return False
        counts = np.bincount(present(self._labels).astype(np.intp), minlength=classes)
        is_enough = classes == 2 or counts.min() >= _FEWEST_TO_WEIGH
        return bool(is_enough and counts.min() < 0.1 * counts.max())

    def _is_series(self, batch: Batch, name: str) -> bool:
        """Whether the rows go by it, unlike a date of birth, and a split by it can be scored."""
        try:
            times = Clock.find(batch, [name]).seconds(batch)
        except DataError:
            return False
        if np.isnan(times).any() or len(np.unique(times)) < _FEWEST_TIMES or not _is_ordered(times):
            return False
        parts = np.array_split(self._labels[np.argsort(times, kind="stable")], 2 * _PARTS)
        return all(len(np.unique(present(part))) > 1 for part in (parts[0], parts[-1]))


def _is_ordered(times: Floats) -> bool:
    """Either way round: step by step, as in several series, or on the whole, as in a log."""
    steps = np.sign(np.diff(times))
    trend = np.corrcoef(times, np.arange(len(times)))[0, 1]
    return bool(max(abs(steps[steps != 0].mean()), abs(trend)) > 0.8)
