"""Makes a click command from a command's declared options."""

import sys
from typing import Any

import click

from fecli import workflows
from fecli.options import Field, Setting, fields, flag


def click_command(name: str) -> click.Command:
    command = workflows.load(name)
    declared = fields(*(command.family.methods if command.family else ()), *command.groups)
    params: list[click.Parameter] = [
        click.Argument(["arguments"], nargs=-1, metavar=command.arguments)
    ]
    if command.family:
        params.append(click.Option(["-m", "--method"], metavar="NAME", help="The method."))
    params += [_option(field) for field in declared.values()]
    params.append(click.Option(["-q", "--quiet"], is_flag=True, help="Show no warnings."))
    params.append(click.Option(["-v", "--verbose"], is_flag=True, help="Always show a summary."))

    def callback(arguments: tuple[str, ...], quiet: bool, verbose: bool, **given: Any) -> int:
        flags = {key: Setting(value) for key, value in given.items() if value not in (None, ())}
        outcome = command.execute(list(arguments), flags, sys.stdout.isatty())
        for warning in [] if quiet or outcome.report is None else outcome.report["warnings"]:
            print(f"fecli: warning: {warning}", file=sys.stderr)
        for failure in outcome.failures:
            print(f"fecli: {failure}", file=sys.stderr)
        return outcome.exit_code

    summary = workflows.COMMANDS[name]
    return click.Command(
        name, params=params, callback=callback, help=summary, epilog=command.example
    )


def _option(field: Field) -> click.Option:
    """Every flag arrives as text, and is converted where YAML is."""
    long = flag(field.key)
    if field.is_switch:
        both = long if field.key.startswith("no_") else f"{long}/--no-{long[2:]}"
        return click.Option([both, field.key], is_flag=True, default=None, help=field.description)
    names = [*filter(None, [field.short]), long, field.key]
    return click.Option(
        names, multiple=field.is_repeatable, metavar=field.metavar, help=field.description
    )
