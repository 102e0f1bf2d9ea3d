"""Each class against the rest: the weight of rows that were rightly and wrongly called."""

from dataclasses import dataclass

import numpy as np

from fecli.arrays import Floats, Ints


@dataclass(frozen=True)
class Confusion:
    """Each array has an entry a class."""

    tp: Floats
    fp: Floats
    fn: Floats

    @classmethod
    def of(
        cls, truth: Floats, predicted: Floats | Ints, classes: int, weights: Floats | None
    ) -> "Confusion":
        wrong = truth != predicted
        by_truth = np.bincount(2 * truth.astype(np.intp) + wrong, weights, 2 * classes)
        by_call = np.bincount(2 * predicted.astype(np.intp) + wrong, weights, 2 * classes)
        return cls(*np.array([by_truth[::2], by_call[1::2], by_truth[1::2]], np.float64))

    @property
    def actual(self) -> Floats:
        return self.tp + self.fn

    @property
    def called(self) -> Floats:
        return self.tp + self.fp

    @property
    def total(self) -> float:
        return float(self.actual.sum())

    @property
    def others(self) -> Floats:
        return self.total - self.actual

    @property
    def tn(self) -> Floats:
        return self.tp[::-1] if len(self.tp) == 2 else np.maximum(self.others - self.fp, 0)
