"""What needs care in a column, in plain words."""

import shlex
from collections.abc import Iterator

from fecli.data import Batch, Target
from fecli.data.identifiers import is_identifier, names_rows
from fecli.data.string_kinds import StringKind, rarely_repeats, string_kind
from fecli.errors import quote
from fecli.profiling.columns import ColumnProfile
from fecli.stages.common.date_like import looks_like_dates

IDENTIFIER, CONSTANT, EMPTY, DATES = "identifier", "constant", "empty", "dates"
SENTINEL, LEAK, MIXED = "likely sentinel", "likely leak", "nearly numeric"
MANY_CATEGORIES, SKEWED, SPARSE = "many categories", "skewed", "mostly missing"
ZEROS = "impossible zeros"
FREE_TEXT, URLS, ADDRESSES = "free text", "URLs", "addresses"

_STRINGS: dict[StringKind, tuple[str, str]] = {
    "free text": (FREE_TEXT, "learn from it with derive -m ngrams, text or extract"),
    "url": (URLS, "take them, or domains, apart with derive -m url; learn from them with ngrams"),
    "address": (ADDRESSES, "derive -m ip gives their kinds and networks"),
}

_MOST_CATEGORIES = 50
_MOST_SKEW = 2

Findings = Iterator[tuple[str, str]]


def of_feature(batch: Batch, column: ColumnProfile, is_leak: bool, may_count: bool) -> Findings:
    """`may_count` is false where counters are all that there is to learn from."""
    if not column.distinct:
        yield EMPTY, "no row has a value"
        return
    if looks_like_dates(batch, column.name):
        yield DATES, "name it with --time, or take it apart with derive -m date"
    elif column.distinct > 1 and (kind := string_kind(batch, column.name)):
        yield _STRINGS[kind]
        if not rarely_repeats(batch, column.name):
            yield from _of_categories(column)
    elif column.distinct > 1 and (is_identifier if may_count else names_rows)(batch, column.name):
        yield IDENTIFIER, "it identifies rows, so stages skip it"
        return
    elif column.kind == "mixed":
        yield MIXED, batch.why_not_numbers(column.name).removesuffix(".")
    elif column.kind == "text":
        yield from _of_categories(column)
    if is_leak:
        yield LEAK, "it alone nearly determines the target"
    yield from _of_values(column)


def of_target(batch: Batch, column: ColumnProfile, target: Target) -> Findings:
    if target.is_binary:
        yield "target", f"two classes, of which {quote(target.classes[1])} is positive"
    elif target.classes:
        yield "target", f"classes, {len(target.classes):,} in all"
    else:
        yield "target", "numeric"
    if column.missing:
        yield "unlabelled", f"{column.missing:,} of the rows have no target"
    if target.classes and column.distinct > 1 and not (target.positive or target.negative):
        labels = batch.categories(column.name)
        rarest = int(labels.counts.argmin())
        if (count := int(labels.counts[rarest])) < 0.1 * labels.counts.max():
            yield "rare class", f"{quote(labels.names[rarest])} has only {count:,} of the rows"
    yield from _of_values(column)


def _of_categories(column: ColumnProfile) -> Findings:
    if column.distinct > _MOST_CATEGORIES:
        yield MANY_CATEGORIES, f"{column.distinct:,} are too many for a column each"


def _of_values(column: ColumnProfile) -> Findings:
    if column.distinct == 1:
        yield (
            CONSTANT,
            "one value" + (" where it is not missing" if column.missing else " throughout"),
        )
    if column.missing_share > 0.5:
        yield SPARSE, f"{column.missing_share:.1%} of its values are missing"
    if sentinels := column.figures.get("sentinels"):
        counts = " and ".join(
            f"{text} ({count:,} of the rows)" for text, count in sentinels.items()
        )
        flags = " ".join("--na " + shlex.quote(f"{column.name}={text}") for text in sentinels)
        yield SENTINEL, f"{counts} may mean missing. If so, add {flags}"
    elif zeros := column.figures.get("odd_zeros"):
        flag = "--na " + shlex.quote(f"{column.name}=0")
        yield (
            ZEROS,
            f"0 ({zeros:,} of the rows) is far from the rest. If it means missing, add {flag}",
        )
    elif abs(skew := column.figures.get("skew") or 0) > _MOST_SKEW and "lower" in column.figures:
        yield SKEWED, f"a long tail of {'high' if skew > 0 else 'low'} values"
