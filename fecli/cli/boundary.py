"""The one place where errors and signals become a message and an exit code."""

import os
import sys

import click

from fecli.charts.wording import printable
from fecli.cli.commands import fecli
from fecli.errors import FecliError, UsageError

_COMPLETE = "_FECLI_COMPLETE"


class Terminated(BaseException):
    """SIGTERM or SIGHUP, raised like Ctrl-C so that temporary files are cleared on the way out."""


def run(arguments: list[str]) -> int:
    try:
        if instruction := os.environ.get(_COMPLETE):
            from click.shell_completion import shell_complete

            return shell_complete(fecli, {}, "fecli", _COMPLETE, instruction)
        with fecli.make_context("fecli", arguments) as context:
            return int(fecli.invoke(context) or 0)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.exceptions.NoArgsIsHelpError as bare:
        click.echo(bare.format_message(), err=True)
        return UsageError.exit_code
    except click.UsageError as error:
        path = error.ctx.command_path if error.ctx else "fecli"
        return _fail(f"{_explain(error)} See {path} --help.", UsageError.exit_code)
    except FecliError as error:
        return _fail(str(error), error.exit_code)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    except Terminated as ended:
        return 128 + int(ended.args[0])
    except MemoryError:
        return _fail("out of memory. Name fewer columns with -c, or add --fit-sample N.", 1)
    except OSError as error:
        return _fail(f"{error.filename or 'the output'}: {error.strerror or error}.", 1)


def _explain(error: click.UsageError) -> str:
    """For an unknown flag, one offer: the flag that it shortens, or else the nearest."""
    if not (isinstance(error, click.NoSuchOption) and error.ctx):
        return error.format_message()
    from difflib import get_close_matches

    word = error.option_name
    flags = [flag for param in error.ctx.command.params for flag in param.opts]
    longer = sorted((flag for flag in flags if flag.startswith(word)), key=len)
    if offers := longer or get_close_matches(word, flags, cutoff=0.7):
        return f"No such option {word!r}. Did you mean {offers[0]!r}?"
    return f"No such option {word!r}." + ("" if error.ctx.parent else " Put it after the command.")


def _fail(message: str, code: int) -> int:
    print("fecli:", "\n".join(map(printable, message.split("\n"))), file=sys.stderr)
    return code
