"""The rows of `--test`, read exactly as `apply` would read them with the recipe."""

import dataclasses
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from fecli.apply.alignment import Alignment
from fecli.apply.chain import RecipeChain
from fecli.apply.options import ReplayOptions
from fecli.apply.read_settings import inherit
from fecli.data import Batch, Categories, Change, Column, Context, ReadOptions
from fecli.errors import DataError, listing
from fecli.evaluation.unseen_classes import HeldOutLabels
from fecli.io.columns import ColumnReader, formats_from_flags
from fecli.io.table import Table
from fecli.pipeline.recipe import Recipe
from fecli.pipeline.report import Json
from fecli.sampling.description import target_figures


class GivenTest:
    """The training rows have settled everything before these files are read."""

    def __init__(
        self, paths: Sequence[str], recipe: Recipe, train: Batch, given: ReadOptions
    ) -> None:
        context, has_model = recipe.context, recipe.model is not None
        roles = (recipe.target, context.weight, context.group) if has_model else ()
        scored = [name for name in roles if name is not None]
        formats = {name: train.source.format(name) for name in scored}
        if (target := context.target) and target.classes and train.kind(target.name) == "number":
            formats.pop(target.name, None)  # a class that training lacks may be a word
        recipe = replace(recipe, columns=formats | recipe.columns)
        reading, schema = inherit([recipe], given)
        self.table = table = Table(paths, reading, schema)
        table.excluded = set(context.exclude)
        self._alignment = Alignment(recipe.names, table.names)
        if absent := [name for name in scored if name not in self._alignment.spelling]:
            raise DataError(
                f"{table.name} lacks {listing(absent)}, so its rows cannot be scored. Leave out "
                "--test, and give unlabelled rows to fecli apply --predict."
            )
        kinds, options = formats_from_flags(table.names, reading), ReplayOptions(predict=has_model)
        formats = RecipeChain([recipe], table.names, table.name, options, kinds).formats
        table.keep_commas(used={*formats, *map(self._alignment.spelling.__getitem__, scored)})
        reader = ColumnReader(table, reading, formats)
        reader.load(formats)
        if table.rows is None:  # no column is read, so a pass must count the rows
            reader.load_kinds(table.names[:1])
        self.own = Batch.of(reader, table.names)
        if not len(self.own):
            raise DataError(f"{table.name} has a header but no rows. Check what wrote it.")
        rows = self._alignment.inward(self.own)  # under the training rows' names
        self.rows = dataclasses.replace(rows, inputs=rows.names)

    def as_named(self, rows: Batch) -> Batch:
        """Some steps' output, with the file's own names again."""
        return self._alignment.outward(rows)

    def describe(self, train: Batch, context: Context) -> Json:
        """The report's `split`."""
        parts: dict[str, Json] = {}
        for name, rows in (("train", train), ("test", self.rows)):
            parts[name] = {"rows": len(rows)}
            if context.target and context.target.name in rows:
                target = HeldOutLabels.of(rows, train, context).context.need_target("--test")
                parts[name] |= target_figures(target, target.values(rows))
        return {"method": "file", "options": {}, "parts": parts, "input": self.table.describe()}


def stacked(train: Batch, test: Batch) -> list[Batch]:
    """Both parts for one table: with the training rows' columns, and one that tells them apart."""
    empty = Column(None, np.full(len(test), np.nan))
    test = test.with_columns({name: test.columns.get(name, empty) for name in train.names})
    name = train.name_set().claim("split")
    return [
        rows.patch(Change(added={name: Categories(np.zeros(len(rows), np.int32), [side])}))
        for side, rows in (("train", train), ("test", test))
    ]
