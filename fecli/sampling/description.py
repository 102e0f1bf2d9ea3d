"""The report's account of a split: its parts, their targets, and rows that they have in common."""

from typing import Any

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Context, Target
from fecli.numerics.moments import mean_and_std, present
from fecli.sampling.repeats import Repeats
from fecli.sampling.splitter import Division, Fold, Splitter


def describe_split(
    splitter: Splitter, division: Division, batch: Batch, context: Context
) -> tuple[dict[str, Any], list[str]]:
    """The report's `split`, and all warnings on it, the division's own included."""
    target = context.target
    values = None if target is None else target.values(batch)
    repeats = division.repeats if splitter.shuffles else Repeats.find(batch, context)
    duplicates = None if repeats is None else repeats.sets
    copies = None if repeats is None else repeats.sets * repeats.are_copies[repeats.sets]

    def describe_part(rows: Ints) -> dict[str, Any]:
        if target is None or values is None:
            return {"rows": len(rows)}
        return {"rows": len(rows)} | target_figures(target, values[rows])

    def describe_fold(fold: Fold) -> dict[str, Any]:
        parts = {name: describe_part(rows) for name, rows in fold.parts().items()}
        return {"parts": parts, "identical_rows": _seen_in_training(fold, duplicates)}

    folds = [describe_fold(fold) for fold in division.folds]
    identical = max(fold["identical_rows"] for fold in folds)
    described: dict[str, Any] = {"method": splitter.tag(), "options": splitter.as_dict()}
    described |= folds[0] if len(folds) == 1 else {"folds": folds, "identical_rows": identical}
    warnings = list(division.warnings)
    if copied := max(_seen_in_training(fold, copies) for fold in division.folds):
        warnings.append(
            f"identical rows are on both sides: {'up to ' * (len(folds) > 1)}{copied} held-out "
            "rows duplicate a training row, which inflates the score unless new rows repeat as "
            "often. If they do not, remove the duplicates."
        )
    return described, warnings


def target_figures(target: Target, values: Floats) -> dict[str, Any]:
    if not len(known := present(values)):
        return {}
    if target.task == "regression":
        return dict(zip(("mean", "std"), mean_and_std(known), strict=True))
    shares = np.bincount(known.astype(np.intp), minlength=len(target.classes)) / len(known)
    return {"shares": dict(zip(target.classes, shares.tolist(), strict=True))}


def _seen_in_training(fold: Fold, duplicates: Ints | None) -> int:
    if duplicates is None:
        return 0
    trained = np.zeros(duplicates.max() + 1, bool)
    trained[duplicates[fold.train]] = True
    trained[0] = False
    return sum(int(trained[duplicates[rows]].sum()) for rows in (fold.valid, fold.test))
