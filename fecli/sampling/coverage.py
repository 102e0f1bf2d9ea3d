"""Moves whole units between folds until every fold has every class that it can have.

That is set splitting, which no greedy order solves, so this is a local search as in WalkSAT.
"""

import numpy as np

from fecli.arrays import Ints

_MOST_MOVES = 300
_NOISE = 0.1  # the share of moves made at random, to leave a dead end


def cover(
    units: Ints, classes: Ints, sides: Ints, count: int, random: "np.random.Generator"
) -> Ints:
    """`units` and `classes` are by row, and `sides` and the result by unit. Class 0 is none."""
    width = int(classes.max()) + 1
    if np.bincount(classes * np.intp(count) + sides[units], minlength=width * count)[count:].all():
        return sides
    owners, owned = np.divmod(np.unique((units * np.intp(width) + classes)[classes > 0]), width)
    starts = np.searchsorted(owners, np.arange(len(sides) + 1))
    held = np.zeros((width, count), np.intp)  # how many units bring each class to each fold
    np.add.at(held, (owned, sides[owners]), 1)
    reachable, sizes = np.minimum(held.sum(axis=1), count), np.bincount(units)
    best, fewest, sides = sides, np.inf, sides.copy()

    def classes_of(unit: int) -> Ints:
        return owned[starts[unit] : starts[unit + 1]]

    for _ in range(_MOST_MOVES):
        lacks = reachable - np.count_nonzero(held, axis=1)
        loads = np.bincount(sides, sizes, count)
        if lacks.sum() < fewest and loads.all():
            best, fewest = sides.copy(), lacks.sum()
        if not lacks.any():
            break
        wanted = random.choice(np.flatnonzero(lacks))
        side = min(np.flatnonzero(held[wanted] == 0), key=loads.__getitem__)
        able = owners[owned == wanted]
        able = random.permutation(able[held[wanted, sides[able]] > 1])[:20]
        harms = [
            (np.sum(held[own, sides[unit]] == 1) - np.sum(held[own, side] == 0), sizes[unit])
            for unit, own in zip(able, map(classes_of, able), strict=True)
        ]
        unit = able[0 if random.random() < _NOISE else harms.index(min(harms))]
        held[classes_of(unit), sides[unit]] -= 1
        held[classes_of(unit), side] += 1
        sides[unit] = side
    return best
