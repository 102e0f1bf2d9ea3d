"""What all outlier methods share: they can say which columns made a row odd."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, NameSet, Values
from fecli.options import option
from fecli.stages.common.reasons import (
    MOST_REASONS,
    describe_reasons,
    reason_columns,
    reason_names,
)
from fecli.stages.method import Learned, Output

Explain = Annotated[
    int | None,
    option(
        "Add the N columns that made each row most anomalous, as reason_1...", ge=1, le=MOST_REASONS
    ),
]
Sources = Mapping[str, Sequence[str]]  # the input columns of each computed column
_ODDEST, _REASONS = 20, 3


class Reasons(msgspec.Struct, frozen=True):
    names: list[str]  # of the columns that are added: a reason, then its effect, and so on
    sources: dict[str, list[str]]


class Finder(Learned, frozen=True, kw_only=True):
    finds_outliers = True

    reasons: Reasons | None = None

    def judged(self) -> list[str]:
        raise NotImplementedError

    def effects(self, batch: Batch) -> Floats:
        """How odd each `judged` column makes each row, from 0."""
        raise NotImplementedError

    def explaining(self, count: int | None, free: NameSet, sources: Sources) -> Self:
        """The same, but it adds that many reasons."""
        if count is None:
            return self
        own = {name: list(sources[name]) for name in self.judged() if name in sources}
        reasons = Reasons([free.claim(name) for name in reason_names(count)], own)
        return msgspec.structs.replace(self, reasons=reasons)

    def diagnostics(self, *names: str) -> dict[str, Output]:
        """What it writes: these columns, and any reasons."""
        written = [*names, *(self.reasons.names if self.reasons else [])]
        return dict.fromkeys(written, Output(self.judged(), "diagnostic"))

    def explain(self, batch: Batch) -> dict[str, Values]:
        if self.reasons is None:
            return {}
        names = self.reasons.names
        columns = reason_columns(*self._traced(batch, self.reasons.sources), len(names) // 2)
        return dict(zip(names, columns.values(), strict=True))

    def oddest(self, batch: Batch, rows: Ints, scores: Floats) -> list[dict[str, Any]]:
        """For the report: those of the rows that score highest. They count from 1."""
        order = np.flatnonzero(scores >= np.sort(scores)[-_ODDEST:].min(initial=np.inf))
        order = order[np.argsort(-scores[order], kind="stable")[:_ODDEST]]
        shown = batch.take(rows[order])
        reasons = describe_reasons(*self._traced(shown, batch.sources), _REASONS)
        listed = zip(shown.row_ids.tolist(), scores[order].tolist(), reasons, strict=True)
        # The copies of a weighted row share its number.
        found = {row: {"row": row + 1, "score": s, "reasons": why} for row, s, why in listed}
        return list(found.values())

    def _traced(self, batch: Batch, sources: Sources) -> tuple[Floats, list[str]]:
        """The effects by input column. The sources of a computed column share its effect."""
        totals: dict[str, Floats] = {}
        for column, effects in zip(self.judged(), self.effects(batch).T, strict=True):
            for name in (shared := sources.get(column) or [column]):
                totals[name] = totals.get(name, 0.0) + effects / len(shared)
        return np.reshape([*totals.values()], (len(totals), len(batch))).T, list(totals)
