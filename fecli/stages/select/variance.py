"""Selection by spread."""

import sys

from fecli.data import Batch, Context
from fecli.numerics.moments import mean_and_std
from fecli.stages.select.selector import Merit, Ranking, Selector


class Variance(Selector, frozen=True, tag="variance"):
    """Keep the columns whose sample variance is over --threshold, which is 0 by default.

    It needs no target. A categorical column with one category has a variance of 0; other
    categorical columns are always kept.
    """

    term = "方差选择法"
    example = "flows.csv -t attack --threshold 1"
    weighting = "native"

    def reason_to_skip(self, batch: Batch, name: str) -> str | None:
        is_varied_text = batch.kind(name) == "text" and len(batch.categories(name).names) > 1
        return "text" if is_varied_text else super().reason_to_skip(batch, name)

    def rank(self, batch: Batch, columns: list[str], context: Context) -> Ranking:
        def merit(name: str) -> Merit:
            std = 0.0
            if batch.kind(name) != "text":
                std = mean_and_std(batch.numbers(name), weights=batch.weights)[1]
            variance = min(std * std, sys.float_info.max)
            return Merit(variance, variance > self.threshold if self.threshold else std > 0)

        return Ranking.of_each(batch, columns, merit)

    def has_own_cut(self) -> bool:
        return self.threshold is not None or self.top is None
