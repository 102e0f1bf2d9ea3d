"""The group of commands. It imports nothing heavy, so that `fecli --help` is instant."""

from typing import TYPE_CHECKING

import click

from fecli.cli.examples import write_example
from fecli.commands import COMMANDS
from fecli.stages import STAGES
from fecli.version import __version__

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

_EXAMPLE = """\
fecli profile data.csv -t label
fecli auto data.csv -t label --into build/
fecli apply new.csv --recipe build/recipe.json --predict -o scored.csv"""


class LazyGroup(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            from fecli.cli.flags import click_command

            return click_command(cmd_name)
        if ctx.resilient_parsing or cmd_name.startswith("-"):
            return None
        from fecli.cli.mistakes import unknown_command

        raise unknown_command(cmd_name)

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        from fecli.cli.completion import among

        return among(COMMANDS)(ctx, None, incomplete) + super().shell_complete(ctx, incomplete)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Stages, which learn from the input, change it and write it"):
            formatter.write_dl(list(STAGES.items()))
        with formatter.section("Commands"):
            formatter.write_dl([each for each in COMMANDS.items() if each[0] not in STAGES])
        write_example(formatter, _EXAMPLE)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, message="fecli %(version)s")
def fecli() -> None:
    """Feature engineering and model evaluation on CSV files."""
