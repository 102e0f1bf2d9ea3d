"""Tells a user who gave --weight that a method does not use it."""

from fecli.data import Context
from fecli.errors import quote
from fecli.stages.method import Method


def weight_warnings(method: Method, context: Context) -> list[str]:
    if context.weight is None:
        return []
    return [
        f"{method.title()} cannot weigh rows, so it counts them all alike, whatever "
        f"their {quote(context.weight)}. If that is what you want, --exclude the column instead."
    ]
