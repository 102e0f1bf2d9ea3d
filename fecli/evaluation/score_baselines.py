"""A model's recipe, with the scores against which `apply` measures their drift."""

from contextlib import suppress

import msgspec
import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch
from fecli.drift.reference import Reference
from fecli.drift.scores import score_reference, watched_score
from fecli.errors import DataError
from fecli.evaluation.model import FittedModel
from fecli.models.predictor import prediction_columns
from fecli.numerics.picks import sample_rows
from fecli.pipeline.recipe import Recipe
from fecli.pipeline.replay import Replay

_MOST_ROWS = 5000


def with_score_baselines(recipe: Recipe, model: FittedModel, held_out: Floats | None) -> Recipe:
    """One from the training rows, and one from the outputs for rows that were `held_out`.

    Neither will do alone. A forest is surer of its training rows than of any others, and the
    folds' small trees have other leaves than the final one.
    """
    if held_out is None and model.learner.memorizes:
        return recipe
    labels, baselines = model.learner.labels, []

    def reference(outputs: Floats) -> list[Reference]:
        rows = model.prepared.rows.with_columns({}).take(np.zeros(len(outputs), np.intp))
        predicted = prediction_columns(rows, outputs, labels, model.threshold)
        return score_reference(rows, watched_score(predicted, len(labels)))

    with suppress(DataError):  # a row that training dropped may have no finite prediction
        baselines += reference(model.outputs(_training_sample(model)))
    # Each fold numbers its clusters differently.
    if held_out is not None and not model.learner.makes_clusters:
        baselines += reference(held_out)
    return msgspec.structs.replace(recipe, score_baselines=baselines)


def _training_sample(model: FittedModel) -> Batch:
    """As `apply` would prepare them, unless a row needs those around it."""
    pipeline = model.prepared.pipeline
    replay = Replay(pipeline.saved)
    rows = model.prepared.rows if replay.needs_all_rows() else pipeline.input
    random = pipeline.context.random("score baseline")
    rows = rows.take(sample_rows(len(rows), _MOST_ROWS, random))
    return rows if replay.needs_all_rows() else replay.apply(rows)
