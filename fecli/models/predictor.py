"""A fitted model as plain values, which a recipe can hold."""

import re
from typing import TypeAlias

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import MISSING, Batch, Change, Levels, Values
from fecli.metrics.decision import decide
from fecli.metrics.predictions import ModelOutput
from fecli.models.design import Design
from fecli.models.stored.ensembles import AveragedTrees, BoostedTrees
from fecli.models.stored.linear import StoredLinear
from fecli.models.stored.neighbors import Neighbors
from fecli.models.stored.simple import Centers, GaussianClasses, StoredPolynomial
from fecli.models.stored.trees import Forest

StoredModel: TypeAlias = (
    StoredLinear
    | StoredPolynomial
    | GaussianClasses
    | Neighbors
    | Centers
    | AveragedTrees
    | BoostedTrees
    | Forest
)

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")


class Predictor(msgspec.Struct, frozen=True):
    design: Design
    fitted: StoredModel
    classes: list[str]  # none for a numeric target
    threshold: float | None = None  # of two classes; without one, the highest score wins

    @property
    def makes_clusters(self) -> bool:
        return isinstance(self.fitted, Centers)

    def reads(self) -> list[str]:
        return self.design.columns

    def apply(self, batch: Batch) -> Change:
        """Amounts are in the units that the model was fitted in."""
        outputs = self.design.run(self.fitted, batch)
        if self.makes_clusters:  # under a name that no script takes for the target's
            return Change(added={batch.name_set().claim("cluster"): outputs[:, 0]})
        return prediction_columns(batch, outputs, self.classes, self.threshold)


def prediction_columns(
    batch: Batch, outputs: Floats, classes: list[str], threshold: float | None
) -> Change:
    """Adds `prediction`, then a score for each class, under names that are free in the batch."""
    columns: dict[str, Values] = {"prediction": outputs[:, 0]}
    if classes:
        codes = np.where(np.isnan(outputs[:, 0]), MISSING, decide(outputs, threshold))
        columns["prediction"] = _labels(codes, classes)
    columns |= {f"score_{name}": outputs[:, index] for index, name in enumerate(classes)}
    names = batch.name_set()
    return Change(added={names.claim(name): values for name, values in columns.items()})


def _labels(codes: Ints, classes: list[str]) -> Values:
    """Whole numbers stay so, for outputs that have types."""
    if all(map(_WHOLE.fullmatch, classes)) and (codes != MISSING).all():
        return np.array(classes, np.int64).take(codes)
    return Levels.of(codes, classes)


def model_output(outputs: Floats, classes: int, threshold: float | None = None) -> ModelOutput:
    if classes:
        return ModelOutput(decide(outputs, threshold), outputs)
    return ModelOutput(outputs[:, 0])
