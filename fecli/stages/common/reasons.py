"""A matrix of effects, with a row for each row and a column for each name, as table columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import MISSING, Categories, Values

MOST_REASONS = 1000


def reason_names(count: int) -> list[str]:
    return [f"{kind}_{rank}" for rank in range(1, count + 1) for kind in ("reason", "effect")]


def leading_effects(effects: Floats, count: int) -> tuple[Ints, Floats]:
    """The positions and values of each row's largest effects either way, a row for each rank.

    Of equal ones the first leads. An effect of 0 is no reason, so its position is MISSING.
    """
    places = np.full((count, len(effects)), MISSING, np.int32)
    values = np.zeros((count, len(effects)))
    sizes, rows = np.fmax(np.abs(effects), 0, order="C"), np.arange(len(effects))
    for rank in range(min(count, effects.shape[1])):
        largest = sizes.argmax(axis=1)
        counts = sizes[rows, largest] > 0
        places[rank, counts], values[rank, counts] = largest[counts], effects[rows, largest][counts]
        sizes[rows, largest] = 0
    return places, values


def reason_columns(effects: Floats, names: Sequence[str], count: int) -> dict[str, Values]:
    """`reason_1`, `effect_1`, `reason_2` and so on. The caller finds free names for them."""
    ranks = zip(*leading_effects(effects, count), strict=True)
    columns = (each for places, values in ranks for each in (Categories.of(places, names), values))
    return dict(zip(reason_names(count), columns, strict=True))


def describe_reasons(
    effects: Floats, names: Sequence[str], count: int
) -> list[list[dict[str, Any]]]:
    """Each row's leading columns, without its cells: a report may be shared."""
    places, sizes = leading_effects(effects, count)
    return [
        [{"column": names[at], "effect": size} for at, size in zip(*row, strict=True) if at >= 0]
        for row in zip(places.T.tolist(), sizes.T.tolist(), strict=True)
    ]
