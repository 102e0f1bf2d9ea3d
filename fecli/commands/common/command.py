"""What a command takes and what it gives back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from fecli.config.options import PIPELINE_OPTIONS, SHARED, HeldOutOptions, InputOption
from fecli.errors import UsageError
from fecli.options import (
    Choice,
    Family,
    Group,
    Options,
    Settings,
    build,
    fields,
    refuse_unknown,
)
from fecli.pipeline.report import Json

if TYPE_CHECKING:
    from fecli.config.document import Document


@dataclass(frozen=True)
class Request:
    command: str
    arguments: list[str]
    settings: Settings
    document: "Document | None" = None
    to_terminal: bool = False  # whether standard output is a terminal

    def get(self, group: type[Group]) -> Group:
        return build(group, self.settings)

    @property
    def inputs(self) -> list[str]:
        return self.arguments or self.get(InputOption).input

    @property
    def second_tables(self) -> list[str]:
        """The files of `table`, wherever it is given. One may be written NAME=FILE."""
        sections = [each.settings for each in self.document.sections] if self.document else []
        paths = []
        for setting in filter(None, (each.get("table") for each in [self.settings, *sections])):
            folder = setting.file.parent if setting.file else Path()
            typed = setting.value if isinstance(setting.value, list | tuple) else [setting.value]
            paths += [str(folder / str(each).rpartition("=")[2]) for each in typed]
        return paths


@dataclass(frozen=True)
class Listing:
    """A small table that is the result itself, such as one of metrics."""

    names: Sequence[str]
    rows: Sequence[Sequence[str | float | None]]


@dataclass(frozen=True)
class Outcome:
    report: Json | None = None
    listing: Listing | None = None  # to be drawn, as standard output is a terminal
    failures: list[str] = field(default_factory=list)  # errors that still left a report
    exit_code: int = 0


@dataclass(frozen=True)
class Command:
    name: str
    run: Callable[[Request], Outcome]
    groups: tuple[type[Options], ...]
    example: str
    family: Family[Any] | None = None
    details: str = ""
    arguments: str = "[INPUT]..."
    takes_pipeline: bool = False  # its first argument is a pipeline file

    @property
    def methods(self) -> tuple[type[Choice], ...]:
        return self.family.methods if self.family else ()

    def keys(self) -> list[str]:
        own = [key for key in fields(*self.groups, InputOption) if key != "config"]
        return own + (self.family.keys() if self.family else [])

    def execute(self, arguments: list[str], flags: Settings, to_terminal: bool = False) -> Outcome:
        """Join the flags to any YAML, check them all, and only then run."""
        config = flags["config"].value if "config" in flags else None
        if self.takes_pipeline:
            if not arguments:
                raise UsageError(f"{self.name} needs a pipeline file, as in: {self.example}")
            config, *arguments = arguments
        document, settings = None, flags
        if config is not None:
            from fecli.config.document import Document

            document = Document.load(config)
            settings = {**self._configured(document, flags), **flags}
        for group in self.groups:
            build(group, settings)
        return self.run(Request(self.name, arguments, settings, document, to_terminal))

    def _configured(self, document: "Document", flags: Settings) -> Settings:
        settings = dict(document.settings)
        if document.is_pipeline and not self.takes_pipeline:
            refuse_unknown(settings, [*fields(*PIPELINE_OPTIONS, InputOption), *document.SECTIONS])
            shared = fields(*SHARED).keys() & self.keys()
            settings = {key: each for key, each in settings.items() if key in shared}
            if section := document.section(self.name):
                of_run = fields(HeldOutOptions)
                settings |= {k: each for k, each in section.settings.items() if k not in of_run}
        refuse_unknown(settings, self.keys() + list(document.SECTIONS))
        if "report" in flags:
            settings.pop("no_report", None)
        if self.family and "method" in flags:
            # The options of a method that the flags replace go with it.
            chosen = self.family.find(flags["method"])
            others = fields(*self.methods).keys() - fields(chosen).keys()
            settings = {key: each for key, each in settings.items() if key not in others}
        return settings
