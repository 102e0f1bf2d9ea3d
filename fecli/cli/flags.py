"""Makes a click command from a command's declared options."""

import sys
from functools import partial
from typing import Any

import click

from fecli import commands
from fecli.cli import terminal
from fecli.cli.completion import Completer, among, paths
from fecli.cli.help import TERMINAL_FLAGS, command_help, first_sentence
from fecli.cli.mistakes import refuse_misplaced_method
from fecli.commands.common.command import Command
from fecli.errors import UsageError, listing
from fecli.options import Field, Setting, fields, flag
from fecli.stages import STAGES


def click_command(name: str) -> click.Command:
    command = commands.load(name)
    complete = among(STAGES) if name == "methods" else paths("file")
    params: list[click.Parameter] = [
        click.Argument(["arguments"], nargs=-1, shell_complete=complete)
    ]
    if command.methods:
        tags = among({method.tag(): first_sentence(method) for method in command.methods})
        params.append(click.Option(["-m", "--method"], multiple=True, shell_complete=tags))
    params += [_option(field) for field in fields(*command.methods, *command.groups).values()]
    params += [click.Option(n, is_flag=True, help=line) for n, line in TERMINAL_FLAGS.items()]
    # --help is an ordinary flag, as what it shows depends on -m.
    callback = partial(_invoke, command)
    return click.Command(name, params=params, callback=callback, add_help_option=False)


def _invoke(
    command: Command,
    /,
    arguments: tuple[str, ...],
    quiet: bool,
    verbose: bool,
    help: bool,
    **given: Any,
) -> int:
    flags = _settings(command, given)
    if method := flags.get("method"):
        refuse_misplaced_method(command, method.value)
    if help:
        chosen = command.family.find(method) if command.family and method else None
        click.echo(command_help(command, chosen), nl=False)
        return 0
    with terminal.progress(quiet):
        outcome = command.execute(list(arguments), flags, sys.stdout.isatty())
    terminal.tell(outcome, quiet, verbose)
    return outcome.exit_code


def _settings(command: Command, given: dict[str, Any]) -> dict[str, Setting]:
    """Of two values for a flag that takes one, neither is silently dropped."""
    groups = [*command.groups, *command.methods]
    lists = {key for group in groups for key, field in fields(group).items() if field.is_repeatable}
    settings = {}
    for key, values in given.items():
        if isinstance(values, bool) or (key in lists and len(values) > 1):
            settings[key] = Setting(values)
        elif values and len(set(values)) > 1:
            raise UsageError(f"{flag(key)} takes one value, but got {listing(values)}. Keep one.")
        elif values:
            settings[key] = Setting(values[0])
    return settings


def _option(field: Field) -> click.Option:
    """Every flag arrives as text, and is converted where YAML is."""
    long = flag(field.key)
    names = [*filter(None, [field.short]), field.key]
    if field.is_switch:
        both = long if field.key.startswith("no_") else f"{long}/--no-{long[2:]}"
        return click.Option([both, *names], is_flag=True, default=None, help=field.description)
    return click.Option(
        [long, *names], multiple=True, help=field.description, shell_complete=_completer(field)
    )


def _completer(field: Field) -> Completer:
    if field.path or field.metavar == "FILE":
        return paths("dir" if field.metavar == "DIR" else "file")
    return among(dict.fromkeys(field.choices, ""))
