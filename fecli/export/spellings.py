"""Other spellings of learned categories. SQL cannot fold Unicode, so they are listed beforehand."""

import re
import string
import unicodedata
from collections.abc import Sequence

from fecli.data.schema import BOOLEANS
from fecli.drift.reference import CategoryBins
from fecli.export.lookups import lookup
from fecli.export.terms import Term, case, text_function
from fecli.pipeline.respelling import meanings

_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_FEW = 12
_MIDNIGHT = " 00:00:00"


def respelled(x: Term, names: Sequence[str], known: CategoryBins) -> Term:
    """Whatever is listed, `apply`'s own rule says what it means."""
    words = [word for pair in BOOLEANS for word in pair]
    spellings = sorted({each for name in [*names, *words] for each in _spellings(name)})
    composed = [unicodedata.normalize("NFC", each) for each in spellings]
    is_known = dict(zip(composed, known.has(composed).tolist(), strict=True))
    meant = meanings([each for each, seen in is_known.items() if not seen], known)

    by_key: dict[str, set[str | None]] = {}
    for spelling, read in zip(spellings, composed, strict=True):
        for key in () if is_known[read] else _keys(spelling):
            by_key.setdefault(key, set()).add(meant.get(read))
    folded = {key: name for key, (name, *others) in by_key.items() if name and not others}
    exact = {
        spelling: read
        for spelling, read in zip(spellings, composed, strict=True)
        if is_known[read] and any(folded.get(key, spelling) != read for key in _keys(spelling))
    }
    found = _looked_up(text_function("lower", x), folded, x)
    if len(names) > _FEW:
        return _looked_up(x, exact, found)
    return case([(x.among(names), x)], _looked_up(x, exact, found)) if folded or exact else x


def _looked_up(x: Term, table: dict[str, str], default: Term) -> Term:
    """A few categories each get a line. Many are searched."""
    names = sorted(set(table.values()))
    if len(names) > _FEW:
        return lookup(x.named("spelling"), table).otherwise(default)
    return case([(x.among(sorted(k for k in table if table[k] == n)), n) for n in names], default)


def _keys(spelling: str) -> set[str]:
    """Some engines lower only the letters A to Z, and some each letter without its neighbours."""
    alone = "".join(each.lower()[0] for each in spelling)
    return {spelling.lower(), spelling.translate(_ASCII_LOWER), alone}


def _spellings(name: str) -> set[str]:
    plain = unicodedata.normalize("NFKC", name)
    stem = plain.removesuffix(".").removesuffix(_MIDNIGHT)
    forms = {name, plain, stem, f"{stem}.", stem.translate(_FULL_WIDTH)}
    if re.fullmatch(r"[\d/.-]{8,10}", stem):
        forms.add(stem + _MIDNIGHT)
    cases = (str, str.lower, str.upper, str.title, str.capitalize, str.swapcase, str.casefold)
    cased = {recase(form) for form in forms for recase in cases}
    return cased | {unicodedata.normalize("NFD", each) for each in cased}
