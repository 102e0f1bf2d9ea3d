"""Tells addresses, URLs and free text from identifiers and categories."""

from typing import Literal

from fecli.data import arrow
from fecli.data.addresses import Addresses
from fecli.data.batch import Batch
from fecli.data.identifiers import is_named_like_id
from fecli.data.urls import SuffixList, Urls

StringKind = Literal["address", "url", "free text"]

_SAMPLE = 200
_MOST = 0.8  # of the distinct values; logs hold some junk
_MOST_CATEGORIES = 40
_SOME = 0.3
# Two words, a path, a query, or a script that has no spaces.
_PROSE = r"\pL{2}.*\s.*\pL|^/|\pL=[^=]|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{2}"
_FEW_LENGTHS = 3


def string_kind(batch: Batch, name: str) -> StringKind | None:
    """What a text column holds, from a sample of its distinct values. None for other columns.

    Domain names count as URLs, and paths and payloads as free text. Dates are not looked for.
    """
    if batch.kind(name) != "text" or not (names := batch.categories(name).names):
        return None
    sample = names[:: -(-len(names) // _SAMPLE)]
    texts = arrow.texts(sample)
    if arrow.matches(texts, "[.:]").mean() >= _MOST:
        if (Addresses.of(texts).version > 0).mean() >= _MOST:
            return "address"
        if _are_urls(Urls.of(sample)):
            return "url"
    if len(names) <= _MOST_CATEGORIES or is_named_like_id(batch, name):
        return None
    # Keys that a program makes have digits, or one length. Names and bare labels have neither.
    is_wordy = arrow.matches(texts, r"\d").mean() < 0.5 and len({*map(len, sample)}) > _FEW_LENGTHS
    is_free = arrow.matches(texts, _PROSE).mean() >= _SOME or (
        is_wordy and rarely_repeats(batch, name)
    )
    return "free text" if is_free else None


def rarely_repeats(batch: Batch, name: str) -> bool:
    """Whether a text column has too few rows of each value to serve as categories."""
    texts = batch.categories(name)
    return len(texts.names) > max(int(texts.counts.sum()) / 2, _MOST_CATEGORIES)


def _are_urls(urls: Urls) -> bool:
    """File names such as report.pdf look like domains, but for their suffixes."""
    if (is_url := urls.is_valid & (arrow.lengths(urls.hosts) > 0)).mean() < _MOST:
        return False
    suffixes = SuffixList.packaged()
    is_known = [suffixes.labels(host, accept_unknown=False) > 0 for host in urls.hosts.to_pylist()]
    return bool((is_url & (urls.has_scheme | urls.is_address | is_known)).mean() >= _MOST / 2)
