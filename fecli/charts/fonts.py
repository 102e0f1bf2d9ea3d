"""Finds fonts for the characters that matplotlib's own lacks, such as Chinese ones."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from matplotlib import font_manager, get_data_path

_OWN = "DejaVu Sans"
# Of the fonts that have a character, these give it its simplified Chinese form.
_PREFERRED = ["Noto Sans CJK SC", "Source Han Sans SC", "PingFang SC", "Microsoft YaHei"]


@cache
def _installed() -> list[str]:
    """The families of the system. matplotlib's cached list lacks any installed after it."""
    manager = font_manager.fontManager
    for path in set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}:
        with suppress(OSError, RuntimeError):
            manager.addfont(path)
    names = {
        font.name
        for font in manager.ttflist
        if not font.fname.startswith(get_data_path()) and Path(font.fname).exists()
    }
    return sorted(names, key=lambda name: (name not in _PREFERRED, "Sans" not in name, name))


def fonts_for(text: str) -> tuple[list[str], str]:
    """The families that the text needs, and its characters that none has."""
    families, lacking = [_OWN], _lacks(_OWN, {char for char in text if not char.isascii()})
    for family in _installed() if lacking else []:
        if lacking and (still := _lacks(family, lacking)) != lacking:
            families, lacking = [*families, family], still
    return families, "".join(sorted(lacking))


def _lacks(family: str, chars: set[str]) -> set[str]:
    font = font_manager.get_font(
        font_manager.findfont(font_manager.FontProperties(family=[family]))
    )
    return {char for char in chars if not font.get_char_index(ord(char))}
