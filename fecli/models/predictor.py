"""A fitted model as plain values, which a recipe can hold."""

import re
from typing import TypeAlias

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import MISSING, Batch, Categories, Change, Values
from fecli.metrics.decision import Threshold, decide
from fecli.metrics.predictions import ModelOutput
from fecli.models.design import Design
from fecli.models.stored.blend import Blend
from fecli.models.stored.calibration import Calibration
from fecli.models.stored.ensembles import AveragedTrees, BoostedTrees
from fecli.models.stored.intervals import Intervals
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
    | Blend
    | Forest
)

_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")


class Predictor(msgspec.Struct, frozen=True):
    design: Design
    fitted: StoredModel
    classes: list[str]  # none for a numeric target
    threshold: float | None = None  # of two classes; without one, the highest score wins
    calibration: Calibration | None = None  # of the scores of `fitted`, before the threshold
    intervals: Intervals | None = None  # for predictions that are back in the target's own units

    @property
    def makes_clusters(self) -> bool:
        return isinstance(self.fitted, Centers)

    def reads(self) -> list[str]:
        more = [] if self.intervals is None else self.intervals.design.columns[:-1]
        return list(dict.fromkeys([*self.design.columns, *more]))

    def apply(self, batch: Batch) -> Change:
        return self.columns(batch, self.outputs(batch))

    def outputs(self, batch: Batch) -> Floats:
        """Calibrated scores, or numbers in the units that the model was fitted in."""
        outputs = self.design.run(self.fitted, batch)
        return outputs if self.calibration is None else self.calibration.apply(outputs)

    def columns(self, batch: Batch, outputs: Floats) -> Change:
        if self.makes_clusters:  # under a name that no script takes for the target's
            return Change(added={batch.name_set().claim("cluster"): outputs[:, 0]})
        return prediction_columns(batch, outputs, self.classes, self.threshold)


def prediction_columns(
    batch: Batch, outputs: Floats, classes: list[str], threshold: Threshold
) -> Change:
    """Adds `prediction`, then each class's score or an interval's ends, under free names."""
    columns: dict[str, Values] = {"prediction": outputs[:, 0]}
    if classes:
        codes = np.where(np.isnan(outputs[:, 0]), MISSING, decide(outputs, threshold))
        columns["prediction"] = _labels(codes, classes)
    elif outputs.shape[1] > 1:
        columns |= {"prediction_low": outputs[:, 1], "prediction_high": outputs[:, 2]}
    columns |= {f"score_{name}": outputs[:, index] for index, name in enumerate(classes)}
    names = batch.name_set()
    return Change(added={names.claim(name): values for name, values in columns.items()})


def are_whole(classes: list[str]) -> bool:
    return all(map(_WHOLE.fullmatch, classes))


def _labels(codes: Ints, classes: list[str]) -> Values:
    """Whole numbers stay so, for outputs that have types."""
    if are_whole(classes) and (codes != MISSING).all():
        return np.array(classes, np.int64).take(codes)
    return Categories.of(codes, classes)


def model_output(outputs: Floats, classes: int, threshold: Threshold = None) -> ModelOutput:
    if classes:
        return ModelOutput(decide(outputs, threshold), outputs)
    return ModelOutput(outputs[:, 0], bounds=outputs[:, 1:] if outputs.shape[1] > 1 else None)
