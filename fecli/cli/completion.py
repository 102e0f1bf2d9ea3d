"""What the shell offers after a tab."""

from collections.abc import Callable, Mapping

import click
from click.shell_completion import CompletionItem

Completer = Callable[[click.Context, click.Parameter | None, str], list[CompletionItem]]


def among(words: Mapping[str, str]) -> Completer:
    """Offers the words, each with its line of help."""
    return lambda _, __, typed: [
        CompletionItem(word, help=line) for word, line in words.items() if word.startswith(typed)
    ]


def paths(kind: str) -> Completer:
    """Leaves it to the shell to offer a `file` or a `dir`."""
    return lambda _, __, typed: [CompletionItem(typed, type=kind)]
