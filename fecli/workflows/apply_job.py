"""Streams one table through recipes."""

from collections.abc import Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from fecli.parallel import ordered_map
from fecli.pipeline.application import Application, ReplayOptions
from fecli.pipeline.drift import Comparison
from fecli.pipeline.recipe import Recipe
from fecli.pipeline.report import Report
from fecli.table.batch import Batch
from fecli.table.cells import Cells, Text, formats_from_flags
from fecli.table.chunk import Chunk
from fecli.table.options import ReadOptions
from fecli.table.table import Table
from fecli.table.writing import CsvWriter, Encoded
from fecli.workflows.delivery import write_parts


@dataclass(frozen=True)
class Applied:
    """What became of one table."""

    input: Report
    output: Report
    steps: list[Report]
    drift: dict[str, Comparison]
    warnings: list[str]

    def describe(self) -> Report:
        drift = {name: each.describe() for name, each in self.drift.items()}
        return {"input": self.input, "output": self.output, "steps": self.steps, "drift": drift}


@dataclass(frozen=True)
class Job:
    recipes: list[Recipe]
    options: ReplayOptions
    reading: ReadOptions

    def run(self, paths: Sequence[str], writer: CsvWriter) -> Applied:
        learned = self.recipes[0].reading
        reading = replace(
            self.reading, na=learned.na + self.reading.na, keep_text=learned.keep_text
        )
        table = Table(paths, reading)
        kinds = formats_from_flags(table.names, reading)
        application = Application(self.recipes, table.names, table.name, self.options, kinds)

        def transform(text: Text) -> Batch:
            cells = Cells(text, reading, application.formats)
            return application.apply(Batch.of(cells, table.names, application.formats))

        def encode(chunk: Chunk) -> Encoded:
            return writer.encode(transform(chunk), chunk)

        if application.needs_all_rows():
            write_parts(table, [(writer, transform(table))])
        else:
            for encoded in ordered_map(encode, table.stream()):
                writer.write(encoded)
        return Applied(
            table.describe(),
            writer.describe(),
            application.describe(),
            application.drift.comparisons,
            table.warnings + application.warnings,
        )
