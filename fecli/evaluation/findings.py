"""The inspections of a model, as parts of its report."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from fecli.data import Batch, Context
from fecli.evaluation.folds import FoldResults
from fecli.evaluation.inspection import Inspection, describe_importances
from fecli.evaluation.inspection.mistakes import describe_mistakes
from fecli.evaluation.model import FittedModel
from fecli.metrics.rows import usable_rows
from fecli.models.cross_validation import cross_validate
from fecli.pipeline.report import Json


def with_fold_findings(results: Json, trial: FoldResults) -> Json:
    """The results, which have a `model`, with what the folds' held-out rows tell."""
    if trial.candidate.learner.makes_clusters:
        return results
    found = [each.inspection for each in trial.results if each.inspection]
    if not found:  # it was one candidate of many
        call = partial(trial.candidate, inspect=True)
        again = cross_validate([call], trial.rows, trial.context, trial.folds[:1])
        found = [each.inspection for [each] in again if each.inspection]
    held = np.unique(np.concatenate([fold.test for fold in trial.folds[: len(found)]]))
    outputs, thresholds, _ = trial.out_of_fold()
    threshold = None if trial.candidate.threshold is None else thresholds[held]
    reasons = {row: why for each in reversed(found) for row, why in each.reasons.items()}
    target = trial.context.need_target("--model")
    mistakes = describe_mistakes(trial.rows.take(held), outputs[held], threshold, target, reasons)
    return _joined(results, found, mistakes, bool(target.classes))


def with_test_findings(results: Json, model: FittedModel, test: Batch, context: Context) -> Json:
    """Likewise from the test rows, which have been through the steps."""
    if model.learner.makes_clusters:
        return results
    rows, target = usable_rows(test, context), context.need_target("--model")
    outputs = model.outputs(rows)
    found = Inspection.of(model, rows, outputs, context)
    mistakes = describe_mistakes(rows, outputs, model.threshold, target, found.reasons)
    return _joined(results, [found], mistakes, bool(target.classes))


def _joined(
    results: Json, found: Sequence[Inspection], mistakes: list[Json], has_classes: bool
) -> Json:
    model = results["model"] | describe_importances(found, has_classes)
    curves = found[0].effects
    effects = {name: curves[name] for name in model.get("importances", {}) if name in curves}
    return results | {"model": model, "effects": effects, "mistakes": mistakes}
