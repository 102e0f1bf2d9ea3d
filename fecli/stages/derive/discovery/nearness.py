"""The labels of the nearest rows, by a few numbers such as latitude and longitude, or by many."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from fecli.numerics.em import standard_units
from fecli.numerics.neighbors import Neighbors
from fecli.stages.derive.discovery.bench import Bench
from fecli.stages.derive.discovery.features import Proposal, stem
from fecli.stages.derive.discovery.screen import best
from fecli.stages.derive.neighbors import NearestLabels, closeness

_MOST_ROWS = 100_000  # of a larger table, the recipe would hold too few to be near
_ASKED = 2000
_COUNT = 8
_LEAST_Z = 1.0


def neighbors(bench: Bench) -> list[Proposal]:
    if bench.total_rows > _MOST_ROWS:
        return []
    numbers = [name for name in bench.numbers() if bench.blocks[name].family in ("", "dates")]
    sizes = {min(size, len(numbers)) for size in (3, 5, 8, 40)}
    pairs: list[tuple[str, ...]] = list(combinations(numbers[: bench.effort.parents // 3 + 1], 2))
    wide = [tuple(numbers[:size]) for size in sorted(sizes) if size > 2]
    chosen = [each for sets in (pairs, wide) for each in best(_scored(bench, sets), 1, _LEAST_Z)]
    proposals = []
    for names in ([name for name in bench.batch.names if name in each] for each in chosen):
        title = stem("near", *names) if len(names) <= 3 else f"near_in_{len(names)}_columns"
        step = NearestLabels(columns=names, name=title)
        proposals.append(Proposal(f"the target in the nearest rows by {', '.join(names)}", [step]))
    return proposals


def _scored(bench: Bench, sets: list[tuple[str, ...]]) -> Iterator[tuple[float, tuple[str, ...]]]:
    """The z-score of the link between the booster's errors and the neighbours' dissent."""
    fold = bench.folds[-1]
    asked = np.intersect1d(fold.test, bench.held)
    asked = asked[:: len(asked) // _ASKED + 1]
    errors = bench.errors[asked]
    for names in sets if len(asked) else []:
        x = bench.batch.matrix(names)
        center, spread = standard_units(x.T)
        x = np.nan_to_num((x - center) / spread)
        distances, rows = Neighbors(x[fold.train]).query(x[asked], _COUNT)
        votes = closeness(distances)[:, :, None]
        guesses = (bench.outcomes[fold.train][rows] * votes).sum(axis=1) / votes.sum(axis=1)
        moves = guesses - (bench.outcomes[asked] - errors)
        products = ((moves - moves.mean(axis=0)) * errors).sum(axis=1)
        yield float(products.sum() / (np.sqrt(np.square(products).sum()) or 1)), names
