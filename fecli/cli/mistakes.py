"""What the user may have meant by a word that is in the wrong place, or misspelled."""

from fecli import stages
from fecli.commands import COMMANDS
from fecli.commands.common.command import Command
from fecli.errors import UsageError, quote, suggestion
from fecli.options import fields, flag, keyword


def unknown_command(word: str) -> UsageError:
    offer = _as_method(word) or suggestion(word, COMMANDS)
    return UsageError(f"there is no command {quote(word)}. {offer}")


def refuse_misplaced_method(command: Command, word: str) -> None:
    """Refuse a `-m` that belongs after another flag or command. The family reports a mere slip."""
    if any(keyword(method.tag()) == keyword(word) for method in command.methods):
        return
    offers = [
        f"Did you mean {flag(key)} {choice}?"
        for key, field in fields(*command.groups, *command.methods).items()
        for choice in field.choices
        if keyword(choice) == keyword(word)
    ]
    if offer := offers[0] if offers else _as_method(word):
        raise UsageError(f"--method: {command.name} has no method {quote(word)}. {offer}")


def _as_method(word: str) -> str | None:
    lines = [
        f"fecli {stage} -m {method.tag()}"
        for stage in stages.STAGES
        for method in stages.family(stage).methods
        if keyword(method.tag()) == keyword(word)
    ]
    return f"Did you mean {' or '.join(lines)}?" if lines else None
