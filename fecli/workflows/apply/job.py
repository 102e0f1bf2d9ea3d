"""Streams one table through recipes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fecli.errors import DataError
from fecli.parallel import ordered_map
from fecli.pipeline.application import Application, ReplayOptions
from fecli.pipeline.drift import Comparison, describe_drift
from fecli.pipeline.inheritance import inherit
from fecli.pipeline.recipe import Recipe
from fecli.pipeline.report import Report
from fecli.table.batch import Batch
from fecli.table.cells import Cells, NotNumbers, formats_from_flags
from fecli.table.chunk import Chunk, Text
from fecli.table.options import ReadOptions
from fecli.table.precedent import Precedent
from fecli.table.table import Table
from fecli.table.writing import Encoded, TableWriter
from fecli.workflows.delivery import write_parts

# Chunks of more columns are large, and their work is mostly Python's: threads only add memory.
_WIDE = 1000


@dataclass(frozen=True)
class Applied:
    """What became of one table."""

    input: Report
    output: Report
    steps: list[Report]
    drift: dict[str, Comparison]
    warnings: list[str]

    def describe(self) -> Report:
        drift = describe_drift(self.drift, self.steps)
        return {"input": self.input, "output": self.output, "steps": self.steps, "drift": drift}


@dataclass(frozen=True)
class Job:
    recipes: list[Recipe]
    options: ReplayOptions
    reading: ReadOptions

    def run(self, paths: Sequence[str], writer: TableWriter) -> Applied:
        try:
            return self._run(paths, writer)
        except DataError as error:
            learned = self.recipes[0].reading.encoding
            if "--encoding" in str(error) and learned != self.reading.encoding:
                raise DataError(f"{error} The training file was {learned}.") from None
            raise

    def _run(self, paths: Sequence[str], writer: TableWriter) -> Applied:
        # What is to be undone is fecli's own output, in which a scaled -1 is no marker.
        plain = self.reading, Precedent(names=lambda first_row: None)
        reading, precedent = plain if self.options.inverse else inherit(self.recipes, self.reading)
        table = Table(paths, reading, precedent)
        kinds = formats_from_flags(table.names, reading)
        application = Application(self.recipes, table.names, table.name, self.options, kinds)

        def read(text: Text) -> Batch:
            cells = Cells(text, reading, application.formats)
            return Batch.of(cells, table.names, application.formats)

        def encode(chunk: Chunk) -> Encoded | NotNumbers:
            try:
                return writer.encode(application.apply(read(chunk)), chunk)
            except NotNumbers as error:
                return error

        if application.needs_all_rows():
            write_parts(table, [(writer, application.apply(read(table)))])
        else:
            each = map if len(table.names) > _WIDE else ordered_map
            _write(each(encode, table.stream()), writer)
        return Applied(
            table.describe(),
            writer.describe(),
            application.describe(),
            application.drift.comparisons,
            table.warnings + application.warnings,
        )


def _write(pieces: Iterator[Encoded | NotNumbers], writer: TableWriter) -> None:
    """After a word among numbers the rest is still read, so that one error lists every column."""
    words: dict[str, str] = {}
    try:
        for piece in pieces:
            if isinstance(piece, NotNumbers):
                words |= {name: text for name, text in piece.found.items() if name not in words}
            elif not words:
                writer.write(piece)
    except DataError:
        if not words:
            raise
    if words:
        raise NotNumbers(words)
