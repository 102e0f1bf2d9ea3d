"""Figures that describe the characters of text."""

from collections.abc import Iterable
from typing import Annotated, Literal, get_args

import msgspec
import numpy as np

from fecli.arrays import Floats
from fecli.data import Batch, Change, Context, Values
from fecli.data.selectors import TEXT
from fecli.numerics.distribution import run_starts
from fecli.options import option
from fecli.stages.columnwise import Columnwise, Rule
from fecli.stages.method import ColumnMethod, Fit

Part = Literal["length", "entropy", "digit_share", "word_count"]
_PARTS: list[Part] = list(get_args(Part))
_TEXTS = 2048  # so many at a time, so that a text's number and a code point share 32 bits
_POINT_BITS = 21


def _measure(texts: list[str]) -> Floats:
    """A line for each part, from all the texts' characters laid end to end."""
    lengths = np.fromiter(map(len, texts), np.intp, len(texts))
    points = np.frombuffer("".join(texts).encode("utf-32-le"), np.uint32)
    owners = np.repeat(np.arange(len(texts), dtype=np.uint32), lengths)
    sizes = np.maximum(lengths, 1)

    pairs = np.sort(owners << _POINT_BITS | points)
    starts = run_starts(pairs)
    shares = np.diff(starts, append=len(pairs)) / sizes[owners[starts]]
    entropy = np.bincount(owners[starts], -shares * np.log2(shares), len(texts))

    characters = points.view("U1")
    digits = np.bincount(owners[np.strings.isdigit(characters)], minlength=len(texts))
    begins_word = ~np.strings.isspace(characters)
    begins_word[1:] &= ~begins_word[:-1] | (owners[1:] != owners[:-1])
    words = np.bincount(owners[begins_word], minlength=len(texts))
    return np.stack([lengths, entropy, digits / sizes, words])


class Measures(Rule, frozen=True):
    outputs: dict[Part, str]

    def writes(self, name: str) -> Iterable[str]:
        return self.outputs.values()

    def apply(self, batch: Batch, name: str) -> Change:
        levels = batch.levels(name)
        blocks = (levels.names[at : at + _TEXTS] for at in range(0, len(levels.names), _TEXTS))
        for_gaps = np.full((len(_PARTS), 1), np.nan)
        table = dict(zip(_PARTS, np.hstack([*map(_measure, blocks), for_gaps]), strict=True))
        made: dict[str, Values] = {
            output: table[part].take(levels.codes) for part, output in self.outputs.items()
        }
        return Change(made_from={name: made})


class Measuring(Columnwise[Measures], frozen=True, tag="text-measures"):
    reads_verbatim = True


class Text(ColumnMethod, frozen=True, tag="text"):
    """NAME_length, NAME_entropy, NAME_digit_share and NAME_word_count of each text.

    Length counts characters, outer spaces aside; entropy is Shannon's over them, in bits; words are
    what spaces part. All-distinct text, such as domain names, is taken when -c names it.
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
