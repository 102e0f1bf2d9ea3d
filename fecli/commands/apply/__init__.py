"""`fecli apply`: replays recipes on new rows."""

import os
from dataclasses import replace
from typing import Annotated

from fecli.apply.options import ReplayOptions
from fecli.apply.tables import match_tables, with_tables
from fecli.commands.apply.folder import Folder, FolderOptions
from fecli.commands.apply.job import Job
from fecli.commands.common.checks import CHECK_KEYS
from fecli.commands.common.command import Command, Outcome, Request
from fecli.commands.common.dask import shared_paths
from fecli.commands.common.outputs import Outputs
from fecli.config.options import ConfigOption, DaskOptions, IntoOption, OutputOptions
from fecli.data import ReadOptions
from fecli.errors import UsageError
from fecli.io.atomic import is_stream
from fecli.io.write.options import WriteOptions
from fecli.options import Options, option
from fecli.pipeline.recipe import Recipe


class RecipeOption(Options, frozen=True):
    """Replay"""

    recipe: Annotated[
        list[str],
        option("A recipe; several apply in order.", metavar="FILE", split=False, path=True),
    ]
    table: Annotated[
        list[str],
        option(
            "The current second table of events or lookup; NAME=FILE among several.",
            metavar="FILE",
            split=False,
            path=True,
        ),
    ] = []
    history: Annotated[
        list[str],
        option(
            "The rows before the input's, for windows, lags and ffill. Oldest first, if several.",
            metavar="FILE",
            split=False,
            path=True,
        ),
    ] = []

    def __post_init__(self) -> None:
        if not self.recipe:
            raise UsageError("--recipe is needed. Give a file made with --save.")


def _load(request: Request) -> tuple[list[Recipe], list[str]]:
    """The recipes with their second tables, and all the files that are read besides the input."""
    given = request.get(RecipeOption)
    recipes = [Recipe.load(path) for path in given.recipe]
    if (options := request.get(ReplayOptions)).inverse:
        return recipes, given.recipe
    if not options.drop_rows:
        recipes = [recipe.keeping_rows() for recipe in recipes]
    tables = match_tables(recipes, given.table)
    if tables and request.get(DaskOptions).scheduler:
        tables = dict(zip(tables, shared_paths(list(tables.values())), strict=True))
    return with_tables(recipes, tables), [*given.recipe, *tables.values(), *given.history]


def _history(request: Request) -> list[str]:
    history = request.get(RecipeOption).history
    read = [os.path.realpath(path) for path in request.inputs or ["-"]]
    for path in history:
        if (real := os.path.realpath(path)) in read:
            raise UsageError(f"--history: the rows of {path} would count twice. Give it once.")
        read.append(real)
    return history


def apply_recipes(request: Request) -> Outcome:
    history, (recipes, shared) = _history(request), _load(request)
    folder = Folder.plan(request, shared, is_one_log=bool(history))
    job = Job(recipes, request.get(ReplayOptions), request.get(ReadOptions), history)
    job.options.check(recipes)
    if folder is not None and not folder.inputs:
        # All was done before, so there are no rows for a check to fail on.
        unchecked = {key: each for key, each in request.settings.items() if key not in CHECK_KEYS}
        request = replace(request, settings=unchecked)
    with Outputs(request) as outputs:
        if folder is not None:
            return folder.fill(job, outputs)
        assert outputs.output is not None
        is_live = is_stream(outputs.output.path) and not outputs.options.require
        applied = replace(job, is_live=is_live).run(request.inputs, outputs.output)
        return outputs.finish(applied.report())


COMMAND = Command(
    "apply",
    apply_recipes,
    (
        RecipeOption,
        ReplayOptions,
        OutputOptions,
        IntoOption,
        FolderOptions,
        DaskOptions,
        WriteOptions,
        ReadOptions,
        ConfigOption,
    ),
    example="fecli apply today.csv --recipe build/recipe.json --predict -o scored.csv",
    details=(
        "Nothing is learned, and every row is kept. The target may be absent, and extra columns "
        "pass through. --predict writes the input's own cells and then the predictions. "
        "The report has each column's drift from the training rows, which checks "
        "such as --warn 'psi<=0.25' read. With --into, each input gets its own output. "
        "From a pipe to standard output, rows are written as they come."
    ),
)
