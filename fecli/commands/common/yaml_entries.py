"""A command's own inputs and options, for the pipeline file that it writes."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fecli.options import Options, fields
from fecli.profiling.commented_yaml import Entry


def relative_paths(files: Sequence[str], folder: Path) -> str | list[str]:
    """Paths in YAML are relative to the file itself. A link such as latest.csv stays a link."""
    start = folder.resolve()
    paths = [
        str(p) if p.is_absolute() else os.path.relpath(p.parent.resolve() / p.name, start)
        for p in map(Path, files)
    ]
    return paths if len(paths) > 1 else paths[0]


def given_values(options: Options) -> dict[str, Any]:
    """Those that are not at their defaults."""
    values = {
        key: getattr(options, field.attribute) for key, field in fields(type(options)).items()
    }
    return {key: each for key, each in values.items() if each != fields(type(options))[key].default}


def carried(given: Options, extended: str, additions: list[Entry]) -> list[Entry]:
    """The options that were given, with more items in one of their lists."""
    values = given_values(given)
    if additions:
        values[extended] = [Entry(None, item) for item in values.pop(extended, [])] + additions
    return [Entry(key, value) for key, value in values.items()]
