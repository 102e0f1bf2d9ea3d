"""Tables and summaries, drawn with rich. Users' text goes in as `Text`, so it is never markup."""

from collections.abc import Iterator

import rich.table
from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from fecli.charts import digest
from fecli.charts.headline import headline, key_figures, remarks
from fecli.charts.tables import ReportTable
from fecli.charts.wording import show
from fecli.commands.common.command import Listing
from fecli.pipeline.report import Json

MOST_ROWS = 25  # of a table in a summary
_MOST_CLASSES = 8
_WIDEST = 36  # longer cells wrap
_GAP = 2


def draw_listing(listing: Listing) -> None:
    records = [dict(zip(listing.names, row, strict=True)) for row in listing.rows]
    _draw(Console(), ReportTable.of_records("", records))


def draw_summary(report: Json, is_listed: bool) -> None:
    """`is_listed` tells that the result itself is on the screen already."""
    console = Console(stderr=True)
    console.print(Text(headline(report), "bold"))
    console.print(Text("\n".join(remarks(report)), "dim"))
    if "metrics" not in report and (figures := key_figures(report)):
        console.print(Text(", ".join(f"{each.name} {show(each.value)}" for each in figures)))
    console.print()
    steps = report.get("steps", [])
    tables = [] if is_listed else list(digest.results(report))
    if "confusion" in report:
        tables.append(digest.confusion(report, _MOST_CLASSES))
    if len(steps) > 1:
        tables.insert(0, digest.steps(report))
    elif steps and not tables:
        tables.append(digest.columns(steps[0]))
    for table in tables:
        _draw(console, table, MOST_ROWS)


def _draw(console: Console, table: ReportTable, most_rows: int | None = None) -> None:
    if not table.rows:
        return
    names = [show(name) for name in table.names]
    cells = [[show(cell) for cell in row] for row in table.rows[:most_rows]]
    widths = [
        min(max(map(cell_len, column)), _WIDEST) for column in zip(names, *cells, strict=True)
    ]
    numeric = table.numeric
    if table.title:
        console.print(Text(show(table.title), "bold"))
    # The leading columns that tell the rows apart are repeated in each part of a wide table.
    lead = 1 if len({row[0] for row in cells}) == len(cells) else min(2, len(names))
    for part in _parts(widths, lead, console.width):
        drawn = rich.table.Table(box=box.SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
        for at in part:
            drawn.add_column(
                Text(names[at]),
                justify="right" if numeric[at] else "left",
                style="cyan" if at < lead else "",
                no_wrap=widths[at] < _WIDEST,
                overflow="fold",
            )
        for row in cells:
            if len(part) == len(names) or any(row[at] for at in part[lead:]):
                drawn.add_row(*(Text(row[at]) for at in part))
        console.print(drawn, "")
    if rest := len(table.rows) - len(cells):
        console.print(Text(f"The report has {rest:,} more.\n", "dim"))


def _parts(widths: list[int], lead: int, screen: int) -> Iterator[list[int]]:
    """The positions of the columns, in as many parts as it takes to fit the screen."""
    part = list(range(lead))
    for at in range(lead, len(widths)):
        if len(part) > lead and sum(widths[each] + _GAP for each in [*part, at]) > screen:
            yield part
            part = part[:lead]
        part.append(at)
    yield part
