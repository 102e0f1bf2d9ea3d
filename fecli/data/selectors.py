"""Decides which columns a method works on, and why the others are left alone."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from fecli.data.batch import Batch
from fecli.data.bookkeeping import TARGET_COPY, bookkeeping, refuse_unsettled_weights
from fecli.data.identifiers import is_counter, is_identifier, names_rows
from fecli.data.roles import Context
from fecli.data.schema import Kind
from fecli.data.timestamps import is_timestamp
from fecli.errors import DataError, UsageError, quote

NUMBERS: frozenset[Kind] = frozenset({"number"})
TEXT: frozenset[Kind] = frozenset({"text"})
FEATURES = NUMBERS | TEXT
ANY: frozenset[Kind] = FEATURES | {"empty"}

SPLIT_NAME = re.compile(r"split(_\d+)?")
_SET_ASIDE = TARGET_COPY, "identifier"  # the roles that are no step's bookkeeping
_REASONS = {"empty": "all missing", "mixed": "nearly numeric"}


@dataclass(frozen=True)
class Selection:
    columns: list[str]  # in the table's order
    skipped: dict[str, str]  # the columns passed over, each with its reason
    warnings: list[str]


def reserved(batch: Batch, context: Context) -> dict[str, str]:
    """The columns that have a role or are fecli's own bookkeeping, each with the reason."""
    own = dict.fromkeys(
        [*filter(SPLIT_NAME.fullmatch, batch.names), *bookkeeping(batch, context)], "bookkeeping"
    )
    own |= {n: role for n, role in batch.roles.items() if role in _SET_ASIDE and n in batch}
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
        if skipped.get(name) == TARGET_COPY:
            warnings.append(
                f"column {quote(name)} is the target with its labels renamed, and is left out. If "
                "it is known at the time of prediction, name it with --feature."
            )
    batch.load_kinds(name for name in candidates if name not in skipped)
    by_kind = {"@number", "@text"}.intersection(patterns)
    for name in batch.names if by_kind else candidates:
        if name not in roles and not asked.get(name) and batch.kind(name) == "mixed":
            if not batch.source.format(batch.columns[name].origin or name).has_few_values:
                raise DataError(batch.why_not_numbers(name))
            warnings.append(f"{batch.why_not_numbers(name)} The column is skipped.")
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
    if len(usable := [name for name in candidates if name not in skipped]) > 1:
        batch.load(usable)  # in one pass; a lone column may never be needed as categories
    unasked = [name for name in usable if not asked.get(name)]
    skipped |= {name: "identifier" for name in unasked if names_rows(batch, name)}
    left = [name for name in unasked if name not in skipped]
    rising = {name: "identifier" for name in left if is_counter(batch, name)}
    rising |= {n: "timestamp" for n in left if n not in context.feature and is_timestamp(batch, n)}
    if rising and not _are_only_candidates(batch, context):
        skipped |= rising
    columns = [name for name in candidates if name not in skipped]
    refuse_unsettled_weights(batch, context, columns, [n for n in asked if asked[n]])
    return Selection(columns, {n: skipped[n] for n in candidates if n in skipped}, warnings)


def _are_only_candidates(batch: Batch, context: Context) -> bool:
    """Whether the input has no feature but counters and timestamps."""
    batch = batch.as_read()
    roles = reserved(batch, context)
    others = (name for name in batch.names if name not in roles)
    return all(
        batch.kind(name) == "empty" or is_identifier(batch, name) or is_timestamp(batch, name)
        for name in others
    )
