"""Decides which columns a method works on, and why the others are left alone."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from fecli.data.batch import Batch
from fecli.data.bookkeeping import bookkeeping, refuse_unsettled_weights
from fecli.data.levels import Levels
from fecli.data.roles import Context
from fecli.data.schema import Kind
from fecli.errors import DataError, UsageError, quote

NUMBERS: frozenset[Kind] = frozenset({"number"})
TEXT: frozenset[Kind] = frozenset({"text"})
FEATURES = NUMBERS | TEXT
ANY: frozenset[Kind] = FEATURES | {"empty"}

_SPLIT = re.compile(r"split(_\d+)?")
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*|unnamed: \d+)|.*[a-z\d](Id|ID)", re.DOTALL
)
_REASONS = {"empty": "all missing", "mixed": "nearly numeric"}


@dataclass(frozen=True)
class Selection:
    columns: list[str]  # in the table's order
    skipped: dict[str, str]  # the columns passed over, each with its reason
    warnings: list[str]


def reserved(batch: Batch, context: Context) -> dict[str, str]:
    """The columns that have a role or are fecli's own bookkeeping, each with the reason."""
    own = dict.fromkeys(
        [*filter(_SPLIT.fullmatch, batch.names), *bookkeeping(batch, context)], "bookkeeping"
    )
    return own | {name: role for name, role in context.roles().items() if name in batch}


def choose_columns(
    batch: Batch,
    context: Context,
    patterns: Sequence[str] = (),
    kinds: Collection[Kind] = FEATURES,
    named_kinds: Collection[Kind] | None = None,
    flag: str = "--columns",
) -> Selection:
    """The columns that the patterns mean, or without patterns every feature of those kinds.

    A column that is named outright may have a role, be an identifier, or be of `named_kinds`.
    """
    asked = batch.name_set().expand(patterns, flag, batch.of_kind)
    candidates = [name for name in batch.names if name in asked or not patterns]
    roles = reserved(batch, context)
    skipped, warnings = {}, []
    for name in candidates:
        if asked.get(name) and roles.get(name) == "excluded":
            raise UsageError(f"{flag}: {quote(name)} is also in --exclude. Keep one of the two.")
        if not asked.get(name) and name in roles:
            skipped[name] = roles[name]
    batch.load_kinds(name for name in candidates if name not in skipped)
    for name in candidates:
        if name in skipped:
            continue
        kind = batch.kind(name)
        if kind in ((named_kinds or kinds) if asked.get(name) else kinds):
            continue
        if asked.get(name) and kind != "empty":
            not_text = f"column {quote(name)} holds numbers, and text is needed here. Add --text."
            raise DataError(not_text if kind == "number" else batch.why_not_numbers(name))
        skipped[name] = _REASONS.get(kind, kind)
        if kind == "mixed":
            warnings.append(f"{batch.why_not_numbers(name)} The column is skipped.")
    if len(usable := [name for name in candidates if name not in skipped]) > 1:
        batch.load(usable)  # in one pass; a lone column may never be needed as levels
    skipped |= {n: "identifier" for n in usable if not asked.get(n) and is_identifier(batch, n)}
    columns = [name for name in candidates if name not in skipped]
    refuse_unsettled_weights(batch, context, columns, [n for n in asked if asked[n]])
    return Selection(columns, {n: skipped[n] for n in candidates if n in skipped}, warnings)


def is_identifier(batch: Batch, name: str) -> bool:
    """Named like an id and at least 90% distinct, or all-distinct text in over 50 rows."""
    origin = batch.columns[name].origin
    like_id = bool(_ID_NAME.fullmatch(name)) or origin in batch.source.text.unnamed
    if origin is None or not (like_id or batch.kind(name) == "text"):
        return False
    # The copies in a bootstrap sample do not make an id repeat.
    if not isinstance(batch.rows, range) and (np.diff(np.sort(batch.rows)) == 0).any():
        batch = batch.take(np.unique(batch.rows, return_index=True)[1])
    values = batch.values(name)
    if isinstance(values, Levels):
        distinct, present = len(values.names), int(values.counts.sum())
    elif (values[1:] > values[:-1]).all():
        distinct = present = len(values)
    else:
        known = np.sort(values[~np.isnan(values)])
        distinct, present = int(np.count_nonzero(np.diff(known))) + 1, len(known)
    return distinct >= 0.9 * present > 0 if like_id else distinct == present > 50
