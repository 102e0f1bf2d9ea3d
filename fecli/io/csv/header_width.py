"""A header that has more or fewer cells than the rows, for a reason that can be told."""

from collections.abc import Sequence

from fecli.io.csv.records import Record, is_number


def without_trailing_separators(names: list[str], rows: Sequence[Record]) -> list[str]:
    """As many names as the rows have cells, if what either has in excess is empty."""
    if len(widths := {len(row.cells) for row in rows}) != 1:
        return names
    width = widths.pop()
    excess = names[width:] + [cell for row in rows for cell in row.cells[len(names) :]]
    return names if any(map(str.strip, excess)) else (names + [""] * width)[:width]


def has_row_names(names: list[str], rows: Sequence[Record], lines: Sequence[str]) -> bool | None:
    """Whether each row starts with a name of its own, for which R writes no header cell.

    None if that is likely, and yet the last name may be the one that is absent.
    """
    if len(names) < 2 or not rows or any(len(row.cells) != len(names) + 1 for row in rows):
        return False
    firsts = [row.cell(0) for row in rows]
    if len(set(firsts) - {""}) < len(firsts):
        return False
    is_quoted = all(lines[row.first_line].startswith('"') for row in rows)
    if is_quoted or firsts == [str(count + 1) for count in range(max(len(rows), 2))]:
        return True
    return False if any(map(is_number, firsts)) else None
