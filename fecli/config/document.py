"""One command's options, or a pipeline, from a YAML file or from Python."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import yaml

from fecli import stages
from fecli.config.options import SHARED
from fecli.config.yaml_file import (
    as_node,
    as_settings,
    at_line,
    entries,
    is_null,
    line_of,
    load_yaml,
)
from fecli.errors import ConfigError, UsageError, quote, suggestion
from fecli.options import Setting, Settings, fields, keyword, refuse_unknown
from fecli.stages.method import Method

_YAML_STEP = "'- scale: {method: minmax}'. Indent its options further"
_PYTHON_STEP = '{"scale": {"method": "minmax"}}'


@dataclass(frozen=True)
class Section:
    """The options under a step, or under `split` or `evaluate`."""

    command: str
    settings: Settings
    line: int


@dataclass(frozen=True)
class Document:
    SECTIONS: ClassVar = ("split", "steps", "evaluate")

    path: Path | None
    settings: Settings  # the keys at the top, but for the sections
    sections: list[Section]
    is_pipeline: bool

    @classmethod
    def load(cls, file: str) -> "Document":
        return cls.of_yaml(load_yaml(Path(file)), Path(file))

    @classmethod
    def of_yaml(cls, root: yaml.Node, path: Path) -> "Document":
        top = entries(root, path)
        nodes = {key: top.pop(key) for key in cls.SECTIONS if key in top}
        sections = []
        for key, (node, line) in nodes.items():
            sections += _steps(node, path) if key == "steps" else [_section(key, node, line, path)]
        return cls(path, as_settings(top, path), sections, bool(nodes))

    @classmethod
    def of_python(cls, steps: Iterable[Any], options: Mapping[str, Any]) -> "Document":
        if isinstance(steps, str | Mapping):
            raise UsageError(f"steps must be a list, as in [{steps!r}].")
        settings = as_settings(entries(as_node(options), None), None)
        return cls(None, settings, _steps(as_node(steps), None), is_pipeline=True)

    def section(self, command: str) -> Section | None:
        """A command's own options."""
        own = [section for section in self.sections if section.command == command]
        if len(own) > 1:
            raise UsageError(
                f"{self.path} line {own[1].line}: this is a second {command} step, and "
                f"fecli {command} takes one. Use fecli run {self.path}."
            )
        return own[0] if own else None

    def methods(self) -> list[Method]:
        """The steps, checked."""
        return [
            self._method(section) for section in self.sections if section.command in stages.STAGES
        ]

    @contextmanager
    def reading(self, section: Section, known: list[str]) -> Iterator[Settings]:
        """A section's settings, with their keys checked. An error in using them gets its line."""
        for key in fields(*SHARED):
            if key in section.settings and key not in known:
                place = section.settings[key].spell(key)
                raise UsageError(f"{place} holds for all steps. Move it to the top.")
        refuse_unknown(section.settings, known)
        try:
            yield section.settings
        except ConfigError:
            raise
        except UsageError as error:
            raise UsageError(f"{at_line(self.path, section.line)}{error}") from None

    def _method(self, section: Section) -> Method:
        family = stages.family(section.command)
        with self.reading(section, family.keys()) as settings:
            return family.build(settings)


def _steps(node: yaml.Node, path: Path | None) -> list[Section]:
    if is_null(node):
        return []
    if not isinstance(node, yaml.SequenceNode):
        raise UsageError(
            f"{at_line(path, line_of(node))}steps must be a list. Start each with '- '."
        )
    return [_step(item, path) for item in node.value]


def _step(node: yaml.Node, path: Path | None) -> Section:
    line = line_of(node)
    named = (
        {keyword(node.value): (None, line)} if isinstance(node.value, str) else entries(node, path)
    )
    if len(named) != 1:
        example = _YAML_STEP if path else _PYTHON_STEP
        raise UsageError(f"{at_line(path, line)}a step has one key, its stage, as in {example}.")
    [(stage, (options, _))] = named.items()
    if stage not in stages.STAGES:
        offer = suggestion(stage, stages.STAGES)
        raise UsageError(f"{at_line(path, line)}there is no stage {quote(stage)}. {offer}")
    return _section(stage, options, line, path)


def _section(command: str, node: yaml.Node | None, line: int, path: Path | None) -> Section:
    if node is None or is_null(node):
        return Section(command, {}, line)
    if isinstance(node.value, str):
        return Section(command, {"method": Setting(node.value, path, line)}, line)
    return Section(command, as_settings(entries(node, path), path), line)
