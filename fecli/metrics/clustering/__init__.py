"""Scores clusters: against known classes, and by their own shape."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Categories, Context
from fecli.metrics.assessment import Assessment, within_range
from fecli.metrics.clustering import agreement, geometry
from fecli.metrics.clustering.agreement import Overlap
from fecli.metrics.clustering.geometry import Geometry, describe_clusters
from fecli.metrics.figures import pool_rarest
from fecli.metrics.intervals import resampled
from fecli.metrics.metric import Metric, measure_all
from fecli.metrics.predictions import MetricOptions
from fecli.numerics.counts import class_codes

METRICS: dict[str, Metric[Any]] = {
    metric.name: metric for metric in agreement.METRICS + geometry.METRICS
}


@dataclass(frozen=True)
class Clustering:
    """A row with a missing value is left out of the indices that need what it lacks."""

    clusters: Categories
    classes: Categories | None = None
    points: Floats | None = None
    power: float = 2.0  # of the Minkowski distance
    copies: Floats | None = None  # the whole number of rows that each row stands for
    groups: Ints | None = None  # of related rows, which are resampled together


def known_classes(batch: Batch, context: Context) -> Categories | None:
    """The target as it was read. Numbers are labels here too, however many there are."""
    if (target := context.target) is None:
        return None
    if target.classes:
        return Categories(class_codes(target.values(batch)), target.classes)
    return batch.original().categories(target.name)


def assess_clusters(
    clustering: Clustering, model: str, options: MetricOptions, seed: int = 0
) -> Assessment:
    outer, inner = _against_classes(clustering, model, options, seed), _by_shape(clustering, model)
    return Assessment(
        model,
        metrics=outer.metrics | inner.metrics,
        undefined=outer.undefined | inner.undefined,
        intervals=outer.intervals,
        figures={"clusters": len(clustering.clusters.names)} | outer.figures | inner.figures,
    )


def _against_classes(
    clustering: Clustering, model: str, options: MetricOptions, seed: int
) -> Assessment:
    if (labels := clustering.classes) is None:
        return Assessment(model, {}, {}, {})
    clusters, classes, copies = clustering.clusters.codes, labels.codes, clustering.copies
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
        units = known if clustering.groups is None else clustering.groups[known]
        found = resampled(measure_sample, units, options.intervals, [seed])
        intervals = within_range(agreement.METRICS, dict(zip(values, found, strict=True)))
    own = None if copies is None else copies[known]
    table = _contingency(clustering.clusters[known], labels[known], own)
    return Assessment(model, values, undefined, intervals, {"contingency": table})


def _contingency(
    clusters: Categories, classes: Categories, copies: Floats | None
) -> dict[str, Any]:
    """A row for each cluster and a column for each class. The smallest may be pooled."""
    (rows, own), (columns, known) = (
        pool_rarest(each.names, np.bincount(each.codes, copies, len(each.names)))
        for each in (clusters, classes)
    )
    cells = rows[clusters.codes] * len(known) + columns[classes.codes]
    matrix = np.bincount(cells, copies, len(own) * len(known)).astype(np.int64)
    return {"clusters": own, "classes": known, "matrix": matrix.reshape(len(own), -1).tolist()}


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
