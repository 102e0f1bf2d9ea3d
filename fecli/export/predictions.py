"""From a model's outputs to the columns that `--predict` adds."""

from collections.abc import Sequence

from fecli.export import curves
from fecli.export.arithmetic import clip, exp, log, slack, total
from fecli.export.frame import Frame
from fecli.export.models import features, first_largest, outputs
from fecli.export.refusals import Refusal
from fecli.export.terms import Term, case, term
from fecli.models.predictor import Predictor, are_whole
from fecli.models.stored.calibration import Calibration
from fecli.models.stored.intervals import Intervals
from fecli.pipeline.recipe import Recipe
from fecli.stages.columnwise import Columnwise
from fecli.stages.common.curves import Curve
from fecli.stages.encode.codes import Positions


def predictions(recipe: Recipe, model: Predictor, frame: Frame) -> dict[str, Term]:
    scores = outputs(model.fitted, features(model.design, frame))
    if model.calibration is not None:
        scores = _calibrated(model.calibration, scores)
    if model.makes_clusters:
        return {"cluster": scores[0]}
    if model.classes:
        return _classified(model, scores)
    prediction = _undone(recipe, scores[0].named("prediction"))
    ends = {} if model.intervals is None else _ends(model.intervals, prediction, frame)
    return {"prediction": prediction} | ends


def _calibrated(calibration: Calibration, scores: Sequence[Term]) -> list[Term]:
    chances, floor = [], calibration.floor
    for curve, score in zip(calibration.curves, scores[-len(calibration.curves) :], strict=True):
        x = score.named("score")
        if floor is not None:
            x = log((x + floor) / (clip(1 - x, 0, None) + floor)).named("log_odds")
        segments = zip(curve.slopes, [None, *curve.knots], [*curve.knots, None], strict=True)
        margin = total(
            [term(curve.intercept), *(clip(x, a, b) * slope for slope, a, b in segments)]
        )
        chances.append((term(1) / (exp(-clip(margin, -300, 300)) + 1)).named("chance"))
    if len(chances) == 1:
        return [1 - chances[0], chances[0]]
    whole = total(chances).named("all_chances")
    return [each / whole for each in chances]


def _classified(model: Predictor, scores: Sequence[Term]) -> dict[str, Term]:
    columns = {
        f"score_{n}": x.named(f"score_{n}") for n, x in zip(model.classes, scores, strict=True)
    }
    is_whole = are_whole(model.classes)
    labels = [term(float(each) if is_whole else each) for each in model.classes]
    if model.threshold is None:
        label = first_largest(list(columns.values()), labels)
    else:
        _, positive = columns.values()
        least = model.threshold - slack(positive, [model.threshold])
        label = case([(positive >= least, labels[1]), (positive < least, labels[0])])
    return {"prediction": Term("as integer", label) if is_whole else label} | columns


def _undone(recipe: Recipe, y: Term) -> Term:
    """In the target's own units, as far as the steps can be undone."""
    for step in reversed(recipe.steps):
        if recipe.target in step.rewritten and isinstance(step.learned, Columnwise):
            rule = step.learned.columns[recipe.target]
            if isinstance(rule, Positions):
                raise Refusal("its numeric target was encoded. Leave the target out of encode.")
            if not isinstance(rule, Curve):
                break
            y = curves.backward(rule, y).named("prediction")
    return y


def _ends(intervals: Intervals, prediction: Term, frame: Frame) -> dict[str, Term]:
    known = Frame(frame.values | {intervals.design.columns[-1]: prediction})
    spread = outputs(intervals.spread, features(intervals.design, known))[0].named("spread")
    low, high = (prediction + spread * each for each in (intervals.low, intervals.high))
    if intervals.is_nonnegative:
        low = clip(low, clip(prediction, None, 0), None)
    return {"prediction_low": low, "prediction_high": high}
