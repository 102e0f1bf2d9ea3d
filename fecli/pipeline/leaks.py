"""Steps that carry one row's values into another, where that makes a score look too good."""

from collections.abc import Sequence

from fecli.sampling.chronological import Time
from fecli.sampling.splitter import Splitter
from fecli.stages.method import Method


def order_leaks(methods: Sequence[Method], splitter: Splitter | None) -> list[str]:
    names = [f"{method.stage()} {method.tag()}" for method in methods]
    windows = [index for index, name in enumerate(names) if name == "derive window"]
    warnings = []
    if windows and not isinstance(splitter, Time | None):
        warnings.append(
            "derive window looks back in time, but the rows are shuffled, so later rows leak into "
            "training. Use --time with the method time."
        )
    if windows and "impute interpolate" in names[: windows[-1]]:
        warnings.append(
            "impute interpolate fills gaps from later rows, which then leak into derive window. "
            "Use the method ffill."
        )
    return warnings
