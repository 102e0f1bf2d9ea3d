"""Steps that look back at the target are useless on rows that have no labels to look back at."""

from collections.abc import Sequence

import numpy as np

from fecli.data import Batch, Change
from fecli.errors import DataError, quote
from fecli.pipeline.recipe import Step
from fecli.pipeline.replay import Replay


def need_labels(steps: Sequence[Step], target: str | None, batch: Batch) -> None:
    """Stop if most rows with no label would lose a feature. The next row to predict keeps it."""
    for at, step in enumerate(steps):
        learned = step.learned
        if target is None or not (len(batch) and learned.needs_all_rows()):
            continue
        if not (made := [n for n, each in learned.writes().items() if target in each.sources]):
            continue
        has_labels = target in batch and not batch.missing(target).all()
        if not has_labels or _is_blind(step, target, made, Replay(steps[:at]).apply(batch)):
            raise DataError(
                f"{step.stage} {step.method} makes {quote(made[0])} from earlier values of the "
                f"target {quote(target)}, which these rows lack. Give the earlier rows with their "
                "labels, or learn the recipe again without the target in that step's --columns."
            )


def _is_blind(step: Step, target: str, made: Sequence[str], batch: Batch) -> bool:
    if not (unlabelled := batch.missing(target)).any():
        return False
    any_label = np.where(unlabelled, unlabelled.argmin(), np.arange(len(batch)))
    labelled = batch.patch(Change(rewritten={target: batch.values(target)[any_label]}))
    real, ideal = (each.patch(step.learned.apply(each)) for each in (batch, labelled))
    lost = np.any([real.missing(name) & ~ideal.missing(name) for name in made], axis=0)
    return bool(lost[unlabelled].mean() > 0.5)
