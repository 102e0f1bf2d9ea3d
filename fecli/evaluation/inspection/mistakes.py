"""The held-out rows on which a model went furthest wrong, and why it did."""

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Target
from fecli.evaluation.model import FittedModel
from fecli.metrics.decision import Threshold, decide
from fecli.models.effects import explainer
from fecli.pipeline.lineage import InputEffects, lineage
from fecli.pipeline.report import Json
from fecli.stages.common.reasons import describe_reasons

_MOST_MISTAKES, _REASONS = 10, 3
_EXPLAINED = 50  # more than are listed, as calibration may yet change their order


def reasons_for_worst(
    model: FittedModel, rows: Batch, truth: Floats, outputs: Floats
) -> dict[int, list[Json]]:
    """By row id. A model without effects gives none."""
    predictor, pipeline = model.predictor(), model.prepared.pipeline
    if (found := explainer(predictor.fitted, predictor.design)) is None:
        return {}
    classes = len(predictor.classes)
    worst = _worst_first(truth, outputs, classes)[:_EXPLAINED]
    explained = outputs[worst].argmax(axis=1) if classes > 2 else np.full(len(worst), classes // 2)
    effects = InputEffects(
        found, predictor.design, lineage(pipeline.saved, {}), pipeline.input.names
    )
    rows = rows.take(worst)
    reasons = describe_reasons(effects.of(rows, explained), effects.names, _REASONS)
    return dict(zip(rows.row_ids.tolist(), reasons, strict=True))


def describe_mistakes(
    rows: Batch,
    outputs: Floats,
    threshold: Threshold,
    target: Target,
    reasons: dict[int, list[Json]],
) -> list[Json]:
    """The report's `mistakes`. Rows count from 1, after the header."""
    truth, labels, ids = target.values(rows.original()), target.classes, rows.row_ids
    predicted = decide(outputs, threshold) if labels else outputs[:, 0]
    order = _worst_first(truth, outputs, outputs.shape[1] if labels else 0)
    mistakes = []
    for at in order[(predicted != truth)[order]][:_MOST_MISTAKES].tolist():
        found: Json = {"truth": truth[at].item(), "prediction": predicted[at].item()}
        if labels:
            found = {key: labels[int(code)] for key, code in found.items()}
            found["score"] = outputs[at, 1 if outputs.shape[1] == 2 else predicted[at]].item()
        row = int(ids[at])
        mistakes.append({"row": row + 1, **found, "reasons": reasons.get(row, [])})
    return mistakes


def _worst_first(truth: Floats, outputs: Floats, classes: int) -> Ints:
    """By the size of the error, or by how far another class outscores the true one."""
    if not classes:
        return np.argsort(-np.abs(outputs[:, 0] - truth), kind="stable")
    is_true = truth[:, None] == np.arange(classes)
    leads = np.where(is_true, -np.inf, outputs).max(axis=1) - (outputs * is_true).sum(axis=1)
    return np.argsort(-leads, kind="stable")
