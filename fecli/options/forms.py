"""The types that an option may have, and how a word is read as one of them."""

import math
import unicodedata
from typing import Any

from msgspec import inspect as types

from fecli.errors import quote, suggestion
from fecli.options.settings import keyword

Forms = tuple[types.Type, ...]

_SWITCHES = dict.fromkeys(["true", "yes", "on", "1"], True)
_SWITCHES |= dict.fromkeys(["false", "no", "off", "0"], False)
_NOUNS = {
    types.FloatType: "a number",
    types.IntType: "a whole number",
    types.BoolType: "true or false",
}
_MOST_EXACT = 2**53


def forms_of(form: types.Type) -> Forms:
    """The members of a union, None aside."""
    if isinstance(form, types.Metadata):
        return forms_of(form.type)
    if isinstance(form, types.UnionType):
        return tuple(each for member in form.types for each in forms_of(member))
    return () if isinstance(form, types.NoneType) else (form,)


def choices_of(forms: Forms) -> dict[str, Any]:
    """The literal values, by their spelling."""
    literals = [form for form in forms if isinstance(form, types.LiteralType)]
    return {str(value): value for form in literals for value in form.values}


def read_word(text: str, forms: Forms) -> Any:
    """The word as the narrowest form that takes it."""
    word, choices, kinds = keyword(text), choices_of(forms), {type(form) for form in forms}
    for spelling, value in choices.items():
        if keyword(spelling) == word:
            return value
    if types.BoolType in kinds and word in _SWITCHES:
        return _SWITCHES[word]
    number = _as_number(text)
    is_whole = types.IntType in kinds and number.is_integer()
    if is_whole and abs(number) < _MOST_EXACT:
        return int(number)
    if types.FloatType in kinds and math.isfinite(number):
        return number
    if types.StrType in kinds:
        return text
    if is_whole:
        raise ValueError(f"{quote(text)} is too large. Give at most 15 digits.")
    if nouns := [noun for kind, noun in _NOUNS.items() if kind in kinds]:
        raise ValueError(f"{quote(text)} is not {' or '.join([*nouns, *choices])}.")
    raise ValueError(f"{quote(text)} is unknown. {suggestion(text, choices)}")


def _as_number(text: str) -> float:
    try:
        return float(unicodedata.normalize("NFKC", text))
    except ValueError:
        return math.nan
