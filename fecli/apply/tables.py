"""Hands second tables to the steps that read one. A recipe never opens a file by itself."""

from collections.abc import Mapping, Sequence
from pathlib import PurePath

from msgspec.structs import replace

from fecli.errors import UsageError, listing, quote
from fecli.io.second_table import Given
from fecli.pipeline.recipe import Recipe, Step
from fecli.stages.common.second_table import Joined


def tables_read(recipes: Sequence[Recipe]) -> list[str]:
    """The second tables, as they were named when the steps learned."""
    learned = (step.learned for recipe in recipes for step in recipe.steps)
    return list(dict.fromkeys(each.table for each in learned if isinstance(each, Joined)))


def match_tables(recipes: Sequence[Recipe], typed: Sequence[str]) -> dict[str, str]:
    """The file for each table, from `NAME=FILE`, a file of the same name, or else their order."""
    needed, found, unnamed = tables_read(recipes), {}, []
    for item in typed:
        name, _, path = item.partition("=")
        if not (path and (table := _find(needed, name))):
            table, path = _find(needed, PurePath(item).name), item
        if table in found:
            raise UsageError(f"--table: {table} is given twice. Keep one, or write NAME=FILE.")
        if table:
            found[table] = path
        else:
            unnamed.append(path)
    left = [table for table in needed if table not in found]
    if len(unnamed) > len(left):
        reads = f"only {listing(needed)}" if needed else "no second table"
        raise UsageError(f"--table {quote(unnamed[-1])}: the recipe reads {reads}. Leave it out.")
    if len(unnamed) < len(left):
        flags = (
            [f"--table {_short(each)}=FILE" for each in left] if needed[1:] else ["--table FILE"]
        )
        raise UsageError(
            f"the recipe learned with {listing(left)}, and opens no file by itself. "
            f"Give the current rows with {' '.join(flags)}."
        )
    return found | dict(zip(left, unnamed, strict=True))


def table_named(recipes: Sequence[Recipe], name: str | None) -> str:
    """The table that a name means. The only one needs none."""
    needed = tables_read(recipes)
    only = needed[0] if len(needed) == 1 else None
    if (table := only if name is None else _find(needed, name)) is None:
        known = f"Name one of {listing(needed)}." if needed else "Leave it out."
        raise UsageError(f"the recipe reads {len(needed) or 'no'} second tables. {known}")
    return table


def _find(needed: Sequence[str], name: str) -> str | None:
    """The only table with this path, file name, or file name less its extensions."""
    fitting = [each for each in needed if name in (PurePath(each).name, _short(each))]
    return name if name in needed else fitting[0] if len(fitting) == 1 else None


def with_tables(recipes: Sequence[Recipe], tables: Mapping[str, Given]) -> list[Recipe]:
    def bound(step: Step) -> Step:
        if not isinstance(learned := step.learned, Joined) or learned.table not in tables:
            return step
        return replace(step, learned=learned.given(tables[learned.table]))

    return [replace(recipe, steps=list(map(bound, recipe.steps))) for recipe in recipes]


def _short(path: str) -> str:
    return PurePath(path).name.partition(".")[0]
