"""Steps that carry one row's values into another, where that makes a score look too good."""

from collections.abc import Sequence

from fecli.data import Batch, Context
from fecli.errors import quote
from fecli.sampling.marked import Marked
from fecli.sampling.splitter import Splitter
from fecli.stages.method import Method


def order_leaks(
    methods: Sequence[Method], splitter: Splitter | None, batch: Batch, context: Context
) -> list[str]:
    if not (looking_back := [at for at, method in enumerate(methods) if method.looks_back]):
        return []
    last, warnings = methods[looking_back[-1]].title(), []
    if marked := Marked.find(batch, context):
        if not marked.is_in_order(batch, context):
            warnings.append(
                f"{last} looks back within each part of {quote(marked.column)}, but the parts are "
                "shuffled, so it skips rows. Split by --time, or add this step before the split."
            )
    elif splitter is not None and splitter.shuffles:
        warnings.append(
            f"{last} looks back in time, but the rows are shuffled, so later rows leak into "
            "training. Leave out the method and its options, and they are split in order."
        )
    return warnings + [
        f"{method.title()} fills gaps from later rows, which then leak into {last}. "
        "Use the method ffill."
        for method in methods[: looking_back[-1]]
        if method.looks_ahead
    ]
