"""The group of commands. It imports nothing heavy, so that `fecli --help` is instant."""

import click

from fecli import __version__
from fecli.workflows import COMMANDS


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        from fecli.cli.flags import click_command

        return click_command(cmd_name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="fecli %(version)s")
def fecli() -> None:
    """Feature engineering and model evaluation on CSV files."""
