"""For methods that make features from the target, without handing a row its own label."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Context, Target
from fecli.data.target import Task
from fecli.errors import DataError, quote
from fecli.sampling.folds import Fold, inner_folds
from fecli.stages.method import Method


def feature_target(
    method: Method,
    columns: Sequence[str],
    context: Context,
    task: Task | None = None,
    binary: bool = False,
) -> Target:
    """The target that the method recodes the columns by."""
    target = context.need_target(method.title(), task, binary)
    context.refuse_target("--columns", columns)
    if target.task == "classification" and not target.classes:
        raise DataError(f"the target {quote(target.name)} is empty. Name a column of labels.")
    return target


def class_suffixes(target: Target) -> list[str]:
    """What ends the name of each column of scores. Only more than two classes need several."""
    return [f"_{label}" for label in target.classes] if len(target.classes) > 2 else [""]


@dataclass(frozen=True)
class OutOfFold:
    """Gives training rows values that were learned from other rows."""

    folds: list[Fold]
    # Rows in no test part, such as the earliest, learn one another's overall figure and no more.
    spare: list[Fold]

    @classmethod
    def of(cls, method: Method, batch: Batch, context: Context, count: int) -> "OutOfFold":
        keys = method.stage, method.tag()
        folds = inner_folds(batch, context, count, *keys)
        is_left = np.ones(len(batch), bool)
        for fold in folds:
            is_left[fold.test] = False
        left, loose = np.flatnonzero(is_left), replace(context, time=None, group=None)
        spare = inner_folds(batch.take(left), loose, count, *keys) if len(left) else []
        return cls(folds, [fold.within(left) for fold in spare])

    def look_up(self, codes: Ints, learn: Callable[[Ints], Floats]) -> Floats:
        """Each row's figures. A missing value, the code -1, has none.

        `learn(rows)` gives a table with a line for each figure and a column for each code, then a
        column for an unknown code. It must cope with no rows, which is all that a lone row gets.
        """
        figures = np.repeat(learn(np.empty(0, np.intp))[:, -1:], len(codes), axis=1)
        for fold in self.folds:
            for line, learned in zip(figures, learn(fold.train), strict=True):
                line[fold.test] = learned.take(codes.take(fold.test))
        for fold in self.spare:
            figures[:, fold.test] = learn(fold.train)[:, -1:]
        figures[:, codes < 0] = np.nan
        return figures
