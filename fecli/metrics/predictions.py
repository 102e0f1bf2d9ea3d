"""Predictions beside the truth, and the few tallies from which all metrics follow."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Floats, Ints, Mask
from fecli.data import Batch, Categories, Context, Target
from fecli.metrics.confusion import Confusion
from fecli.metrics.decision import decide, default_threshold
from fecli.metrics.metric import Undefined
from fecli.metrics.roc import Ranking
from fecli.metrics.threshold_rules import ThresholdRule
from fecli.options import Options, option

_HUGE = 2.0**512
_ROUNDING = 1e-3  # how far arithmetic may have carried a probability past 0 or 1


class MetricOptions(Options, frozen=True):
    """Metrics"""

    threshold: Annotated[
        float | str | None,
        option(
            "A score of at least this is positive. By default 0.5 for probabilities, and 0 for "
            "signed scores. With --model also a rule: f1, fpr=0.01, recall=0.9, precision=0.9 or "
            "cost=1:20.",
            metavar="X",
        ),
    ] = None
    beta: Annotated[
        float | None, option("Adds fbeta; for clusters, the weight of completeness.", gt=0)
    ] = None
    at_fpr: Annotated[
        float | None, option("Adds the best recall within this false-positive rate.", ge=0, le=1)
    ] = None
    intervals: Annotated[
        int | None,
        option(
            "Confidence intervals for all metrics, from N bootstrap resamples.", metavar="N", ge=2
        ),
    ] = None
    by: Annotated[
        str | None, option("Adds the metrics for each value of this column.", metavar="COLUMN")
    ] = None

    def __post_init__(self) -> None:
        _ = self.rule  # a slip is refused before any data is read

    @property
    def rule(self) -> ThresholdRule | None:
        return ThresholdRule.parse(self.threshold) if isinstance(self.threshold, str) else None

    @property
    def fixed_threshold(self) -> float | None:
        return None if isinstance(self.threshold, str) else self.threshold


@dataclass(frozen=True)
class ModelOutput:
    """What a model says of each row. It has values, scores or both, and no missing values."""

    values: Floats | Ints | None = None  # numbers, or positions in the target's classes
    scores: Floats | None = None  # a column a class; of two classes, the positive one's will do
    bounds: Floats | None = None  # the low and the high end of each row's prediction interval

    def take(self, rows: Ints) -> "ModelOutput":
        return ModelOutput(
            *(_taken(each, rows) for each in (self.values, self.scores, self.bounds))
        )


@dataclass(frozen=True)
class Predictions:
    """One model's prediction of rows that all have a target. Tallies are made once, on demand."""

    target: Target
    truth: Floats  # as `Target.values` gives it
    output: ModelOutput
    weights: Floats | None = None
    options: MetricOptions = field(default_factory=MetricOptions)
    labels: Categories | None = None  # the labels as they were read, if classes were merged
    rows: Batch | None = None  # for `options.by`

    @classmethod
    def of(
        cls, batch: Batch, context: Context, output: ModelOutput, options: MetricOptions
    ) -> "Predictions":
        """For a prediction of all the batch's rows, which must be `usable_rows`."""
        target = context.need_target("scoring")
        is_merged = target.positive_by == "given"
        labels = batch.original().categories(target.name) if is_merged else None
        truth, weights = target.values(batch), context.weights(batch)
        return cls(target, truth, output, weights, options, labels, batch)

    def take(self, rows: Ints) -> "Predictions":
        return replace(
            self,
            truth=self.truth[rows],
            output=self.output.take(rows),
            weights=_taken(self.weights, rows),
            labels=None if self.labels is None else self.labels[rows],
            rows=None,
        )

    def settled(self) -> "Predictions":
        """For scoring some of the rows, which must not guess a threshold from their own scores."""
        predicted = None if self.is_undecided else self.predicted
        return replace(self, output=replace(self.output, values=predicted))

    @property
    def traits(self) -> frozenset[str]:
        traits = traits_of(self.target, self.output.scores is not None, self.options)
        return traits if self.output.bounds is None else traits | {"bounds"}

    def mean(self, values: Floats | Mask) -> float:
        mean = float(np.average(values, weights=self.weights))
        if math.isfinite(mean):
            return mean
        # The sum may overflow where the mean does not.
        return float(np.average(values / _HUGE, weights=self.weights)) * _HUGE

    @cached_property
    def scores(self) -> Floats:
        """Of two classes, the positive one's score; of more, a column for each."""
        scores = self.output.scores
        assert scores is not None
        return scores[:, 1] if self.target.is_binary and scores.ndim == 2 else scores

    @cached_property
    def has_probabilities(self) -> bool:
        return bool(self.scores.min() >= -_ROUNDING and self.scores.max() <= 1 + _ROUNDING)

    @cached_property
    def threshold(self) -> float | None:
        """The score from which a row is called positive, if that is how classes are decided."""
        if self.output.scores is None or not self.target.is_binary:
            return None
        is_decided = self.output.values is not None or self.output.scores.ndim == 2
        if is_decided or self.options.threshold is not None:
            return self.options.fixed_threshold
        is_divided = self.has_probabilities or self.scores.min() < 0
        return default_threshold(self.has_probabilities) if is_divided else None

    @property
    def is_undecided(self) -> bool:
        """Whether there is just a score that is no probability, and that 0 does not divide."""
        scores = self.output.scores
        is_lone = self.output.values is None and scores is not None and scores.ndim == 1
        return is_lone and self.threshold is None

    @cached_property
    def predicted(self) -> Floats | Ints:
        """Each row's predicted number or class."""
        if self.threshold is not None:
            return decide(self.scores, self.threshold)
        if self.output.values is not None:
            return self.output.values
        if self.is_undecided:
            raise Undefined("the scores are neither probabilities nor signed: give --threshold")
        scores = self.output.scores
        assert scores is not None
        # Of two classes a tie is positive, as it is at a threshold.
        if self.target.is_binary:
            return (scores[:, 1] >= scores[:, 0]).view(np.int8)
        return decide(scores, None)

    @cached_property
    def errors(self) -> Floats:
        """Prediction less truth."""
        return self.predicted - self.truth

    @cached_property
    def is_covered(self) -> Mask:
        """Whether each row's truth lies in its prediction interval."""
        assert self.output.bounds is not None
        low, high = self.output.bounds.T
        return np.asarray((low <= self.truth) & (self.truth <= high))

    @cached_property
    def confusion(self) -> Confusion:
        return Confusion.of(self.truth, self.predicted, len(self.target.classes), self.weights)

    @cached_property
    def rankings(self) -> dict[int, Ranking]:
        """By position: the positive class, or each of many classes against the rest."""
        if self.target.is_binary:
            return {1: Ranking.of(self.truth == 1, self.scores, self.weights)}
        return {
            position: Ranking.of(self.truth == position, self.scores[:, position], self.weights)
            for position in np.unique(self.truth).astype(int).tolist()
        }


def traits_of(target: Target, has_scores: bool, options: MetricOptions) -> frozenset[str]:
    """What decides which metrics apply."""
    if target.task == "regression":
        return frozenset({"numeric target"})
    traits = {
        "classes": True,
        "two classes" if target.is_binary else "many classes": True,
        "scores": has_scores,
        "--beta": options.beta is not None,
        "--at-fpr": options.at_fpr is not None,
    }
    return frozenset(trait for trait, holds in traits.items() if holds)


def _taken(values: NDArray[Any] | None, rows: Ints) -> NDArray[Any] | None:
    return None if values is None else values[rows]
