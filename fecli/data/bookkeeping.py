"""The columns that an earlier command of fecli wrote, which a file cannot mark as a step does.

A name alone settles nothing: the column must also hold what fecli would have written.
"""

import re
from collections.abc import Container, Iterable, Iterator

import numpy as np

from fecli.arrays import Floats
from fecli.data.batch import Batch
from fecli.data.roles import Context
from fecli.errors import UsageError, quote

TARGET_COPY = "copy of the target"  # a role

_WRITTEN = re.compile(r"(fold|outlier|outlier_score)(_\d+)?")
_REASON = re.compile(r"reason((_\d+){1,2})")
_FLAG = re.compile(r"outlier(_\d+)?")
_WEIGHT = re.compile(r"sample_weight(_\d+)?")


def bookkeeping(batch: Batch, context: Context) -> list[str]:
    """What steps wrote beside the features, and the like from `split` and `outliers` in a file."""
    found = [name for name in batch.roles if name in batch]
    named = _unsettled(batch, context, filter(_WRITTEN.fullmatch, batch.names))
    reasons = _unsettled(batch, context, _reasons(batch))
    return found + [name for name in named if _is_written(batch, name)] + reasons


def refuse_unsettled_weights(
    batch: Batch, context: Context, among: Iterable[str], named: Container[str]
) -> None:
    """Weights from `impute reweight` look like any other numbers, such as a sample's grams."""
    for name in _unsettled(batch, context, filter(_WEIGHT.fullmatch, among)):
        if name not in named and batch.kind(name) == "number":
            raise UsageError(
                f"column {quote(name)} may be row weights or a feature. Say which, with --weight "
                f"{name}, --feature {name} or --exclude {name}."
            )


def _unsettled(batch: Batch, context: Context, names: Iterable[str]) -> list[str]:
    """Those that come from the input, and whose role no flag gives."""
    settled = {*context.roles(), *context.feature, *batch.roles}
    return [n for n in names if n not in settled and batch.columns[n].origin is not None]


def _is_written(batch: Batch, name: str) -> bool:
    """Judged on the whole input, so that every part of it gets the same answer."""
    whole = Batch.of(batch.source, []).original()
    if batch.kind(name) != "number":
        return False
    values = whole.numbers(batch.columns[name].origin or name)
    if name.startswith("fold"):
        # The folds count from 1. A filter may have taken one out, or left only one.
        folds = np.unique(values[~np.isnan(values)])
        most = len(folds) + 1 if len(folds) > 1 else np.inf
        return bool(((folds % 1 == 0) & (folds >= 1) & (folds <= most)).all())
    if not name.startswith("outlier_score"):
        return bool(np.isin(values, (0, 1)).all())
    # A score comes with a flag, which is 1 for the highest scores.
    origins = (column.origin or "" for column in batch.columns.values())
    flags = [n for n in origins if _FLAG.fullmatch(n) and whole.kind(n) == "number"]
    return any(_marks_highest(whole.numbers(flag), values) for flag in flags)


def _reasons(batch: Batch) -> Iterator[str]:
    """Those of `--explain`: names of columns, beside effects that are 0 where there is no name."""
    for found in filter(None, map(_REASON.fullmatch, batch.names)):
        pair = found[0], f"effect{found[1]}"
        reason, effect = (batch.columns[n].origin if n in batch else None for n in pair)
        whole = Batch.of(batch.source, []).original()
        if reason and effect and whole.kind(effect) == "number":
            named = whole.categories(reason)
            is_ours = not named.names or not set(named.names).isdisjoint(
                batch.inputs or batch.names
            )
            if is_ours and not whole.numbers(effect)[named.missing].any():
                yield from pair


def _marks_highest(flags: Floats, scores: Floats) -> bool:
    least = scores[flags == 1].min(initial=np.inf)
    return bool(np.isin(flags, (0, 1)).all() and not (scores[flags == 0] > least).any())
