"""The rows that stay together in a shuffled split: a group, and the repeats of a row."""

import numpy as np

from fecli.arrays import Ints
from fecli.data import Batch, Context, distinct_codes
from fecli.sampling.repeats import Repeats

_LARGEST_UNION = 0.2  # of the rows, in groups that repeats have joined


def find_units(batch: Batch, context: Context) -> tuple[Ints | None, Repeats | None]:
    """Each row's unit, from 0, or None if all stand alone; and the repeats that were found."""
    groups = context.groups(batch)
    if not isinstance(batch.rows, range) and not (np.diff(batch.rows) > 0).all():
        _, once, draws = np.unique(batch.rows, return_index=True, return_inverse=True)
        if len(once) < len(batch):  # a bootstrap sample, whose copies are known
            units = find_units(batch.take(once), context)[0]
            return draws if units is None else units[draws], None
    if (repeats := Repeats.find(batch, context)) is None:
        return groups, None
    firsts = repeats.units()
    if groups is not None:
        return _join(groups, firsts), repeats
    distinct, units = distinct_codes(firsts.astype(np.float64))
    return units if len(distinct) < len(batch) else None, repeats


def _join(groups: Ints, firsts: Ints) -> Ints:
    """Groups that share a row become one, unless too little would be left to divide."""
    if not (crosses := groups != groups[firsts]).any():
        return groups
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    sizes, ends = np.bincount(groups), (groups[crosses], groups[firsts[crosses]])
    links = coo_array((np.ones(len(ends[0])), ends), (len(sizes), len(sizes)))
    joined: Ints = connected_components(links, directed=False)[1][groups]
    largest = max(_LARGEST_UNION * len(groups), sizes.max())
    return joined if np.bincount(joined).max() <= largest else groups
