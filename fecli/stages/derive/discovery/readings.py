"""Features that are read from one column: the parts of dates, of addresses and of text."""

from collections.abc import Iterator
from typing import get_args

from fecli.data.identifiers import is_named_like_id
from fecli.data.string_kinds import string_kind
from fecli.stages.common.date_like import is_date
from fecli.stages.derive.date import Date
from fecli.stages.derive.date import Part as DatePart
from fecli.stages.derive.discovery.bench import Bench
from fecli.stages.derive.discovery.features import Proposal
from fecli.stages.derive.ip import Ip
from fecli.stages.derive.ngrams import Ngrams
from fecli.stages.derive.text import Part as TextPart
from fecli.stages.derive.text import Text
from fecli.stages.derive.url import Url

_MOST_CATEGORIES = 40  # text of fewer distinct values is not taken apart
_SHORT_TEXT, _LONG_TEXT = 5, 100  # characters, on average
_DATE_PARTS: list[DatePart] = ["days", "year", "month", "day", "weekday", "hour", "minute"]


def dates(bench: Bench) -> Iterator[Proposal]:
    """Of --time, only the parts that come round again."""
    time = bench.context.time.columns[:1] if bench.context.time else []
    names = [name for name in bench.raw if is_date(bench.batch, name)]
    for name in time + names[: bench.effort.parents // 2]:
        for part in _DATE_PARTS[2 * (name in time) :]:
            what = "days since 1970" if part == "days" else part
            yield Proposal(f"the {what} of {name}", [Date(columns=[name], parts=[part])])


def strings(bench: Bench) -> Iterator[Proposal]:
    batch = bench.batch
    varied = [
        name
        for name in dict.fromkeys([*(n for n in bench.raw if n not in bench.blocks), *bench.ranked])
        if name in bench.raw
        and batch.kind(name) == "text"
        and len(batch.categories(name).names) > _MOST_CATEGORIES
        and not is_date(batch, name)
        and (string_kind(batch, name) or not is_named_like_id(batch, name))
    ]
    for name in varied[: bench.effort.parents // 2]:
        kind, texts = string_kind(batch, name), batch.categories(name).names
        if kind == "address":
            yield Proposal(f"the kind and the networks of {name}", [Ip(columns=[name])])
            continue
        if (length := sum(map(len, texts)) / len(texts)) < _SHORT_TEXT and not kind:
            continue
        ngrams = Ngrams(columns=[name], analyzer="word" if length > _LONG_TEXT else "char")
        yield Proposal(f"a linear model's score from the n-grams of {name}", [ngrams])
        if kind == "url":
            yield Proposal(f"the parts of the URL {name}", [Url(columns=[name])])
        for part in get_args(TextPart) if name not in bench.blocks else ():
            step = Text(columns=[name], parts=[part])
            yield Proposal(f"the {part.replace('_', ' ')} of {name}", [step])
