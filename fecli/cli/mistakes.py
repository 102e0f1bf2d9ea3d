"""What the user may have meant by a word that is in the wrong place, or misspelled."""

from fecli import stages
from fecli.errors import UsageError, quote, suggestion
from fecli.options import fields, flag, fold
from fecli.workflows import COMMANDS
from fecli.workflows.command import Command


def unknown_command(word: str) -> UsageError:
    offer = _as_method(word) or suggestion(word, COMMANDS)
    return UsageError(f"there is no command {quote(word)}. {offer}")


def refuse_misplaced_method(command: Command, word: str) -> None:
    """Refuse a `-m` that belongs after another flag or command. The family reports a mere slip."""
    if any(fold(method.tag()) == fold(word) for method in command.methods):
        return
    offers = [
        f"Did you mean {flag(key)} {choice}?"
        for key, field in fields(*command.groups, *command.methods).items()
        for choice in field.choices
        if fold(choice) == fold(word)
    ]
    if offer := offers[0] if offers else _as_method(word):
        raise UsageError(f"--method: {command.name} has no method {quote(word)}. {offer}")


def _as_method(word: str) -> str | None:
    lines = [
        f"fecli {stage} -m {method.tag()}"
        for stage in stages.STAGES
        for method in stages.family(stage).methods
        if fold(method.tag()) == fold(word)
    ]
    return f"Did you mean {' or '.join(lines)}?" if lines else None
