"""The Python face: the steps of the command line, with DataFrames in and out."""

import os
import warnings
from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd

from fecli.apply.chain import RecipeChain, ReplayOptions
from fecli.apply.read_settings import inherit
from fecli.config.document import Document
from fecli.data import Batch, Context, NameSet, ReadOptions, RoleOptions, choose_columns, interleave
from fecli.data.target_copies import set_aside_target_copies
from fecli.drift.monitor import describe_drift
from fecli.errors import DataError, FecliError, UsageError, listing
from fecli.io import frames
from fecli.io.atomic import AtomicFiles
from fecli.io.columns import formats_from_flags
from fecli.io.infer.missing_values import markers_by_column
from fecli.io.labels import typed_classes
from fecli.options import Setting, build, fields, refuse_unknown
from fecli.pipeline.fit import fit_pipeline
from fecli.pipeline.held_out import with_held_out
from fecli.pipeline.recipe import Recipe
from fecli.pipeline.replay import Replay
from fecli.pipeline.report import Json, Report
from fecli.sampling.marked import marked_parts

__all__ = ["FecliError", "FecliWarning", "Pipeline", "load"]

Step = str | Mapping[str, Mapping[str, Any] | str | None]
File = str | os.PathLike[str]


class FecliWarning(UserWarning):
    """What the command line would print as a warning."""


class Pipeline:
    """Steps as in YAML, such as `["impute", {"scale": {"method": "minmax"}}]`.

    The options are the shared keys: `target`, `exclude`, `na`, `seed` and so on. It is also a
    scikit-learn transformer. After each call, `report_` holds the report.
    """

    recipe_: Recipe
    report_: Json
    feature_names_in_: np.ndarray
    _features: list[str] | None = None  # all that comes out, if it learned with `y`

    def __init__(self, steps: Sequence[Step] = (), **options: Any) -> None:
        self.steps = steps
        self.options = options

    @classmethod
    def from_yaml(cls, path: File) -> Self:
        """A pipeline file's steps, roles and reading options. The rest is for `fecli run`."""
        document = Document.load(os.fspath(path))
        steps = [
            {each.stage: {"method": each.tag(), **each.as_dict()}} for each in document.methods()
        ]
        shared = fields(RoleOptions, ReadOptions)
        given = document.settings.items()
        return cls(
            steps, **{key: shared[key].convert(each) for key, each in given if key in shared}
        )

    def fit(self, frame: pd.DataFrame, y: Any = None) -> Self:
        """Learn from the rows. The target is the column that `target` names, or else `y`."""
        self.fit_transform(frame, y)
        return self

    def fit_transform(self, frame: pd.DataFrame, y: Any = None) -> pd.DataFrame:
        """Learn from the rows and change them.

        With `y` the result is fit for a model: every row, and only the features.
        """
        document = Document.of_python(self.steps, self.options)
        methods, settings = document.methods(), document.settings
        refuse_unknown(settings, list(fields(RoleOptions, ReadOptions)))
        frame = _as_frame(frame)
        self.feature_names_in_ = np.array([str(label) for label in frame], dtype=object)
        names, target = NameSet(self.feature_names_in_), self.options.get("target")
        if y is not None and (target is None or names.match(str(target)) is None):
            if np.size(y) != len(frame):
                raise DataError(
                    f"y has {np.size(y):,} values for {len(frame):,} rows. Give one for each."
                )
            target = names.claim("target" if target is None else str(target))
            frame = frame.assign(**{target: np.ravel(y)})
            settings = {**settings, "target": Setting(target)}
        source, reading = frames.Frame(frame), build(ReadOptions, settings)
        formats = formats_from_flags(source.names, reading)
        batch = source.batch(reading, formats, markers_by_column(reading.na, source.names))
        context = Context.settle(batch, build(RoleOptions, settings))
        train, *held = marked_parts(batch, context)
        train = train if y is None else set_aside_target_copies(train, context)
        training = fit_pipeline(methods, train, context)
        pipeline, output = training.pipeline, with_held_out(training.pipeline, training.rows, held)
        self.recipe_ = pipeline.recipe()
        chosen = None if y is None else choose_columns(training.rows, context)
        self._features, left_out = (chosen.columns, chosen.warnings) if chosen else (None, [])
        if y is not None and len(output) < len(batch):
            dropped = np.setdiff1d(batch.row_ids, output.row_ids)
            output = interleave([output, Replay(self.recipe_.steps).apply(batch).take(dropped)])
        self._tell("run", _report(batch, pipeline.describe()).warn(pipeline.warnings(), left_out))
        return source.result(_only(output, self._features))

    def transform(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Apply what was learned. Every row is kept."""
        return self._apply(frame, ReplayOptions(), self._features)

    def inverse_transform(self, frame: pd.DataFrame, **undo_as: str) -> pd.DataFrame:
        """As `apply --inverse`. `pred="price"` undoes the column `pred` as if it were `price`."""
        return self._apply(frame, ReplayOptions(inverse=True, undo_as=undo_as))

    def predict(self, frame: pd.DataFrame, features: bool = False) -> pd.DataFrame:
        """As `apply --predict`, for a recipe that `run` or `evaluate` saved with its model."""
        result = self._apply(frame, ReplayOptions(predict=True, features=features))
        recipe = self.recipe_
        if (model := recipe.model) and model.classes and (target := recipe.context.target):
            column = result.columns[-1 - len(model.classes)]
            labels = frame.get(target.name) if isinstance(frame, pd.DataFrame) else None
            codes = pd.Index(model.classes).get_indexer(result[column].astype("str"))
            result[column] = typed_classes(target, labels, recipe.reading).array.take(codes)
        return result

    def save(self, path: File) -> None:
        """Write the recipe, for `fecli.load` or `fecli apply`."""
        with AtomicFiles() as files:
            files.open(os.fspath(path)).write(self._recipe().encode())
            files.publish()

    def _recipe(self) -> Recipe:
        if not self.__sklearn_is_fitted__():
            raise UsageError("this pipeline has learned nothing yet. Call fit first.")
        return self.recipe_

    def _apply(
        self, frame: pd.DataFrame, options: ReplayOptions, keep: list[str] | None = None
    ) -> pd.DataFrame:
        recipe = self._recipe()
        source = frames.Frame(frame := _as_frame(frame, list(self.feature_names_in_)))
        chain = RecipeChain([recipe], source.names, frames.NAME, options)
        own, learned = NameSet(source.names), inherit([recipe], ReadOptions())[1].markers
        markers = {found: each for name, each in learned.items() if (found := own.match(name))}
        batch = source.batch(recipe.reading, chain.formats, markers)
        output = chain.apply(batch)
        report = _report(batch, steps := chain.describe()).warn(chain.warnings)
        report.results["drift"] = describe_drift(chain.drift.comparisons, steps)
        self._tell("apply", report)
        # A new source still has the markers of missing values.
        return (frames.Frame(frame) if options.keeps_input else source).result(_only(output, keep))

    def _tell(self, command: str, report: Report) -> None:
        self.report_ = report.as_json(command)
        for warning in self.report_["warnings"]:
            warnings.warn(warning, FecliWarning, stacklevel=3)

    def __repr__(self) -> str:
        given = ", ".join(f"{key}={value!r}" for key, value in self.get_params().items())
        return f"Pipeline({given})"

    # What scikit-learn asks of a transformer. Inheriting it would cost a second of imports.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"steps": self.steps, **self.options}

    def set_params(self, **params: Any) -> Self:
        self.steps = params.pop("steps", self.steps)
        self.options = self.options | params
        return self

    def set_output(self, *, transform: str | None = None) -> Self:
        """The output is always a DataFrame."""
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        self._recipe()
        no_rows = pd.DataFrame(columns=self.feature_names_in_)
        with warnings.catch_warnings(action="ignore", category=FecliWarning):
            names = copy(self).transform(no_rows).columns  # a copy, so that `report_` stays
        return names.to_numpy(object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "recipe_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        inputs = InputTags(allow_nan=True, string=True, categorical=True)
        return Tags(None, TargetTags(required=False), TransformerTags([]), input_tags=inputs)


def load(path: File) -> Pipeline:
    """A pipeline that has already learned, from a recipe."""
    recipe = Recipe.load(os.fspath(path))
    steps = [{step.stage: {"method": step.method, **step.options}} for step in recipe.steps]
    pipeline = Pipeline(steps, **_roles(recipe.context), **msgspec.to_builtins(recipe.reading))
    pipeline.recipe_, pipeline.feature_names_in_ = recipe, np.array(recipe.names, dtype=object)
    return pipeline


def _report(batch: Batch, steps: list[Json]) -> Report:
    shape = {"paths": [], "rows": len(batch), "columns": len(batch.names), "read_as": {}}
    return Report(shape, steps=steps).warn(batch.source.warnings)


def _only(batch: Batch, features: Sequence[str] | None) -> Batch:
    """The features in their learned order, under the table's own spelling."""
    if features is None:
        return batch
    names = batch.name_set()
    found = {name: names.match(name) for name in features}
    if absent := [name for name, own in found.items() if own is None]:
        raise DataError(f"{frames.NAME} lacks the features {listing(absent)}. Add them.")
    return batch.with_columns({own: batch.columns[own] for own in found.values() if own})


def _roles(context: Context) -> dict[str, Any]:
    """The options that settle to this context, so that a clone learns in the same way."""
    roles: dict[str, Any] = msgspec.to_builtins(context)
    if context.time:
        roles["time"] = context.time.columns
    if target := context.target:
        roles |= {"target": target.name, "task": target.task}
        roles |= {"positive": target.positive, "negative": target.negative}
    return {key: value for key, value in roles.items() if value != []}


def _as_frame(table: Any, learned_names: Sequence[str] = ()) -> pd.DataFrame:
    """An array's columns are those that were learned from, in order, or else x0, x1 and so on."""
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "__arrow_c_stream__") and hasattr(table, "schema"):  # Polars and Arrow
        return frames.from_arrow(table)
    if hasattr(table, "to_pandas"):
        return table.to_pandas()
    if np.asarray(table).ndim != 2:
        raise DataError("a DataFrame, or a dense array of rows and columns, is needed.")
    frame = pd.DataFrame(table)
    if learned_names and len(learned_names) != frame.shape[1]:
        raise DataError(
            f"the array has {frame.shape[1]} columns, but {len(learned_names)} were learned from. "
            "Give the same ones, or a DataFrame with names."
        )
    return frame.set_axis(learned_names, axis=1) if learned_names else frame.add_prefix("x")
