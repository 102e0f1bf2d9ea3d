"""Users' regular expressions. Only RE2 runs them, so the time is linear whatever the pattern."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from fecli.data import arrow
from fecli.data.arrow import Texts
from fecli.parallel import ordered_map

MOST_CHARACTERS = 5000
_BLOCK = 1 << 15

# An escape, a class, or the bracket of a group that has no name.
_PIECE = re.compile(
    r"\\Q.*?(?:\\E|$)|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*+\]?|\((?!\?)", re.DOTALL
)


class PatternError(ValueError):
    """What is wrong with a pattern."""


def check_pattern(pattern: str) -> None:
    if len(pattern) > MOST_CHARACTERS:
        raise PatternError(f"the pattern is over {MOST_CHARACTERS:,} characters long.")
    if r"\C" in _PIECE.findall(pattern):
        raise PatternError(r"\C could cut a character in two. Use a dot.")
    try:
        arrow.matches(arrow.texts([""]), pattern)
    except (pa.ArrowInvalid, UnicodeError) as error:
        reason = str(error).removeprefix("Invalid regular expression: ")[:80]
        raise PatternError(
            f"the pattern is not valid ({reason!r}). It is read as RE2, which has no lookaround "
            "and no back references."
        ) from None


def named_groups(texts: Texts, pattern: str) -> dict[str, Texts]:
    """What each named group takes in the first match in each text; null where there is none."""
    # Arrow refuses groups that have no name.
    named_only = _PIECE.sub(lambda piece: "(?:" if piece[0] == "(" else piece[0], pattern)
    blocks = (texts[at : at + _BLOCK] for at in range(0, len(texts) or 1, _BLOCK))
    found = pa.concat_arrays(list(ordered_map(lambda b: pc.extract_regex(b, named_only), blocks)))
    names = [field.name for field in found.type]
    if len(set(names)) < len(names):
        raise PatternError("two of its groups have one name. Rename one.")
    return dict(zip(names, found.flatten(), strict=True))
