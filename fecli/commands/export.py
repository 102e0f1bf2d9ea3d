"""`fecli export`: a recipe as one SQL query."""

from pathlib import Path
from typing import Annotated

from fecli.commands.common.command import Command, Outcome, Request
from fecli.config.options import ConfigOption
from fecli.errors import UsageError, quote
from fecli.export.options import ExportOptions
from fecli.io.atomic import AtomicFiles, is_stream
from fecli.io.write.extensions import refuse_misnamed
from fecli.options import Options, option
from fecli.pipeline.recipe import Recipe


class ExportFiles(Options, frozen=True):
    """Files"""

    recipe: Annotated[
        list[str], option("A recipe made with --save.", metavar="FILE", split=False, path=True)
    ]
    output: Annotated[
        str, option("The query; standard output by default.", short="-o", metavar="FILE", path=True)
    ] = "-"

    def __post_init__(self) -> None:
        if len(self.recipe) != 1:
            raise UsageError("export takes one --recipe. Learn all the steps in one fecli run.")
        if (
            not is_stream(self.output)
            and Path(self.output).resolve() == Path(*self.recipe).resolve()
        ):
            raise UsageError(f"{self.output} is the recipe, and would be lost. Give another path.")
        refuse_misnamed(self.output, "It would hold a query, so end it in .sql.")


def export_recipe(request: Request) -> Outcome:
    from fecli.export.translation import to_sql

    if request.arguments:
        raise UsageError(
            f"export reads no file such as {quote(request.arguments[0])}. "
            "Name the database's table with --from."
        )
    given = request.get(ExportFiles)
    query = to_sql(Recipe.load(*given.recipe), request.get(ExportOptions))
    with AtomicFiles() as files:
        files.open(given.output).write(query.encode(errors="surrogateescape"))
        files.publish()
    return Outcome()


COMMAND = Command(
    "export",
    export_recipe,
    (ExportFiles, ExportOptions, ConfigOption),
    example="fecli export --recipe recipe.json --dialect duckdb --from flows --predict -o m.sql",
    details="The query gives the columns of apply, and needs no Python. A step that SQL cannot "
    "express is refused by name. fecli methods shows which can be exported.",
    arguments="",
)
