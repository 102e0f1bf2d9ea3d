"""What all encoders share: each category gets a slot, and the rare ones get one together."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from fecli.arrays import Ints
from fecli.data import MISSING, UNSEEN, Batch, Change, NameSet, Values, Vocabulary
from fecli.data.selectors import FEATURES, TEXT
from fecli.errors import DataError, quote
from fecli.options import option
from fecli.stages.method import ColumnMethod

MinCount = Annotated[int, option("Pool categories with fewer rows than this as 'other'.", ge=1)]
MaxLevels = Annotated[
    int | None,
    option("Keep at most this many categories, 'other' included; pool the rarest.", ge=2),
]


class Slots(msgspec.Struct, frozen=True):
    """The kept categories have the slots from 0, and the pooled ones share the next."""

    vocabulary: Vocabulary  # the kept categories, then the pooled ones
    kept: int
    refuses_unseen: bool

    def __len__(self) -> int:
        return min(self.kept + 1, len(self.vocabulary))

    def names(self) -> list[str]:
        kept = self.vocabulary.levels[: self.kept]
        return kept if len(self) == self.kept else [*kept, NameSet(kept).claim("other")]

    def describe(self) -> dict[str, Any]:
        return {"levels": self.names(), "pooled": len(self.vocabulary) - self.kept}

    def find(self, batch: Batch, name: str, pools_unseen: bool = True) -> tuple[Ints, int]:
        """Each row's slot or MISSING, and the number of rows whose category is unseen.

        Those have the slot after the kept categories, which is `other` if there is one; or unless
        they are pooled, the one after all.
        """
        categories = batch.categories(name)
        codes = self.vocabulary.codes(categories)
        if (unseen := codes == UNSEEN).any() and self.refuses_unseen:
            row = int(unseen.argmax())
            unknown = quote(categories.names[categories.codes[row]])
            raise DataError(
                f"{batch.place(row, name)}: the category {unknown} was not in the training rows. "
                "Learn with --unseen default to accept such categories."
            )
        slots = np.minimum(codes, self.kept)
        slots[unseen] = self.kept if pools_unseen else len(self)
        return slots, int(np.count_nonzero(unseen))


class Encoder(ColumnMethod, frozen=True):
    stage = "encode"
    weighting = "native"
    kinds = TEXT
    named_kinds = FEATURES


class PoolingEncoder(Encoder, frozen=True):
    min_count: MinCount = 1
    max_levels: MaxLevels = None
    unseen: Annotated[
        Literal["default", "error"],
        option("What apply does with a category that was not in the training rows."),
    ] = "default"

    def pool(self, batch: Batch, name: str) -> tuple[Slots, Ints]:
        """The slots for a training column, and each row's slot."""
        counts = (categories := batch.categories(name)).weighed(batch.weights)
        is_kept = counts.clip(min=1) >= self.min_count  # by default even the lightest is kept
        if self.max_levels and len(categories.names) > self.max_levels:
            is_kept[np.argsort(-counts, kind="stable")[self.max_levels - 1 :]] = False
        kept, names, codes = int(is_kept.sum()), categories.names, categories.codes
        if kept < len(names):
            names = [names[at] for at in np.argsort(~is_kept, kind="stable").tolist()]
            slots = np.append(np.where(is_kept, is_kept.cumsum() - 1, kept), MISSING)
            codes = slots.astype(np.int32).take(codes)
        return Slots(Vocabulary(names), kept, self.unseen == "error"), codes


def in_place_of(name: str, columns: Mapping[str, Values], counts: dict[str, int]) -> Change:
    """The change that puts these columns where `name` stood. A lone one may keep that name."""
    if name in columns:
        return Change(rewritten=dict(columns), counts={name: counts})
    return Change(made_from={name: dict(columns)}, removed=[name], counts={name: counts})
