"""Loads YAML with every scalar as text and every key with its line.

PyYAML's own types would read `NO` as false and `010` as 8, and would let a key repeat.
"""

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import yaml

from fecli.errors import DataError, UsageError, quote
from fecli.options import Setting, keyword, with_opposites

Entries = dict[str, tuple[yaml.Node, int]]

MAX_BYTES = 1 << 20
MAX_NODES = 200_000
MAX_DEPTH = 20
_NONE = "tag:yaml.org,2002:null"

_Loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# Pasted text brings these where YAML needs a space, and the parser then blames a later line.
_ODD_SPACE = re.compile("(?m)(^ *-?|:)(\u00a0|\u3000)".encode())


def load_yaml(path: Path) -> yaml.Node:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise DataError(f"{path}: {error.strerror}. Check the path.") from None
    return parse_yaml(data, path)


def parse_yaml(data: bytes, path: Path) -> yaml.Node:
    if len(data) > MAX_BYTES:
        raise UsageError(f"{path} is over the limit of 1 MB for YAML. Is it the right file?")
    try:
        _check_size(data, path)
        root = yaml.compose(data, _Loader)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, data, path) from None
    except yaml.YAMLError:
        raise UsageError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    if root is None:
        raise UsageError(f"{path} is empty. It needs lines of the form key: value.")
    node: yaml.Node = root
    return node


def _syntax_error(error: yaml.MarkedYAMLError, data: bytes, path: Path) -> UsageError:
    if odd := _ODD_SPACE.search(data):
        line = data.count(b"\n", 0, odd.start()) + 1
        return UsageError(
            f"{path} line {line} has a no-break or full-width space. Type a plain one."
        )
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    problem = (error.problem or "it is not YAML").removeprefix("but ")
    return UsageError(
        f'{path} line {line}: {problem}. Indent with spaces, and quote odd text, as in "@number" '
        'or "*_id".'
    )


def _check_size(data: bytes, path: Path) -> None:
    """Count the nodes as if every alias were written out, without writing any out."""
    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    count = 0
    for event in yaml.parse(data, _Loader):
        if isinstance(event, yaml.AliasEvent):
            is_circular = any(anchor == event.anchor for anchor, _ in opened)
            count += MAX_NODES if is_circular else sizes.get(event.anchor, 1)
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, before = opened.pop()
            sizes[anchor] = count - before
        count += 1
        if count > MAX_NODES or len(opened) > MAX_DEPTH:
            raise UsageError(
                f"{path} is over the limit of {MAX_NODES:,} values or {MAX_DEPTH} levels, "
                "with its aliases written out. Make it simpler."
            )


def as_node(value: Any) -> yaml.Node:
    """A Python value as YAML would hold it, so that both are checked by one parser."""
    if isinstance(value, Mapping):
        return yaml.MappingNode("", [(as_node(key), as_node(each)) for key, each in value.items()])
    if isinstance(value, Iterable) and not isinstance(value, str | bytes):
        return yaml.SequenceNode("", [as_node(item) for item in value])
    return yaml.ScalarNode(_NONE if value is None else "", str(value), style='"')


def line_of(node: yaml.Node) -> int:
    return int(node.start_mark.line) + 1 if node.start_mark else 0


def at_line(path: Path | None, line: int) -> str:
    """What a message starts with. Values from Python have no file."""
    return f"{path} line {line}: " if path else ""


def entries(node: yaml.Node, path: Path | None, as_key: Callable[[str], str] = keyword) -> Entries:
    """A mapping's values and their lines."""
    if not isinstance(node, yaml.MappingNode):
        raise UsageError(f"{at_line(path, line_of(node))}lines of the form key: value are needed.")
    found: Entries = {}
    merged: Entries = {}
    for key_node, value in node.value:
        key, line = as_key(str(key_node.value)), line_of(key_node)
        if key in found:
            raise UsageError(f"{at_line(path, line)}the key {quote(key)} repeats. Keep one.")
        if key == "<<":
            # Of a list of mappings, the earlier ones win.
            for each in reversed(value.value) if isinstance(value, yaml.SequenceNode) else [value]:
                merged |= entries(each, path, as_key)
        else:
            found[key] = (value, line)
    return merged | found


def is_null(node: yaml.Node) -> bool:
    is_bare = isinstance(node, yaml.ScalarNode) and not node.style
    return node.tag == _NONE or (is_bare and node.value in ("", "~", "null"))


def as_settings(found: Entries, path: Path | None) -> dict[str, Setting]:
    """A key whose value is `null` keeps its default; one with no value is a slip."""
    settings = {}
    for key, (node, line) in found.items():
        if not is_null(node):
            settings[key] = Setting(_plain(node, path), path, line)
        elif not node.value:
            raise UsageError(f"{path} line {line}, {quote(key)}: no value. Add one, or remove it.")
    return with_opposites(settings)


def _plain(node: yaml.Node, path: Path | None) -> Any:
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, path) for item in node.value]
    if isinstance(node, yaml.MappingNode):
        # These keys are the user's own names, so their spelling stays.
        return {key: _plain(value, path) for key, (value, _) in entries(node, path, str).items()}
    return node.value if getattr(node, "style", None) else node.value.strip()
