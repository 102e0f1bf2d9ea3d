"""`fecli split`: rows for training and rows for testing, marked in one table or in files apart."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from fecli.arrays import Ints
from fecli.commands.common.command import Command, Outcome, Request
from fecli.commands.common.inputs import Input
from fecli.commands.common.outputs import Outputs, write_parts
from fecli.commands.common.stale_parts import StaleParts, run_leftovers
from fecli.config.options import ConfigOption, IntoOption, OutputOptions
from fecli.data import MISSING, Batch, Categories, Change, ReadOptions, RoleOptions, Values
from fecli.io.write.options import WriteOptions
from fecli.sampling.description import describe_split
from fecli.sampling.families import METHODS, build_splitter
from fecli.sampling.shuffled import Bootstrap, KFold
from fecli.sampling.splitter import SIDES, Fold, Splitter


def run_split(request: Request) -> Outcome:
    splitter = build_splitter(METHODS, request.settings, bool(request.get(RoleOptions).time))
    with Outputs(request) as outputs:
        data = Input.open(request, used=[])
        division = splitter.divide(data.batch, data.context)
        described, warnings = describe_split(splitter, division, data.batch, data.context)
        parts = []
        if outputs.output is not None:
            parts.append((outputs.output, _marked(splitter, division.folds, data.batch)))
        if outputs.folder is not None:
            for path, rows in _files(outputs.folder, division.folds):
                outputs.files.folder(str(path.parent))
                parts.append((outputs.writer(str(path)), data.batch.take(rows)))
        write_parts(data.table, parts)
        stale = StaleParts(outputs.folder, [*request.inputs, *(w.path for w, _ in parts)])
        report = data.report().warn(warnings, stale.warnings())
        report.warn(run_leftovers(outputs.folder, outputs.files.paths))
        files = [writer.describe() for writer, _ in parts]
        report.output, report.files = (None, files) if outputs.folder else (files[0], None)
        report.results["split"] = described
        return stale.remove_after(outputs.finish(report))


def _files(folder: Path, folds: list[Fold]) -> Iterator[tuple[Path, Ints]]:
    for number, fold in enumerate(folds, 1):
        own = folder / f"fold-{number}" if len(folds) > 1 else folder
        yield from ((own / f"{name}.csv", rows) for name, rows in fold.parts().items())


def _marked(splitter: Splitter, folds: list[Fold], batch: Batch) -> Batch:
    """The table with columns that say where each row went. They are empty for a row in no part."""
    columns: list[tuple[str, Values]]
    if isinstance(splitter, Bootstrap):
        batch, columns = _draws(folds, batch)
    elif len(folds) == 1:
        columns = [("split", folds[0].sides(len(batch)))]
    else:
        size = splitter.folds if isinstance(splitter, KFold) else len(folds)
        cuts = [folds[at : at + size] for at in range(0, len(folds), size)]
        columns = [("fold", _fold_numbers(cut, len(batch))) for cut in cuts]
    names = batch.name_set()
    return batch.patch(Change(added={names.claim(name): values for name, values in columns}))


def _fold_numbers(folds: list[Fold], rows: int) -> Categories:
    codes = np.full(rows, MISSING, np.int32)
    for index, fold in enumerate(folds):
        codes[fold.test] = index
    return Categories(codes, [str(index + 1) for index in range(len(folds))])


def _draws(folds: list[Fold], batch: Batch) -> tuple[Batch, list[tuple[str, Values]]]:
    """A line for each draw and each row left over, in the input's order, and the round if many."""
    parts = [rows for fold in folds for rows in (fold.test, fold.train)]
    rows = np.concatenate(parts)
    order = np.argsort(rows, kind="stable")
    origins = np.repeat(np.arange(len(parts), dtype=np.int32), list(map(len, parts)))[order]
    columns: list[tuple[str, Values]] = [("split", Categories(origins % 2, SIDES))]
    if len(folds) > 1:
        columns.append(("fold", origins // 2 + 1))
    return batch.take(rows[order]), columns


COMMAND = Command(
    "split",
    run_split,
    (RoleOptions, OutputOptions, IntoOption, WriteOptions, ReadOptions, ConfigOption),
    example="fecli split flows.csv -t attack --into parts/",
    family=METHODS,
    details=(
        "-o gets all rows with a 'split' column (train, valid, test) or a 'fold' column (from 1). "
        "--into gets train.csv and test.csv, or fold-1/train.csv and so on. With -t the parts are "
        "stratified, --group keeps a group on one side, and --time makes the default method time."
    ),
)
