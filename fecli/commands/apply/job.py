"""Streams one table through recipes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from fecli.apply.chain import RecipeChain, ReplayOptions
from fecli.apply.read_settings import inherit
from fecli.data import Batch, ReadOptions, Schema
from fecli.drift.monitor import Comparison, describe_drift
from fecli.errors import DataError, EncodingError
from fecli.io.chunk import Chunk, Text
from fecli.io.columns import ColumnReader, formats_from_flags
from fecli.io.infer.complaints import NotNumbers
from fecli.io.table import Table
from fecli.io.writer import Encoded, TableWriter, rows_within
from fecli.parallel import ordered_map
from fecli.pipeline.recipe import Recipe
from fecli.pipeline.report import Json, Report

# Chunks of more columns are large, and their work is mostly Python's: threads only add memory.
_WIDE = 1000


@dataclass(frozen=True)
class Applied:
    """What became of one table."""

    input: Json
    output: Json
    steps: list[Json]
    drift: dict[str, Comparison]
    warnings: list[str]

    def report(self) -> Report:
        results = {"drift": describe_drift(self.drift, self.steps)}
        return Report(self.input, self.output, None, self.steps, results).warn(self.warnings)


@dataclass(frozen=True)
class Job:
    recipes: list[Recipe]
    options: ReplayOptions
    reading: ReadOptions

    def run(self, paths: Sequence[str], writer: TableWriter) -> Applied:
        try:
            return self._run(paths, writer)
        except EncodingError as error:
            learned = self.recipes[0].reading.encoding
            if learned != self.reading.encoding:
                raise DataError(f"{error} The training file was {learned}.") from None
            raise

    def _run(self, paths: Sequence[str], writer: TableWriter) -> Applied:
        # What is to be undone is fecli's own output, in which a scaled -1 is no marker.
        plain = self.reading, Schema(names=lambda first_row: None)
        reading, schema = plain if self.options.inverse else inherit(self.recipes, self.reading)
        table = Table(paths, reading, schema)
        table.excluded = {name for each in self.recipes for name in each.context.exclude}
        kinds = formats_from_flags(table.names, reading)
        chain = RecipeChain(self.recipes, table.names, table.name, self.options, kinds)
        table.keep_commas(used=set(table.names) if self.options.inverse else chain.formats)

        def read(text: Text) -> Batch:
            cells = ColumnReader(text, reading, chain.formats)
            return Batch.of(cells, table.names, chain.formats)

        whole = chain.apply(read(table)) if chain.needs_all_rows() else None

        def encode(chunk: Chunk) -> Encoded | NotNumbers:
            try:
                rows = chain.apply(read(chunk)) if whole is None else rows_within(whole, chunk)
            except NotNumbers as error:
                return error
            return writer.encode(rows, chunk.with_markers() if self.options.keeps_input else chunk)

        each = map if len(table.names) > _WIDE else ordered_map
        _write(each(encode, table.stream()), writer)
        return Applied(
            table.describe(),
            writer.describe(),
            chain.describe(),
            chain.drift.comparisons,
            table.warnings + chain.warnings,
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
