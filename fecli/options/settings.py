"""Options as the user gave them, before they have a type."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from fecli.errors import ConfigError, UsageError, quote, suggestion


@dataclass(frozen=True)
class Setting:
    """An option as the user gave it: text, or a list or mapping of texts, or a switch."""

    value: Any
    file: Path | None = None  # None for a flag
    line: int = 0
    is_negated: bool = False  # it was written with no_ before its key

    def spell(self, key: str) -> str:
        return f"{self.file} line {self.line}, {quote(key)}" if self.file else flag(key)

    def error(self, key: str, problem: str) -> UsageError:
        return (ConfigError if self.file else UsageError)(f"{self.spell(key)}: {problem}")


Settings = Mapping[str, Setting]


def flag(key: str) -> str:
    return "--" + key.replace("_", "-")


def keyword(word: str) -> str:
    """A keyword with its letter case, width, outer spaces and choice of dash evened out."""
    return unicodedata.normalize("NFKC", word).strip().casefold().replace("-", "_")


def with_opposites(settings: Settings) -> dict[str, Setting]:
    """`no_header: true` is `header: false`, as with flags. `no_report` is an option itself."""
    found: dict[str, Setting] = {}
    for written, setting in settings.items():
        key = written if written == "no_report" else written.removeprefix("no_")
        if key in found:
            raise setting.error(written, "its opposite is given too. Keep one.")
        found[key] = replace(setting, is_negated=key != written)
    return found


def refuse_unknown(settings: Settings, known: list[str]) -> None:
    for key, setting in settings.items():
        if key not in known:
            raise setting.error(key, f"unknown key. {suggestion(key, known)}")
