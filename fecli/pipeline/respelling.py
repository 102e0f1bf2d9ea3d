"""A category that training never saw is read as the one learned category that it can mean.

Scored rows and deployed rows both come through here, before any step. The cells keep their text.
"""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress

from msgspec.structs import replace

from fecli.data import Batch, Categories, Context
from fecli.data.schema import BOOLEANS
from fecli.drift.reference import CategoryBins
from fecli.pipeline.recipe import Step

_PLAIN_BOOLEAN = {word: BOOLEANS[0][at] for pair in BOOLEANS for at, word in enumerate(pair)}
_CASES = (str.lower, str.upper, str.title, str.capitalize)


def respell(batch: Batch, learned: Mapping[str, CategoryBins]) -> Batch:
    """`learned` has the training rows' categories for some of the batch's categorical columns."""
    columns = dict(batch.columns)
    for name, known in learned.items():
        categories = batch.categories(name)
        unseen = list(compress(categories.names, (~known.has(categories.names)).tolist()))
        if unseen and (meant := meanings(unseen, known)):
            names = [meant.get(each, each) for each in categories.names]
            columns[name] = replace(columns[name], values=Categories.of(categories.codes, names))
    return batch.with_columns(columns)


def meanings(unseen: Sequence[str], known: CategoryBins) -> dict[str, str]:
    """The learned category that each of these stands for, where there is exactly one."""
    return (_among_few if known.names else _among_many)(unseen, known)


def respell_held_out(
    held: Batch, train: Batch, context: Context, steps: Sequence[Step], read: Iterable[str]
) -> Batch:
    """As `apply` will, given the training rows and the columns that the steps and a model read."""
    spared = {name for name, role in context.roles().items() if role in ("time", "target")}
    spared |= verbatim_columns(steps)
    texts = [n for n in read if n in train and n not in spared and train.kind(n) == "text"]
    novel = [
        n for n in texts if not set(held.categories(n).names) <= set(train.categories(n).names)
    ]
    learned = {
        name: CategoryBins.fit(train, name) for name in novel if train.categories(name).names
    }
    return respell(held, learned)


def verbatim_columns(steps: Iterable[Step]) -> set[str]:
    return {name for step in steps for name in step.learned.verbatim()}


def _among_few(unseen: Sequence[str], known: CategoryBins) -> dict[str, str]:
    plain = {name: _plain(name) for name in known.names}
    words = set(plain.values())
    # T is a boolean beside F, but not beside A, C and G. A third word may fill missing values.
    has_pair = len(words) <= 3 and any(words.issuperset(pair) for pair in BOOLEANS)
    synonyms = _PLAIN_BOOLEAN if has_pair or words <= set(BOOLEANS[0]) else {}
    alike: dict[str, list[str]] = {}
    for name, word in plain.items():
        for key in {word, synonyms.get(word, word)}:
            alike.setdefault(key, []).append(name)
    words_of = {name: _plain(name) for name in unseen}
    found = {n: alike.get(w) or alike.get(synonyms.get(w, w), []) for n, w in words_of.items()}
    return {name: each[0] for name, each in found.items() if len(each) == 1}


def _among_many(unseen: Sequence[str], known: CategoryBins) -> dict[str, str]:
    """Only the hashes of many categories are kept, so the usual letter cases are tried."""
    cased = [name for name in unseen if name.lower() != name.upper()]
    found: dict[str, set[str]] = {}
    for case in _CASES:
        tried = list(map(case, cased))
        for at in known.has(tried).nonzero()[0].tolist():
            found.setdefault(cased[at], set()).add(tried[at])
    return {name: each.pop() for name, each in found.items() if len(each) == 1}


def _plain(name: str) -> str:
    plain = unicodedata.normalize("NFKC", name).casefold().removesuffix(".")
    return plain.removesuffix(" 00:00:00")  # a day, in a column of timestamps
