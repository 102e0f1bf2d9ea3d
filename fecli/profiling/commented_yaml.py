"""Writes YAML with a comment above each entry, which PyYAML cannot do."""

import re
import sys
import textwrap
from dataclasses import dataclass
from typing import Any

import yaml

_WIDTH = 96
_PLAIN = re.compile(r"[\w./][\w./-]*")


@dataclass(frozen=True)
class Entry:
    """A key and its value; without a key, an item of a list; without either, a comment.

    Entries nest as lists of entries.
    """

    key: str | None
    value: Any
    why: str = ""  # users' text in it must be quoted, so that it holds no line break


def dump(entries: list[Entry]) -> str:
    return "\n".join(line for entry in entries for line in _lines(entry, "")).lstrip() + "\n"


def _lines(entry: Entry, indent: str, dash: str = "") -> list[str]:
    mark = f"{indent}# "
    comment = textwrap.wrap(entry.why, _WIDTH, initial_indent=mark, subsequent_indent=mark)
    lines = [""] * bool(comment and not indent) + comment
    if entry.key is None and entry.value is None:
        return lines
    head = indent + dash + (f"{entry.key}: " if entry.key else "")
    if isinstance(entry.value, list) and any(isinstance(item, Entry) for item in entry.value):
        items = [line for item in entry.value for line in _lines(item, indent + "  ", "- ")]
        return [*lines, head.rstrip(), *items]
    if isinstance(entry.value, dict) and not dash and len(head + _flow(entry.value)) > _WIDTH:
        items = [
            line for pair in entry.value.items() for line in _lines(Entry(*pair), indent + "  ")
        ]
        return [*lines, head.rstrip(), *items]
    return [*lines, head + _flow(entry.value)]


def _flow(value: Any) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_flow(key)}: {_flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_flow, value)) + "]"
    if not isinstance(value, str):
        return str(value).lower()
    if _PLAIN.fullmatch(value) and _is_text(value):
        return value
    return yaml.safe_dump(value, default_style='"', allow_unicode=True, width=sys.maxsize).strip()


def _is_text(word: str) -> bool:
    """Whether every YAML reader takes the bare word as text, unlike `NO`, `null` or `010`."""
    return yaml.safe_dump([word], allow_unicode=True) == f"- {word}\n"
