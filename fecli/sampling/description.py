"""The report's account of a split: its parts, their targets, and rows that they have in common."""

from typing import Any

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Context, Target
from fecli.data.selectors import is_identifier
from fecli.numerics.moments import mean_and_std, present
from fecli.sampling.duplicates import find_duplicates
from fecli.sampling.splitter import Division, Fold, Splitter

_MOST_ROWS_PAST_ID = 250_000  # it takes parsing more columns, which would slow a long split
_RARE = 0.1  # pairs of equal rows, expected by chance


def describe_split(
    splitter: Splitter, division: Division, batch: Batch, context: Context
) -> tuple[dict[str, Any], list[str]]:
    """The report's `split`, and all warnings on it, the division's own included."""
    target = context.target
    values = None if target is None else target.values(batch)
    duplicates = _duplicates(batch, [name for name in batch.names if name not in context.exclude])

    def describe_part(rows: Ints) -> dict[str, Any]:
        if target is None or values is None:
            return {"rows": len(rows)}
        return {"rows": len(rows)} | _target_figures(target, values[rows])

    def describe_fold(fold: Fold) -> dict[str, Any]:
        parts = {name: describe_part(rows) for name, rows in fold.parts().items()}
        return {"parts": parts, "identical_rows": _seen_in_training(fold, duplicates)}

    folds = [describe_fold(fold) for fold in division.folds]
    identical = max(fold["identical_rows"] for fold in folds)
    described: dict[str, Any] = {"method": splitter.tag(), "options": splitter.as_dict()}
    described |= folds[0] if len(folds) == 1 else {"folds": folds, "identical_rows": identical}
    warnings = list(division.warnings)
    if identical:
        warnings.append(
            f"identical rows are on both sides: {'up to ' * (len(folds) > 1)}{identical} held-out "
            "rows duplicate a training row, which flatters a score. Remove the duplicates, or "
            "keep them together with --group."
        )
    return described, warnings


def _duplicates(batch: Batch, names: list[str]) -> Ints | None:
    """An export may number its rows, copies and all, so an id in front is looked past."""
    if len(batch) <= _MOST_ROWS_PAST_ID and names and is_identifier(batch, names[0]):
        duplicates = find_duplicates(batch, names[1:])
        if duplicates is None or not _agree_by_chance(batch, names[1:]):
            return duplicates
    return find_duplicates(batch, names)


def _agree_by_chance(batch: Batch, names: list[str]) -> bool:
    """Whether the columns have so few values that some rows would agree without being copies."""
    expected = all_pairs = len(batch) * (len(batch) - 1.0) / 2
    for name in names:
        counts = batch.groups([name]).counts
        expected *= float(counts @ (counts - 1.0)) / 2 / all_pairs
        if expected < _RARE:
            return False
    return True


def _target_figures(target: Target, values: Floats) -> dict[str, Any]:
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
