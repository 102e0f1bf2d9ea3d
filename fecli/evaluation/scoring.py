"""Scores a model's outputs on some rows, and beside them those of a baseline."""

from dataclasses import dataclass, replace

import msgspec
import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Categories, Context
from fecli.data.weights import row_weights
from fecli.errors import DataError
from fecli.evaluation.model import FittedModel
from fecli.evaluation.summary import Catalogue, Metrics, diagnose
from fecli.metrics import clustering, scoring
from fecli.metrics.assessment import Assessment
from fecli.metrics.decision import Threshold, default_threshold
from fecli.metrics.predictions import MetricOptions, Predictions
from fecli.metrics.rows import usable_rows
from fecli.models.learners.base import Learner
from fecli.models.learners.simple import Baseline
from fecli.models.predictor import model_output
from fecli.pipeline.report import Json

MOST_POINTS = 10_000  # the shape of clusters is measured on a sample of this size


@dataclass(frozen=True)
class Scores:
    metrics: Metrics
    undefined: dict[str, str]
    baseline: Metrics  # of a model that looks at no feature, on the same rows


def catalogue_of(learner: Learner) -> Catalogue:
    return clustering.METRICS if learner.makes_clusters else scoring.METRICS


def predictions_of(
    rows: Batch, outputs: Floats, threshold: Threshold, context: Context, options: MetricOptions
) -> Predictions:
    """Against the target as it was read, whatever the steps did to it."""
    classes = len(context.need_target("scoring").classes)
    output = model_output(outputs, classes, threshold)
    if (unseen := classes - outputs.shape[1]) > 0:
        scores = np.pad(outputs, [(0, 0), (0, unseen)], constant_values=min(outputs.min(), 0))
        output = replace(output, scores=scores)
    shared = None if isinstance(threshold, np.ndarray) else threshold
    options = msgspec.structs.replace(options, threshold=shared)
    return Predictions.of(rows.original(), context, output, options)


def score(
    model: FittedModel,
    rows: Batch,
    outputs: Floats,
    options: MetricOptions,
    context: Context | None = None,
) -> Scores:
    """The baseline is the training rows' mean or class shares, or clusters assigned at random.

    The `context` is the model's own, unless the rows have more classes.
    """
    trained, learner = model.prepared.context, model.learner
    context = context or trained
    if learner.makes_clusters:
        options = msgspec.structs.replace(options, intervals=None)
        dealt = context.random("baseline").permutation(outputs)
        own, plain = (assess(model, rows, each, options, context) for each in (outputs, dealt))
        return Scores(own.metrics, own.undefined, plain.metrics)
    baseline = Baseline.of(trained)
    truth = trained.need_target("scoring").values(model.prepared.rows.original())
    weights = row_weights(model.prepared.rows, context)
    prior = baseline.fit(np.empty((len(truth), 0)), truth, weights)
    guesses = prior.outputs(np.empty((len(rows), 0)))
    threshold = model.threshold
    metrics, undefined = scoring.measure(predictions_of(rows, outputs, threshold, context, options))
    if learner.gives_margins and threshold is not None:
        threshold = default_threshold(are_probabilities=True)  # the baseline has no margins
    guessed, _ = scoring.measure(predictions_of(rows, guesses, threshold, context, options))
    return Scores(metrics, undefined, guessed)


def assess(
    model: FittedModel,
    rows: Batch,
    outputs: Floats,
    options: MetricOptions,
    context: Context | None = None,
) -> Assessment:
    """In full, with intervals and figures."""
    context, learner = context or model.prepared.context, model.learner
    if not learner.makes_clusters:
        trial = predictions_of(rows, outputs, model.threshold, context, options)
        return scoring.assess(trial, learner.name, context.seed, context.groups(rows))
    classes = clustering.known_classes(rows, context)
    points = model.problem.design.matrix(rows)
    points[context.random("evaluate", "sample").permutation(len(rows))[MOST_POINTS:]] = np.nan
    found = clustering.Clustering(Categories.of_numbers(outputs[:, 0]), classes, points)
    assessment = clustering.assess_clusters(found, learner.name, options, context.seed)
    if len(rows) > MOST_POINTS:
        assessment.figures.update(approximate=True, sample=MOST_POINTS)
    return assessment


def held_out(
    model: FittedModel,
    test: Batch,
    valid: Batch | None,
    options: MetricOptions,
    in_folds: Json,
    context: Context | None = None,
) -> Json:
    """The score on rows that have been through the steps, and that nothing learned from.

    `in_folds` is the diagnosis from cross-validation.
    """
    context = context or model.prepared.context
    rows, train = _scorable(test, context, "test"), model.prepared.rows
    outputs = model.outputs(rows)
    report: Json = {"rows": len(rows), "left_out": len(test) - len(rows)}
    report |= assess(model, rows, outputs, options, context).describe()
    seen = score(model, train, model.outputs(train), options)
    held = score(model, rows, outputs, options, context)
    report |= {"train_metrics": seen.metrics, "baseline_metrics": held.baseline}
    scores = seen.metrics, held.metrics, seen.baseline, held.baseline
    report["diagnosis"] = diagnose(*scores, model.learner.memorizes, in_folds)
    if valid is not None:
        rows = _scorable(valid, context, "validation")
        report["valid_metrics"] = score(model, rows, model.outputs(rows), options).metrics
    return report


def cluster_figures(model: FittedModel, options: MetricOptions) -> Json:
    """Each fold numbers its clusters differently, so figures come from the last fit."""
    if not model.learner.makes_clusters:
        return {}
    rows = model.prepared.rows
    return assess(model, rows, model.outputs(rows), options).figures


def _scorable(batch: Batch, context: Context, part: str) -> Batch:
    if not len(rows := usable_rows(batch, context)):
        raise DataError(
            f"none of the {len(batch)} {part} rows has a target and a weight over 0. "
            "Leave unlabelled rows out, and give them to fecli apply --predict."
        )
    return rows
