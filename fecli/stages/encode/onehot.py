"""Encodings into columns of 0 and 1."""

from collections.abc import Iterable
from typing import Annotated, Any, ClassVar

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from fecli.arrays import Ints
from fecli.data import MISSING, Batch, Change, Context
from fecli.numerics.text_hashes import text_hashes
from fecli.options import option
from fecli.stages.columnwise import ColumnFit, Columnwise, Rule, fit_each
from fecli.stages.encode.pooling import Encoder, MaxLevels, PoolingEncoder, Slots, in_place_of
from fecli.stages.method import Fit


class Flags(Rule, frozen=True, tag="flags"):
    slots: Slots
    outputs: list[str]  # for the last slots; with none, the second slot's flag takes the name

    sets_scale = True

    def writes(self, name: str) -> Iterable[str]:
        return self.outputs or [name]

    def apply(self, batch: Batch, name: str) -> Change:
        codes, unseen = self.slots.find(batch, name)
        outputs = self.outputs or [name]
        first = len(self.slots) - len(outputs)
        flags = _flags(codes, outputs, first)
        if first and (missing := codes == MISSING).any():
            # All zeros stands for the first category here, so it cannot stand for a missing value
            # too.
            flags = {output: np.where(missing, np.nan, flags[output]) for output in outputs}
        return in_place_of(name, flags, {"unseen": unseen})


class Buckets(Rule, frozen=True, tag="buckets"):
    outputs: list[str]

    sets_scale = True

    def writes(self, name: str) -> Iterable[str]:
        return self.outputs

    def apply(self, batch: Batch, name: str) -> Change:
        categories = batch.categories(name)
        hashes = text_hashes(categories.names)
        codes = (
            np.append(hashes % len(self.outputs), MISSING).astype(np.int16).take(categories.codes)
        )
        return in_place_of(name, _flags(codes, self.outputs), {})


def _flags(codes: Ints, outputs: list[str], first: int = 0) -> dict[str, NDArray[Any]]:
    return {output: codes == code for code, output in enumerate(outputs, first)}


class Flagging(Columnwise[Flags | Buckets], frozen=True, tag="flags"):
    @classmethod
    def named(cls, rules: dict[str, Flags | Buckets], batch: Batch) -> "Flagging":
        """Turn each rule's outputs, which are bare categories so far, into free column names."""
        claim = batch.name_set().claim
        return cls(
            {
                name: replace(
                    rule, outputs=[claim(f"{name}_{category}") for category in rule.outputs]
                )
                for name, rule in rules.items()
            }
        )


class OneHot(PoolingEncoder, frozen=True, tag="onehot"):
    """A 0/1 column NAME_CATEGORY for each category, in sorted order.

    A missing value gives all zeros, and so does an unseen category, unless rare categories were
    pooled as NAME_other. With --drop-first all zeros means the first category, and a missing value
    stays missing. A numeric column is encoded when -c names it.
    """

    term = "独热编码"
    example = "flows.csv -t attack -c protocol,service"
    joins_pairs: ClassVar[bool] = False

    max_levels: MaxLevels = 50
    drop_first: Annotated[bool, option("Leave out the first category's column.")] = False

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        def fit_column(name: str) -> ColumnFit[Flags | Buckets]:
            slots, _ = self.pool(batch, name)
            categories = slots.names()
            if self.joins_pairs and len(categories) == 2:
                categories = []
            elif self.drop_first and len(categories) > 1:
                categories = categories[1:]
            return ColumnFit(Flags(slots, categories), slots.describe())

        return fit_each(lambda rules: Flagging.named(rules, batch), batch, columns, fit_column)


class Binarize(OneHot, frozen=True, tag="binarize"):
    """As onehot, but two categories make one column under the original name.

    It is 1 for the second category in sorted order and 0 for any other, and a missing value stays
    missing.
    """

    term = "标签二值化"
    example = "flows.csv -t attack -c protocol"
    joins_pairs = True


class Hash(Encoder, frozen=True, tag="hash"):
    """The hashing trick: 0/1 columns NAME_0, NAME_1..., chosen by CRC-32 modulo --buckets.

    No category is stored and none is unseen, but categories may share a column. A missing value
    gives all zeros.
    """

    example = "flows.csv -t attack -c source --buckets 8"

    buckets: Annotated[int, option("The number of columns.", ge=1, le=10_000)] = 16

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        fit = ColumnFit[Flags | Buckets](Buckets([str(bucket) for bucket in range(self.buckets)]))
        return fit_each(lambda rules: Flagging.named(rules, batch), batch, columns, lambda _: fit)
