"""Writes a command's tables, recipe and report, all or none, once its checks have passed."""

from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from fecli.commands.common.checks import Check
from fecli.commands.common.command import Listing, Outcome, Request
from fecli.config.options import HeldOutOptions, IntoOption, OutputOptions, SaveOption
from fecli.data import Batch
from fecli.errors import DataError, UsageError, quote
from fecli.io.atomic import AtomicFiles, is_stream
from fecli.io.chunk import Chunk
from fecli.io.streams import CODECS
from fecli.io.table import Table
from fecli.io.write.extensions import refuse_misnamed
from fecli.io.write.options import WriteOptions
from fecli.io.writer import Encoded, TableWriter, rows_within
from fecli.parallel import ordered_map
from fecli.pipeline.recipe import Recipe
from fecli.pipeline.report import Report, encode_report

CHECK_FAILED = 3
Finish = Callable[[Batch, Chunk], Batch]  # the last work on some rows, before they are written


class Outputs:
    """Enter it before any data is read, so that a path that cannot be written fails at once."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self.options = request.get(OutputOptions)
        self._required = [Check.parse(text, "--require") for text in self.options.require]
        self._warned = [Check.parse(text, "--warn") for text in self.options.warn]
        self._listing: Listing | None = None
        self.files = AtomicFiles(hold_streams=bool(self._required))
        self._writers: list[TableWriter] = []
        self._files: dict[str, IO[bytes]] = {}

    def __enter__(self) -> "Outputs":
        request, options = self._request, self.options
        try:
            into = request.get(IntoOption).into
            self.folder = None if into is None else self.files.folder(into)
            output = options.output or (None if self.folder else "-")
            # The main table: None only if there is a folder instead.
            self.output = None if output is None else self.writer(output)
            report, recipe = self._report_path(output), request.get(SaveOption).save
            for path in filter(None, [report, recipe]):
                self._refuse_input(path)
                refuse_misnamed(path, "It would hold JSON, so end it in .json.", [".json"])
            self._report = None if report is None else self.files.open(report)
            has_page = self.folder and report and request.command in ("run", "auto")
            self._page = self.files.open(f"{self.folder}/report.html") if has_page else None
            self._recipes = {} if recipe is None else {recipe: self.files.open(recipe)}
        except BaseException:
            self.files.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.files.__exit__()

    def _report_path(self, output: str | None) -> str | None:
        if self.options.report == "-" and output == "-":
            raise UsageError("--report - and the output both go to standard output. Add -o FILE.")
        if self.options.no_report:
            return None
        if self.options.report:
            return self.options.report
        if self.folder is not None:
            return str(self.folder / "report.json")
        if output is None or is_stream(output):
            return None
        path = Path(output)
        plain = path.with_suffix("") if path.suffix.lower() in CODECS else path
        return str(plain.with_suffix(".report.json"))

    def writer(self, path: str) -> TableWriter:
        if path != self.options.output or self._request.get(HeldOutOptions).test:
            self._refuse_input(path)
        _refuse_among(path, self._request.second_tables)
        self._files[path] = self.files.open(path)
        writer = TableWriter(self._files[path], path, self._request.get(WriteOptions))
        self._writers.append(writer)
        return writer

    def write_document(self, data: bytes) -> None:
        """Bytes that are no table, such as a page, as the main output."""
        assert self.output is not None
        self._refuse_input(self.output.path)
        refuse_misnamed(self.output.path, "It would hold plain text, so give another name.")
        self._writers.remove(self.output)
        self._files[self.output.path].write(data)

    def _refuse_input(self, path: str) -> None:
        request = self._request
        _refuse_among(
            path, [*request.inputs, *request.get(HeldOutOptions).test, *request.second_tables]
        )

    def also_save(self, path: str) -> None:
        self._recipes[path] = self.files.open(path)

    @property
    def wants_recipe(self) -> bool:
        return bool(self._recipes)

    def list_result(self, listing: Listing) -> None:
        """A small table as the main output. A terminal gets it drawn instead."""
        if self.output is None:
            return
        if self.output.path == "-" and self._request.to_terminal:
            self._listing = listing
        else:
            self.output.write_rows(listing.names, listing.rows)

    def finish(self, told: Report, recipe: Recipe | None = None) -> Outcome:
        recipes = {path: _as_saved(recipe, path, told) for path in self._recipes if recipe}
        report = told.as_json(self._request.command)
        failures = [text for check in self._required if (text := check.failure(report))]
        report["warnings"] += [text for check in self._warned if (text := check.failure(report))]
        if self._report is not None:
            self._report.write(encode_report(report))
        if failures:
            if self._report is not None:
                self.files.publish(only=self._report)
            return Outcome(report, failures=failures, exit_code=CHECK_FAILED)
        for path, saved in recipes.items():
            self._recipes[path].write(saved.encode())
        if self._page is not None:
            from fecli.charts.page import render_page

            self._page.write(render_page(report).encode())
        for writer in self._writers:
            writer.close()
        self.files.publish()
        return Outcome(report, self._listing)


def _as_saved(recipe: Recipe, path: str, told: Report) -> Recipe:
    """Clusters that replace a model of a target say so, lest a nightly job take them for it."""
    if recipe.model and recipe.model.makes_clusters and (target := _target_at(path)):
        told.warn(
            [
                f"{path} held a model of {quote(target)}, so apply --predict will refuse the "
                "clusters that replace it. To use them, save them under a new name."
            ]
        )
        return replace(recipe, displaced_target=target)
    return recipe


def _target_at(path: str) -> str | None:
    with suppress(DataError):
        if not is_stream(path) and Path(path).is_file() and (old := Recipe.load(path)).model:
            return old.displaced_target if old.model.makes_clusters else old.target
    return None


def _refuse_among(path: str, inputs: Sequence[str]) -> None:
    if not is_stream(path) and Path(path).resolve() in (Path(each).resolve() for each in inputs):
        raise UsageError(f"{path} is an input, and would be lost. Give another path.")


def write_parts(
    table: Table,
    parts: Sequence[tuple[TableWriter, Batch]],
    finish: Finish | None = None,
    verbatim: Container[TableWriter] = (),
) -> None:
    """Write batches of the table, each with its rows in order, in one last pass over its text.

    The `verbatim` writers get the markers of --na as they stand in the input.
    """

    def encode(chunk: Chunk) -> list[Encoded]:
        within = ((writer, rows_within(batch, chunk)) for writer, batch in parts)
        return [
            writer.encode(
                finish(part, chunk) if finish else part,
                chunk.with_markers() if writer in verbatim else chunk,
            )
            for writer, part in within
        ]

    for writer, _ in parts:
        writer.expect(table)
    for pieces in ordered_map(encode, table.stream()):
        for (writer, _), encoded in zip(parts, pieces, strict=True):
            writer.write(encoded)
