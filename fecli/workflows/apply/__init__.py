"""`fecli apply`: replays recipes on new rows."""

from dataclasses import replace
from typing import Annotated

from fecli.errors import UsageError
from fecli.options import Options, option
from fecli.pipeline.application import ReplayOptions
from fecli.pipeline.recipe import Recipe
from fecli.table.options import ReadOptions, WriteOptions
from fecli.workflows.apply.folder import Folder, FolderOptions
from fecli.workflows.apply.job import Job
from fecli.workflows.checks import CHECK_KEYS
from fecli.workflows.cluster import ClusterOptions
from fecli.workflows.command import Command, ConfigOption, Outcome, Request
from fecli.workflows.delivery import Delivery, IntoOption, OutputOptions


class RecipeOption(Options, frozen=True):
    """Replay"""

    recipe: Annotated[
        list[str],
        option("A recipe; several apply in order.", metavar="FILE", split=False, path=True),
    ]

    def __post_init__(self) -> None:
        if not self.recipe:
            raise UsageError("--recipe is needed. Give a file made with --save.")


def apply_recipes(request: Request) -> Outcome:
    folder = Folder.plan(request)
    recipes = [Recipe.load(path) for path in request.get(RecipeOption).recipe]
    job = Job(recipes, request.get(ReplayOptions), request.get(ReadOptions))
    job.options.check(recipes)
    if folder is not None and not folder.inputs:
        # All was done before, so there are no rows for a check to fail on.
        unchecked = {key: each for key, each in request.settings.items() if key not in CHECK_KEYS}
        request = replace(request, settings=unchecked)
    with Delivery(request) as delivery:
        if folder is not None:
            return folder.fill(job, delivery)
        assert delivery.output is not None
        applied = job.run(request.inputs, delivery.output)
        return delivery.finish(applied.describe(), applied.warnings)


COMMAND = Command(
    "apply",
    apply_recipes,
    (
        RecipeOption,
        ReplayOptions,
        OutputOptions,
        IntoOption,
        FolderOptions,
        ClusterOptions,
        WriteOptions,
        ReadOptions,
        ConfigOption,
    ),
    example="fecli apply today.csv --recipe build/recipe.json --predict -o scored.csv",
    details=(
        "Nothing is learned, and every row is kept. The target may be absent, and extra columns "
        "pass through. The report has each column's drift from the training rows, which checks "
        "such as --warn 'psi<=0.25' read. With --into, each input gets its own output."
    ),
)
