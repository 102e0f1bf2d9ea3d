"""Scores a model's outputs on some rows, and beside them those of a baseline."""

from dataclasses import dataclass

import msgspec
import numpy as np

from fecli.arrays import Floats
from fecli.data.batch import Batch
from fecli.data.levels import Levels
from fecli.data.roles import Context
from fecli.evaluation.model import FittedModel
from fecli.evaluation.summary import Catalogue, Metrics
from fecli.metrics import clustering, scoring
from fecli.metrics.scoring import Assessment, MetricOptions, Predictions
from fecli.models.learners import Learner
from fecli.models.validation import as_prediction

MOST_POINTS = 10_000  # the shape of clusters is measured on a sample of this size


@dataclass(frozen=True)
class Scores:
    metrics: Metrics
    undefined: dict[str, str]
    baseline: Metrics  # of a model that looks at no feature, on the same rows


def catalogue_of(learner: Learner) -> Catalogue:
    return clustering.METRICS if learner.makes_clusters else scoring.METRICS


def predictions_of(
    rows: Batch, outputs: Floats, learner: Learner, context: Context, options: MetricOptions
) -> Predictions:
    """Against the target as it was read, whatever the steps did to it."""
    return Predictions.of(rows.original(), context, as_prediction(outputs, learner), options)


def score(model: FittedModel, rows: Batch, outputs: Floats, options: MetricOptions) -> Scores:
    """The baseline is the training rows' mean or class shares, or clusters dealt at random."""
    context, learner = model.prepared.context, model.learner
    if learner.makes_clusters:
        options = msgspec.structs.replace(options, intervals=None)
        dealt = context.random("baseline").permutation(outputs)
        own, plain = (assess(model, rows, each, options) for each in (outputs, dealt))
        return Scores(own.metrics, own.undefined, plain.metrics)
    baseline = Learner.of("baseline", context)
    truth = context.need_target("scoring").values(model.prepared.rows.original())
    prior = baseline.fit(np.empty((len(truth), 0)), truth, model.problem.weights)
    guesses = prior.outputs(np.empty((len(rows), 0)))
    metrics, undefined = scoring.measure(predictions_of(rows, outputs, learner, context, options))
    guessed, _ = scoring.measure(predictions_of(rows, guesses, baseline, context, options))
    return Scores(metrics, undefined, guessed)


def assess(model: FittedModel, rows: Batch, outputs: Floats, options: MetricOptions) -> Assessment:
    """In full, with intervals and figures."""
    context, learner = model.prepared.context, model.learner
    if not learner.makes_clusters:
        trial = predictions_of(rows, outputs, learner, context, options)
        return scoring.assess(trial, learner.name, context.seed, context.groups(rows))
    classes = clustering.known_classes(rows, context)
    points = model.problem.design.matrix(rows)
    points[context.random("evaluate", "sample").permutation(len(rows))[MOST_POINTS:]] = np.nan
    found = clustering.Clustering(Levels.of_numbers(outputs[:, 0]), classes, points)
    assessment = clustering.assess_clusters(found, learner.name, options, context.seed)
    if len(rows) > MOST_POINTS:
        assessment.figures.update(approximate=True, sample=MOST_POINTS)
    return assessment
