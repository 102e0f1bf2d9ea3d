"""Scores clusters: against known classes, and by their own shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Context, Levels
from fecli.metrics.assessment import Assessment, within_range
from fecli.metrics.clustering import agreement, geometry
from fecli.metrics.clustering.agreement import Overlap
from fecli.metrics.clustering.geometry import Geometry, describe_clusters
from fecli.metrics.intervals import resampled
from fecli.metrics.metric import Metric, measure_all
from fecli.metrics.predictions import MetricOptions
from fecli.numerics.counts import class_codes

METRICS: dict[str, Metric[Any]] = {
    metric.name: metric for metric in agreement.METRICS + geometry.METRICS
}


@dataclass(frozen=True)
class Clustering:
    """A row with a gap is left out of the indices that need what it lacks."""

    clusters: Levels
    classes: Ints | None = None  # from 0, with -1 for none
    points: Floats | None = None
    power: float = 2.0  # of the Minkowski distance
    copies: Floats | None = None  # the whole number of rows that each row stands for


def known_classes(batch: Batch, context: Context) -> Ints | None:
    """The target as it was read. Numbers are labels here too, however many there are."""
    if (target := context.target) is None:
        return None
    if target.classes:
        return class_codes(target.values(batch))
    return batch.original().levels(target.name).codes


def assess_clusters(
    clustering: Clustering, model: str, options: MetricOptions, seed: int = 0
) -> Assessment:
    outer, inner = _against_classes(clustering, model, options, seed), _by_shape(clustering, model)
    return Assessment(
        model,
        metrics=outer.metrics | inner.metrics,
        undefined=outer.undefined | inner.undefined,
        intervals=outer.intervals,
        figures={"clusters": len(clustering.clusters.names)} | inner.figures,
    )


def _against_classes(
    clustering: Clustering, model: str, options: MetricOptions, seed: int
) -> Assessment:
    if (classes := clustering.classes) is None:
        return Assessment(model, {}, {}, {})
    clusters, copies = clustering.clusters.codes, clustering.copies
    if not len(known := np.flatnonzero((clusters >= 0) & (classes >= 0))):
        return _undefined(model, agreement.METRICS, "no row has both a cluster and a class")

    def overlap(rows: Ints) -> Overlap:
        own = None if copies is None else copies[rows]
        return Overlap.of(clusters[rows], classes[rows], own, options.beta or 1.0)

    def measure_sample(rows: Ints) -> list[float]:
        sample = overlap(known[rows])
        return [metric.measure(sample) for metric in agreement.METRICS]

    values, undefined = measure_all(agreement.METRICS, overlap(known))
    intervals = {}
    if options.intervals:
        found = resampled(measure_sample, np.arange(len(known)), options.intervals, [seed])
        intervals = within_range(agreement.METRICS, dict(zip(values, found, strict=True)))
    return Assessment(model, values, undefined, intervals)


def _by_shape(clustering: Clustering, model: str) -> Assessment:
    if (points := clustering.points) is None:
        return Assessment(model, {}, {}, {})
    if not (rows := ~(clustering.clusters.missing | np.isnan(points).any(axis=1))).any():
        return _undefined(model, geometry.METRICS, "no row has a cluster and all its numbers")
    clusters = clustering.clusters[rows]
    copies = None if clustering.copies is None else clustering.copies[rows]
    shape = Geometry.of(points[rows], clusters.codes, copies, clustering.power)
    values, undefined = measure_all(geometry.METRICS, shape)
    figures = {} if "silhouette" in undefined else describe_clusters(shape, clusters.names)
    return Assessment(model, values, undefined, {}, figures)


def _undefined(model: str, metrics: Sequence[Metric[Any]], reason: str) -> Assessment:
    names = [metric.name for metric in metrics]
    return Assessment(model, dict.fromkeys(names), dict.fromkeys(names, reason), {})
