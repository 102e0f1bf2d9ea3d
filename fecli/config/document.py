"""A YAML file: one command's options, or a pipeline."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import yaml

from fecli import stages
from fecli.commands.common.command import SHARED
from fecli.config.yaml_file import as_settings, entries, is_null, line_of, load_yaml
from fecli.errors import UsageError, quote, suggestion
from fecli.options import Setting, Settings, fields, keyword, refuse_unknown
from fecli.stages.method import Method


@dataclass(frozen=True)
class Section:
    """The options under a step, or under `split` or `evaluate`."""

    command: str
    settings: Settings
    line: int


@dataclass(frozen=True)
class Document:
    SECTIONS: ClassVar = ("split", "steps", "evaluate")

    path: Path
    settings: Settings  # the keys at the top, but for the sections
    parts: list[Section]
    is_pipeline: bool

    @classmethod
    def load(cls, file: str) -> "Document":
        path = Path(file)
        top = entries(load_yaml(path), path)
        sections = {key: top.pop(key) for key in cls.SECTIONS if key in top}
        parts = []
        for key, (node, line) in sections.items():
            parts += _steps(node, path) if key == "steps" else [_part(key, node, line, path)]
        return cls(path, as_settings(top, path), parts, bool(sections))

    def part(self, command: str) -> Section | None:
        """A command's own options."""
        own = [part for part in self.parts if part.command == command]
        if len(own) > 1:
            raise UsageError(
                f"{self.path} line {own[1].line}: this is a second {command} step, and "
                f"fecli {command} takes one. Use fecli run {self.path}."
            )
        return own[0] if own else None

    def methods(self) -> list[Method]:
        """The steps, checked."""
        return [self._method(part) for part in self.parts if part.command in stages.STAGES]

    @contextmanager
    def reading(self, part: Section, known: list[str]) -> Iterator[Settings]:
        """A part's settings, with their keys checked. An error in using them gets its line."""
        for key in fields(*SHARED):
            if key in part.settings and key not in known:
                place = part.settings[key].spell(key)
                raise UsageError(f"{place} holds for all steps. Move it to the top.")
        refuse_unknown(part.settings, known)
        try:
            yield part.settings
        except UsageError as error:
            if str(error).startswith(str(self.path)):
                raise
            raise UsageError(f"{self.path} line {part.line}: {error}") from None

    def _method(self, part: Section) -> Method:
        family = stages.family(part.command)
        with self.reading(part, family.keys()) as settings:
            return family.build(settings)


def _steps(node: yaml.Node, path: Path) -> list[Section]:
    if is_null(node):
        return []
    if not isinstance(node, yaml.SequenceNode):
        raise UsageError(
            f"{path} line {line_of(node)}: steps must be a list. Start each with '- '."
        )
    return [_step(item, path) for item in node.value]


def _step(node: yaml.Node, path: Path) -> Section:
    line = line_of(node)
    named = (
        {keyword(node.value): (None, line)} if isinstance(node.value, str) else entries(node, path)
    )
    if len(named) != 1:
        raise UsageError(
            f"{path} line {line}: a step has one key, its stage, as in "
            "'- scale: {method: minmax}'. Indent its options further."
        )
    [(stage, (options, _))] = named.items()
    if stage not in stages.STAGES:
        offer = suggestion(stage, stages.STAGES)
        raise UsageError(f"{path} line {line}: there is no stage {quote(stage)}. {offer}")
    return _part(stage, options, line, path)


def _part(command: str, node: yaml.Node | None, line: int, path: Path) -> Section:
    if node is None or is_null(node):
        return Section(command, {}, line)
    if isinstance(node.value, str):
        return Section(command, {"method": Setting(node.value, path, line)}, line)
    return Section(command, as_settings(entries(node, path), path), line)
