"""A command's `--help`, made from its declared options."""

import re
from collections.abc import Sequence
from typing import Any

import click

from fecli.cli.examples import write_example
from fecli.commands import COMMANDS
from fecli.commands.common.command import Command
from fecli.options import Choice, Family, Field, Options, fields, flag

Rows = list[tuple[str, str]]
TERMINAL_FLAGS = {
    ("-q", "--quiet"): "Show no warnings, progress or summary.",
    ("-v", "--verbose"): "Show a summary even if standard error is not a terminal.",
    ("-h", "--help"): "Show this help.",
}
_PLACEHOLDERS = {"IntType": "N", "FloatType": "X", "DictType": "KEY=VALUE", "ListType": "LIST"}


def command_help(command: Command, method: type[Choice] | None) -> str:
    """With a method, its whole help and its own options stand in place of the list of methods."""
    page = click.HelpFormatter(max_width=100)
    title = f"fecli {command.name}" + (f" -m {method.tag()}" if method else "")
    page.write_usage(title, f"[OPTIONS] {command.arguments}")
    _paragraphs(page, COMMANDS[command.name], command.details)
    if method is not None:
        with page.section(f"Method {method.tag()} {method.term}".strip()):
            page.write_text(method.help())
        _section(page, "Its options", [_row(field) for field in fields(method).values()])
    elif command.family is not None:
        _section(page, "Methods (-m, --method NAME)", _method_rows(command.family))
        _paragraphs(page, f"For all about one method: {title} -m NAME --help")
        _section(page, "Options of the methods", _shared_rows(command.methods))
    for section, groups in _by_title(command.groups).items():
        _section(page, section, [_row(field) for field in fields(*groups).values()])
    _section(page, "Terminal", [(", ".join(names), line) for names, line in TERMINAL_FLAGS.items()])
    is_own = method and command.family and command.family.name == command.name
    write_example(page, f"{title} {method.example}" if method and is_own else command.example)
    return page.getvalue()


def first_sentence(method: type[Choice]) -> str:
    """A very short one says too little, and takes the next along."""
    return re.split(r"(?<=.{20}\.) (?=[A-Z])", method.summary())[0]


def _paragraphs(page: click.HelpFormatter, *texts: str) -> None:
    with page.indentation():
        for text in filter(None, texts):
            page.write_paragraph()
            page.write_text(text)


def _section(page: click.HelpFormatter, title: str, rows: Rows) -> None:
    if rows:
        with page.section(title):
            page.write_dl(rows, col_max=26)


def _by_title(groups: Sequence[type[Options]]) -> dict[str, list[type[Options]]]:
    titled: dict[str, list[type[Options]]] = {}
    for group in groups:
        titled.setdefault((group.__doc__ or "Options").splitlines()[0], []).append(group)
    return titled


def _method_rows(family: Family[Any]) -> Rows:
    rows = [(method.tag(), first_sentence(method)) for method in family.methods]
    if family.has_default:
        rows[0] = (rows[0][0], f"{rows[0][1]} [default]")
    return rows


def _shared_rows(methods: Sequence[type[Choice]]) -> Rows:
    """A row for each meaning of a flag, with the methods that give it that meaning."""
    meanings: dict[str, dict[tuple[str, str], list[str]]] = {}
    for method in methods:
        for key, field in fields(method).items():
            meanings.setdefault(key, {}).setdefault(_row(field), []).append(method.tag())
    tags = [method.tag() for method in methods]
    return [
        (spelling, _users(users, tags) + line)
        for each in meanings.values()
        for (spelling, line), users in each.items()
    ]


def _users(users: list[str], tags: list[str]) -> str:
    others = [tag for tag in tags if tag not in users]
    if len(others) + 1 < len(users):
        return f"(all but {', '.join(others)}) " if others else ""
    return f"({', '.join(users)}) "


def _row(field: Field) -> tuple[str, str]:
    names = [*filter(None, [field.short]), flag(field.key)]
    if field.is_switch:
        if field.default is not False:
            names.append(flag(f"no_{field.key}"))
        return ", ".join(names), field.description + (" [default: on]" if field.default else "")
    notes = [f"choices: {' | '.join(field.choices)}"] if field.choices else []
    if field.required:
        notes.append("required")
    elif field.default not in (None, "", [], {}, ()):
        values = field.default if isinstance(field.default, list | tuple) else [field.default]
        notes.append("default: " + ",".join(str(value).removesuffix(".0") for value in values))
    placeholder = field.metavar or _PLACEHOLDERS.get(type(field.forms[0]).__name__, "NAME")
    line = field.description + (f" [{'; '.join(notes)}]" if notes else "")
    return f"{', '.join(names)} {placeholder}", line
