"""Steps that look back at the target are useless on rows that have no labels to look back at."""

from collections.abc import Sequence

import numpy as np

from fecli.data import Batch, Change
from fecli.errors import DataError, quote
from fecli.pipeline.memory import Memory, resumes
from fecli.pipeline.recipe import Step
from fecli.pipeline.replay import Replay
from fecli.stages.common.past import CLASS_CODES, Past


def need_labels(
    steps: Sequence[Step], target: str | None, batch: Batch, memory: Memory | None
) -> None:
    """Stop if most rows with no label would lose a feature. The next row to predict keeps it."""
    for at, step in enumerate(steps):
        learned = step.learned
        if target is None or not (len(batch) and learned.needs_all_rows()):
            continue
        if not (made := [n for n, each in learned.writes().items() if target in each.sources]):
            continue
        past = memory.past(learned) if memory else None
        has_labels = past is not None or (target in batch and not batch.missing(target).all())
        if not has_labels or _is_blind(step, target, made, Replay(steps[:at]).apply(batch), past):
            raise DataError(
                f"{step.stage} {step.method} makes {quote(made[0])} from earlier values of the "
                f"target {quote(target)}, which these rows lack. Give the earlier rows with their "
                "labels, here or in --history, or learn the recipe again without the target in "
                "that step's --columns."
            )


def _is_blind(
    step: Step, target: str, made: Sequence[str], batch: Batch, past: Past | None
) -> bool:
    labels = Past.of(batch, [target], None).after(past).as_batch(batch)
    missing, first = labels.missing(target), len(labels) - len(batch)
    if missing.all() or not (unlabelled := missing[first:]).any():
        return bool(missing.all())
    any_label = np.where(unlabelled, missing.argmin(), np.arange(first, len(labels)))
    any_labels = {target: labels.values(target)[any_label], CLASS_CODES: np.zeros(len(batch))}
    labelled = batch.patch(Change(added=any_labels))
    learned = step.learned
    real, ideal = (
        each.patch(learned.resume(each, past)[0] if resumes(learned) else learned.apply(each))
        for each in (batch, labelled)
    )
    lost = np.any([real.missing(name) & ~ideal.missing(name) for name in made], axis=0)
    return bool(lost[unlabelled].mean() > 0.5)
