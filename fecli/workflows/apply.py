"""`fecli apply`: replays recipes on new rows, a chunk at a time."""

from typing import Annotated

from msgspec.structs import replace

from fecli.options import Options, option
from fecli.parallel import ordered_map
from fecli.pipeline.recipe import Recipe
from fecli.pipeline.replay import Alignment, Replay
from fecli.table.batch import Batch
from fecli.table.cells import Cells, Text
from fecli.table.chunk import Chunk
from fecli.table.options import ReadOptions, WriteOptions
from fecli.table.table import Table
from fecli.table.writing import Encoded
from fecli.workflows.command import Command, ConfigOption, Outcome, Request
from fecli.workflows.delivery import Delivery, OutputOptions, write_parts


class ApplyOptions(Options, frozen=True):
    """Replay"""

    recipe: Annotated[
        list[str],
        option("A recipe; several apply in order.", metavar="FILE", split=False, path=True),
    ]
    drop_rows: Annotated[bool, option("Drop the rows that training would have dropped.")] = False


def apply_recipes(request: Request) -> Outcome:
    options = request.get(ApplyOptions)
    recipe = Recipe.load(options.recipe[0])
    given, learned = request.get(ReadOptions), recipe.reading
    reading = replace(given, na=learned.na + given.na, keep_text=learned.keep_text)
    with Delivery(request) as delivery:
        table = Table(request.inputs, reading)
        alignment = Alignment(recipe, table.names, table.name)
        replay = Replay(recipe.steps, options.drop_rows)
        writer = delivery.output
        assert writer is not None

        def transform(text: Text) -> Batch:
            cells = Cells(text, reading, alignment.formats)
            batch = Batch.of(cells, table.names, alignment.formats)
            return alignment.outward(replay.apply(alignment.inward(batch)))

        def encode(chunk: Chunk) -> Encoded:
            return writer.encode(transform(chunk), chunk)

        if replay.needs_all_rows():
            write_parts(table, [(writer, transform(table))])
        else:
            for encoded in ordered_map(encode, table.stream()):
                writer.write(encoded)
        body = {"input": table.describe(), "output": writer.describe(), "steps": replay.describe()}
        return delivery.finish(body, table.warnings)


COMMAND = Command(
    "apply",
    apply_recipes,
    (ApplyOptions, OutputOptions, WriteOptions, ReadOptions, ConfigOption),
    example="fecli apply today.csv --recipe build/recipe.json -o scored.csv",
)
