"""`fecli evaluate --cluster`: clusters against a target, and by their own shape."""

from contextlib import suppress
from typing import Annotated, Any

import msgspec
import numpy as np

from fecli.arrays import Floats
from fecli.commands.common.command import Request
from fecli.commands.common.inputs import Input
from fecli.commands.evaluate.scored import Scored
from fecli.data import MISSING, Batch, Categories, Context, choose_columns
from fecli.data.number_text import number_name
from fecli.data.selectors import NUMBERS
from fecli.errors import DataError, UsageError
from fecli.metrics.clustering import Clustering, assess_clusters, known_classes
from fecli.metrics.comparison import describe_models
from fecli.metrics.predictions import MetricOptions
from fecli.metrics.rows import need_usable_rows
from fecli.numerics.distance import Distance
from fecli.numerics.dominant_variance import dominant_variance
from fecli.numerics.moments import mean_and_std
from fecli.options import Options, column_list, option

MOST_ROWS = 200_000


class ClusteringOptions(Options, frozen=True):
    """Scoring clusters"""

    cluster: Annotated[
        list[str], column_list("A column of cluster labels. Repeat it to compare.")
    ] = []
    columns: Annotated[
        list[str], column_list("The columns to measure distance in. By default, all numbers.", "-c")
    ] = []
    standardize: Annotated[bool, option("Standardise each column first.")] = False
    noise: Annotated[
        list[str], option("A label, such as -1, whose rows are in no cluster.", metavar="LABEL")
    ] = []
    sample: Annotated[
        int | None, option("Measure distances among N random rows only.", metavar="N", ge=2)
    ] = None


def evaluate_clusters(request: Request) -> Scored:
    asked, power = request.get(ClusteringOptions), request.get(Distance).power
    data = Input.open(request, [*asked.cluster, *asked.columns] if asked.columns else None)
    context = data.context
    # A row with no target still has its place in a cluster.
    batch = need_usable_rows(data.batch, msgspec.structs.replace(context, target=None))
    copies = _copies(batch, context)
    names = list(batch.name_set().expand(asked.cluster, "--cluster"))
    others = msgspec.structs.replace(context, exclude=[*context.exclude, *names])
    chosen = choose_columns(batch, others, asked.columns, NUMBERS)
    if not chosen.columns and context.target is None:
        raise DataError(
            "there is no numeric column to measure the clusters in, and no target to compare "
            "them with. Name one with --columns or --target."
        )
    points, findings, warnings = _points(batch, context, chosen.columns, asked)
    classes, options = known_classes(batch, context), request.get(MetricOptions)
    groups = context.groups(batch)
    clusterings = [
        Clustering(_clusters(batch, n, asked.noise), classes, points, power, copies, groups)
        for n in names
    ]
    assessments = [
        assess_clusters(clustering, name, options, context.seed)
        for name, clustering in zip(names, clusterings, strict=True)
    ]
    counted = ~clusterings[0].clusters.missing & (True if classes is None else ~classes.missing)
    rows = int(np.count_nonzero(counted))
    body = {"task": "clustering", "rows": rows, "left_out": len(data.batch) - rows}
    body |= describe_models(assessments) | findings | {"skipped": chosen.skipped}
    return Scored(data, assessments, body, chosen.warnings + warnings)


def _clusters(batch: Batch, name: str, noise: list[str]) -> Categories:
    clusters = batch.categories(name)
    labels = set(noise)
    for label in noise:
        with suppress(ValueError):  # the category of -1.0 is called -1
            labels.add(number_name(float(label)))
    is_noise = np.array([*(label in labels for label in clusters.names), True])
    codes = np.where(is_noise[clusters.codes], MISSING, clusters.codes)
    return Categories(codes, clusters.names).compact()


def _copies(batch: Batch, context: Context) -> Floats | None:
    weights = context.weights(batch)
    if context.weight and weights is not None and (parts := weights % 1 > 0).any():
        raise DataError(
            f"{batch.place(int(parts.argmax()), context.weight)}: cluster indices count pairs of "
            "rows, so a weight must be a whole number of copies. Round it, or leave out --weight."
        )
    return weights


def _points(
    batch: Batch, context: Context, columns: list[str], asked: ClusteringOptions
) -> tuple[Floats | None, dict[str, Any], list[str]]:
    """The rows' coordinates, NaN for rows that are not measured; findings; and warnings."""
    if not (columns := [name for name in columns if not batch.missing(name).all()]):
        return None, {}, []
    if asked.sample is None and len(batch) > MOST_ROWS:
        raise UsageError(
            f"distances are measured exactly in up to {MOST_ROWS:,} rows, and there are "
            f"{len(batch):,}. Add --sample N, such as --sample 50000."
        )
    points, warnings = batch.matrix(columns), []
    means, spreads = np.array([mean_and_std(column, ddof=0) for column in points.T]).T
    if asked.standardize:
        points -= means
        points /= np.where(spreads > 0, spreads, 1)
    else:
        warnings += dominant_variance(columns, spreads)
    complete = np.flatnonzero(~np.isnan(points).any(axis=1))
    findings = {"measured_in": columns, "incomplete_rows": len(batch) - len(complete)}
    if findings["incomplete_rows"]:
        warnings.append(
            f"{findings['incomplete_rows']} rows have missing values, and are left out of the "
            "distances. Fill them first with fecli impute."
        )
    if asked.sample is not None and asked.sample < len(complete):
        points[context.random("evaluate", "sample").permutation(complete)[asked.sample :]] = np.nan
        findings |= {"approximate": True, "sample": asked.sample}
    return points, findings, warnings
