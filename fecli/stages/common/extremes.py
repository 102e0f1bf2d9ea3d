"""Refuses numbers so far apart that arithmetic on them would overflow."""

import sys
from collections.abc import Iterable

from fecli.data import Batch
from fecli.errors import DataError
from fecli.numerics.moments import bounds


def refuse_extremes(
    batch: Batch, columns: Iterable[str], widest: float = sys.float_info.max
) -> None:
    for name in columns:
        if batch.kind(name) != "number":
            continue
        low, high = bounds(values := batch.numbers(name))
        if high - low > widest:
            extreme = max(high, low, key=abs)
            raise DataError(
                f"{batch.place(int((values == extreme).argmax()), name)}: {extreme!r} is too far "
                "from the other values to compute with. If it means missing, add it to --na; "
                "otherwise clip the column first with fecli outliers."
            )
