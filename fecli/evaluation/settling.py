"""Settles a calibration, a threshold and intervals on out-of-fold outputs.

Each fold is scored under what its own training rows settle, so no row has a say in its own class
or interval. The other folds have predicted those rows already, so as a rule this costs no fit.
"""

from dataclasses import replace

import numpy as np

from fecli.arrays import Floats
from fecli.data.target_copies import set_aside_target_copies
from fecli.errors import DataError
from fecli.evaluation.candidate import Result
from fecli.evaluation.conformal import Conformal, rows_by_id
from fecli.evaluation.decisions import OutOfFoldOutputs, Settled
from fecli.evaluation.folds import FoldResults
from fecli.evaluation.model import Prepared
from fecli.evaluation.scoring import predictions_of
from fecli.metrics.roc import Ranking
from fecli.metrics.scoring import measure
from fecli.metrics.threshold_rules import ThresholdRule
from fecli.models.calibration import fit_calibration
from fecli.models.cross_validation import Executor, cross_validate
from fecli.pipeline.fit import fit_pipeline
from fecli.sampling.folds import inner_folds
from fecli.sampling.splitter import Fold

_INNER_FOLDS = 5
_LEAST_SHARE = 0.4  # of a fold's training rows, that the other folds must have predicted
_LEAST_ROWS = 5  # on the rarer side of a rate, for it to hold on new rows


def settle(trial: FoldResults, executor: Executor) -> FoldResults:
    """Rescored under any calibration and rule, with a candidate that carries them to a last fit."""
    candidate = trial.candidate
    if not candidate.settles_classes:
        return trial
    results = []
    for fold, result in zip(trial.folds, trial.results, strict=True):
        settled = _settle_classes(trial, _within(trial, fold, executor))
        own = replace(candidate, settled=settled)
        result = replace(result, threshold=own.threshold)
        assert result.trained is not None
        for side, raw in (
            ("train", result.trained),
            ("test", OutOfFoldOutputs(fold.test, result.outputs)),
        ):
            calibration = settled.calibration
            outputs = raw.outputs if calibration is None else calibration.apply(raw.outputs)
            result = _rescored(trial, result, side, replace(raw, outputs=outputs))
        results.append(replace(result, trained=None))
    # A lone fold's test rows are the test rows, which settle nothing.
    settled = settled if len(trial.folds) == 1 else _settle_classes(trial, _pooled(trial))
    return replace(trial, candidate=replace(candidate, settled=settled), results=results)


def with_intervals(trial: FoldResults, executor: Executor) -> FoldResults:
    """They change no prediction, so a model can be chosen before it gets them."""
    candidate, rows, context = trial.candidate, trial.rows, trial.context
    if (coverage := candidate.decisions.coverage) is None:
        return trial
    is_lone = len(trial.folds) == 1
    held = _within(trial, trial.folds[0], executor) if is_lone else _pooled(trial)
    held = replace(held, positions=rows.row_ids[held.positions])
    training = fit_pipeline(candidate.steps, set_aside_target_copies(rows, context), context)
    prepared = Prepared(training, candidate.columns)
    conformal, results = Conformal(prepared, held, coverage), []
    for fold, result in zip(trial.folds, trial.results, strict=True):
        test = rows_by_id(prepared, rows.row_ids[fold.test])
        outputs = conformal.held_out(test, result.outputs[:, 0])
        results.append(_rescored(trial, result, "test", OutOfFoldOutputs(fold.test, outputs)))
    settled = Settled(predictions=held, described={"coverage": coverage})
    return replace(trial, candidate=replace(candidate, settled=settled), results=results)


def _pooled(trial: FoldResults) -> OutOfFoldOutputs:
    pairs = zip(trial.folds, trial.results, strict=True)
    return OutOfFoldOutputs.join(
        [OutOfFoldOutputs(fold.test, result.outputs) for fold, result in pairs]
    )


def _within(trial: FoldResults, fold: Fold, executor: Executor) -> OutOfFoldOutputs:
    """Of the fold's training rows. A lone fold, or the earliest in time, needs inner folds."""
    held, train = _pooled(trial).among(fold.train), np.unique(fold.train)
    if len(np.unique(held.positions)) >= _LEAST_SHARE * len(train):
        return held
    rows, context = trial.rows, trial.context
    inner = inner_folds(rows.take(train), context, _INNER_FOLDS, "settling")
    if not (folds := [each.within(train) for each in inner]):
        raise DataError(
            f"a fold has {len(train)} training rows, too few to hold some out for --threshold, "
            "--calibrate or --coverage. Give more rows or groups."
        )
    found = cross_validate([trial.candidate.predict], rows, context, folds, executor, "Settling")
    pairs = zip(folds, found, strict=True)
    return OutOfFoldOutputs.join(
        [OutOfFoldOutputs(each.test, outputs) for each, [outputs] in pairs]
    )


def _settle_classes(trial: FoldResults, held: OutOfFoldOutputs) -> Settled:
    candidate, rows = trial.candidate, trial.rows.take(held.positions)
    truth, weights = trial.context.need_target("scoring").values(rows), trial.context.weights(rows)
    settled, scores = Settled(), held.outputs
    if candidate.decisions.calibrate:
        calibration = fit_calibration(scores, truth, weights, candidate.learner.gives_margins)
        settled = Settled(calibration, described={"calibrated": True})
        scores = calibration.apply(scores)
    if (rule := candidate.options.rule) is None:
        return settled
    if not (ranking := Ranking.of(truth == 1, scores[:, 1], weights)).has_both_classes:
        problem = (
            f"--threshold {rule.text} needs out-of-fold scores of both classes. Give more rows."
        )
        return replace(settled, problem=problem)
    threshold, rates = rule.threshold(ranking), rule.rates(ranking)
    described = {"rule": rule.text, "threshold": threshold, "rows": len(truth)} | rates
    described = settled.described | {"threshold_rule": described}
    settled = replace(settled, threshold=threshold, described=described)
    if rule.kind == "precision" and rates["precision"] < rule.value - 1e-9:
        problem = (
            f"--threshold {rule.text} is out of reach: the best out-of-fold precision of "
            f"{candidate.learner.name} is {rates['precision']:.3g}. Ask for less."
        )
        return replace(settled, problem=problem)
    return replace(settled, warnings=_doubts(rule, rates, truth))


def _doubts(rule: ThresholdRule, rates: dict[str, float], truth: Floats) -> list[str]:
    text, kind, rate = rule.text, rule.kind, rule.value
    if not rates["recall"]:
        return [
            f"--threshold {text} detects none of the positive training rows in cross-validation. "
            "Loosen it, or try a model whose scores have fewer ties."
        ]
    rows = np.count_nonzero(truth == (kind == "recall"))
    if kind in ("fpr", "recall") and rows * min(rate, 1 - rate) < _LEAST_ROWS:
        side = "positive" if kind == "recall" else "negative"
        return [
            f"--threshold {text} is based on {rows} {side} rows, too few for that rate to hold on "
            "new ones. Give more rows."
        ]
    return []


def _rescored(trial: FoldResults, result: Result, side: str, held: OutOfFoldOutputs) -> Result:
    rows, options = trial.rows.take(held.positions), trial.candidate.options
    predictions = predictions_of(rows, held.outputs, result.threshold, trial.context, options)
    metrics, undefined = measure(predictions)
    scores = {side: replace(result.scores[side], metrics=metrics, undefined=undefined)}
    outputs = held.outputs if side == "test" else result.outputs
    return replace(result, outputs=outputs, scores=result.scores | scores)
