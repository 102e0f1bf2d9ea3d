"""What a feature that was tried on a sample will cost in the recipe of the whole table."""

from collections.abc import Sequence

import msgspec
import numpy as np

from fecli.arrays import Ints
from fecli.data import Batch
from fecli.stages.common.date_like import is_date
from fecli.stages.derive.discovery.bench import Bench
from fecli.stages.method import Learned

MOST_CATEGORIES = 60_000
_NUMBER_BYTES = 11  # eight, in base 64
_MOST_GROWTH = 2.5  # the steps that hold rows or n-grams have limits of their own


def expected_categories(counts: Ints, total_rows: int) -> float:
    """Categories of one row foretell how many more the rows beyond the sample will bring."""
    growth = max(total_rows / (counts.sum() or 1), 1)
    lone, pairs = (np.count_nonzero(counts == size) for size in (1, 2))
    unseen = lone**2 / (2 * pairs + 1)  # Chao's estimate of all that are left
    return float(len(counts) + min(lone * (growth - 1), unseen))


def is_usable(batch: Batch, name: str, total_rows: int, is_made: bool = False) -> bool:
    """Not if it is constant, a moment in time, or text whose values new rows will not share."""
    if not is_made and is_date(batch, name):
        return False
    if batch.kind(name) != "text":
        values = batch.numbers(name)
        return not np.isnan(values).all() and not (values == values[0]).all()
    categories = batch.categories(name)
    is_varied = len(categories.names) + categories.missing.any() > 1
    is_shared = is_made or np.count_nonzero(categories.counts == 1) <= 0.7 * len(batch)
    is_few = expected_categories(categories.counts, total_rows) <= MOST_CATEGORIES
    return bool(is_varied and is_shared and is_few)


def category_bytes(bench: Bench, names: Sequence[str]) -> float:
    """The model names each category, and holds a few numbers for it."""
    total = 0.0
    for name in (name for name in names if bench.batch.kind(name) == "text"):
        categories = bench.batch.categories(name)
        spelling = sum(map(len, categories.names)) / (len(categories.names) or 1) + 3
        each = spelling + _NUMBER_BYTES * bench.blocks[name].x.shape[1]
        total += each * expected_categories(categories.counts, bench.total_rows)
    return total


def learned_bytes(learned: Learned, growth: float) -> float:
    encoded = msgspec.json.encode(learned, enc_hook=lambda array: "." * (array.nbytes * 4 // 3))
    return len(encoded) * min(growth, _MOST_GROWTH)
