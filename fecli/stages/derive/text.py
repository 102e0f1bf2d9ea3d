"""Statistics that describe the characters of text."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Annotated, Literal, get_args

import msgspec
import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Change, Context, Values
from fecli.data.selectors import TEXT
from fecli.numerics.characters import Characters, text_blocks
from fecli.numerics.distribution import run_starts
from fecli.options import option
from fecli.stages.columnwise import Columnwise, Rule
from fecli.stages.method import ColumnMethod, Fit

Part = Literal[
    "length",
    "entropy",
    "digit_share",
    "word_count",
    "vowel_share",
    "capital_share",
    "symbol_share",
    "consonant_run",
]
_PARTS: list[Part] = list(get_args(Part))
_TEXTS = 2048  # so many at a time, so that a text's number and a code point share 32 bits
_POINT_BITS = 21
_DIGIT, _SPACE, _VOWEL, _CONSONANT, _CAPITAL, _SYMBOL = (1 << bit for bit in range(6))


@cache
def _traits(character: str) -> int:
    base = unicodedata.normalize("NFKD", character)[0].lower() if character.isalpha() else "?"
    is_plain = character.isspace() or unicodedata.category(character)[0] in "LMN"
    return (
        _DIGIT * character.isdigit()
        | _SPACE * character.isspace()
        | _VOWEL * (base in "aeiouæøœı")
        | _CONSONANT * (base in "bcdfghjklmnpqrstvwxyzßłđ")
        | _CAPITAL * character.isupper()
        | _SYMBOL * (not is_plain)
    )


def _measure(texts: Sequence[str]) -> Floats:
    """A line for each part, from all the texts' characters laid end to end."""
    characters = Characters.of(texts)
    owners, sizes = characters.owners, np.maximum(characters.lengths, 1)
    traits = characters.classify(_traits)

    def share(trait: int) -> Floats:
        shares: Floats = np.bincount(owners.compress(traits & trait), minlength=len(texts)) / sizes
        return shares

    pairs = np.sort(owners << _POINT_BITS | characters.points)
    starts = run_starts(pairs)
    shares = np.diff(starts, append=len(pairs)) / sizes[owners[starts]]
    entropy = np.bincount(owners[starts], -shares * np.log2(shares), len(texts))

    words = np.bincount(owners[characters.runs(traits & _SPACE == 0)[0]], minlength=len(texts))
    starts, ends = characters.runs(traits & _CONSONANT > 0)
    longest = np.zeros(len(texts), np.intp)
    np.maximum.at(longest, owners[starts], ends - starts)
    digits, *others = map(share, [_DIGIT, _VOWEL, _CAPITAL, _SYMBOL])
    return np.stack([characters.lengths, entropy, digits, words, *others, longest])


class Measures(Rule, frozen=True):
    outputs: dict[Part, str]

    def writes(self, name: str) -> Iterable[str]:
        return self.outputs.values()

    def apply(self, batch: Batch, name: str) -> Change:
        categories = batch.categories(name)
        blocks = text_blocks(categories.names, _TEXTS)
        for_missing = np.full((len(_PARTS), 1), np.nan)
        table = dict(zip(_PARTS, np.hstack([*map(_measure, blocks), for_missing]), strict=True))
        made: dict[str, Values] = {
            output: table[part].take(categories.codes) for part, output in self.outputs.items()
        }
        return Change(made_from={name: made})


class Measuring(Columnwise[Measures], frozen=True, tag="text-measures"):
    reads_verbatim = True


class Text(ColumnMethod, frozen=True, tag="text"):
    """NAME_length, NAME_entropy, NAME_word_count and other statistics of each text's characters.

    Length counts characters, outer spaces aside; entropy is Shannon's over them, in bits; words are
    separated by spaces. NAME_digit_share, NAME_vowel_share, NAME_capital_share and
    NAME_symbol_share are shares of the length, and a symbol is anything but a letter, a digit or a
    space. NAME_consonant_run is the longest run of consonants. Vowels and consonants are Latin
    letters, with or without accents, and y is a consonant. A column whose values are all distinct,
    such as domain names, is used only if -c names it.
    """

    stage = "derive"
    weighting = "needless"
    kinds = TEXT
    example = "houses.csv -t price -c notes"

    parts: Annotated[list[Part], option("The parts to add.")] = msgspec.field(
        default_factory=_PARTS.copy
    )

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        claim, parts = batch.name_set().claim, dict.fromkeys(self.parts)
        rules = {n: Measures({part: claim(f"{n}_{part}") for part in parts}) for n in columns}
        return Fit(Measuring(rules))
