"""What a command says besides its data. Off a terminal it is silent, and rich is not imported."""

import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager

from fecli.charts.wording import printable
from fecli.cli.bars import Bars
from fecli.commands.common.command import Outcome
from fecli.progress import listener, notified


@contextmanager
def progress(quiet: bool) -> Iterator[None]:
    with closing(Bars()) as bars:
        token = listener.set(bars.open if sys.stderr.isatty() and not quiet else None)
        warns = notified.set(None if quiet else lambda warning: _say(f"warning: {warning}"))
        try:
            yield
        finally:
            notified.reset(warns)
            listener.reset(token)


def tell(outcome: Outcome, quiet: bool, verbose: bool) -> None:
    """The result, then the summary, and last what most needs to be seen."""
    report = outcome.report or {}
    summarize = "input" in report and (verbose or (sys.stderr.isatty() and not quiet))
    if outcome.listing or summarize:
        from fecli.cli import drawing

        if outcome.listing:
            drawing.draw_listing(outcome.listing)
        if summarize:
            drawing.draw_summary(report, is_listed=outcome.listing is not None)
    warnings = [] if quiet else report.get("warnings", [])
    for line in [*(f"warning: {warning}" for warning in warnings), *outcome.failures]:
        _say(line)


def _say(line: str) -> None:
    print("fecli:", printable(line), file=sys.stderr)
