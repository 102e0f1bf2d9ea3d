"""What follows a model's raw outputs, and is settled on rows that it did not learn from."""

from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Target
from fecli.errors import UsageError
from fecli.models.stored.calibration import Calibration
from fecli.options import Options, flag, option
from fecli.pipeline.report import Json


class DecisionOptions(Options, frozen=True):
    """Cross-validating a model"""

    balance: Annotated[bool, option("Weight the classes equally while learning.")] = False
    calibrate: Annotated[
        bool, option("Calibrate the scores as probabilities, using out-of-fold predictions.")
    ] = False
    coverage: Annotated[
        float | None,
        option("Add prediction intervals that hold this share of new rows.", gt=0, lt=1),
    ] = None

    def check(self, target: Target | None) -> None:
        """Refuse an option that would have no effect. Clusters have no target."""
        needs = dict.fromkeys(["balance", "calibrate"], "classification")
        for key, task in (needs | {"coverage": "regression"}).items():
            if getattr(self, key) and (target is None or target.task != task):
                wanted = "a numeric target" if task == "regression" else "classes"
                raise UsageError(f"{flag(key)} needs a model of {wanted}. Leave it out.")


@dataclass(frozen=True)
class OutOfFoldOutputs:
    """Outputs, each from a model that did not learn from its row. A row may come several times."""

    positions: Ints
    outputs: Floats

    @classmethod
    def join(cls, parts: "list[OutOfFoldOutputs]") -> "OutOfFoldOutputs":
        positions = np.concatenate([part.positions for part in parts])
        return cls(positions, np.concatenate([part.outputs for part in parts]))

    def among(self, positions: Ints) -> "OutOfFoldOutputs":
        kept = np.isin(self.positions, positions)
        return OutOfFoldOutputs(self.positions[kept], self.outputs[kept])


@dataclass(frozen=True)
class Settled:
    """Plain values, which a `Candidate` carries to its last fit."""

    calibration: Calibration | None = None
    threshold: float | None = None  # by a rule, for the calibrated scores
    predictions: OutOfFoldOutputs | None = None  # for intervals; the positions are row ids
    described: Json = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    problem: str | None = None  # why the rule cannot be met; it stops only the chosen model
