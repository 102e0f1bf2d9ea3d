"""Steps, and perhaps a model, as a scikit-learn estimator.

It has that library's protocol without inheriting it, which would cost a second of imports.
"""

import os
import sys
import warnings
from copy import copy
from importlib import import_module
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd

from fecli.api.availability import available_if
from fecli.api.errors import FecliWarning, InputError, as_value_errors
from fecli.api.learning import learn, only, report_on
from fecli.api.parameters import Parameters
from fecli.api.tables import as_frame, as_labels
from fecli.apply.chain import RecipeChain
from fecli.apply.explanation import Explain
from fecli.apply.options import ReplayOptions
from fecli.apply.read_settings import inherit
from fecli.apply.tables import table_named, with_tables
from fecli.arrays import Floats
from fecli.config.document import Document
from fecli.data import Context, NameSet, ReadOptions, RoleOptions, Target
from fecli.drift.monitor import describe_drift
from fecli.drift.scores import describe_alerts
from fecli.errors import UsageError
from fecli.io import frames
from fecli.io.atomic import AtomicFiles
from fecli.io.labels import class_codes, typed_classes
from fecli.models.learners import LEARNERS
from fecli.models.learners.base import Learner
from fecli.options import Setting, fields
from fecli.pipeline.recipe import Recipe
from fecli.pipeline.report import Json, Report

File = str | os.PathLike[str]
_with_a_model = available_if(
    lambda self: self._has_model(), "a model, as in Pipeline(steps, model='boosting')"
)


class Pipeline(Parameters):
    """Steps as in YAML, such as `["impute", {"scale": {"method": "minmax"}}]`, and a `model`.

    The options are the shared keys (`target`, `exclude`, `na`, `seed` and so on), those of the
    `evaluate` section, and parts' own, such as `select__top` and `model__max_depth`. After each
    call, `report_` holds the report.
    """

    recipe_: Recipe
    feature_names_in_: np.ndarray
    _features: list[str] | None = None  # all that comes out, if it learned with `y`
    _classes: pd.Series | None = None  # in the recipe's order and the target's type
    _latest: list[Json]  # one report; scikit-learn lets no prediction set an attribute

    @classmethod
    @as_value_errors()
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

    def fit(self, frame: Any, y: Any = None) -> Self:
        """Learn from the rows. The target is the column that `target` names, or else `y`."""
        self._fit(frame, y)
        return self

    def fit_transform(self, frame: Any, y: Any = None) -> pd.DataFrame:
        """Learn from the rows and change them.

        With `y` the result is fit for a model: every row, and only the features.
        """
        return self._output(self._fit(frame, y))

    def transform(self, frame: Any) -> pd.DataFrame:
        """Apply what was learned. Every row is kept."""
        return self._output(self._apply(frame, self._features))

    def inverse_transform(self, frame: Any, **undo_as: str) -> pd.DataFrame:
        """As `apply --inverse`. `pred="price"` undoes the column `pred` as if it were `price`."""
        return self._apply(frame, inverse=True, undo_as=undo_as)

    @_with_a_model
    def predict(self, frame: Any, features: bool = False, explain: Explain | None = None) -> Any:
        """An array of classes or numbers. A loaded recipe gives the whole `predict_table`."""
        if self.model is None or features or explain is not None:
            return self.predict_table(frame, features, explain)
        return self._predictions(frame).iloc[:, 0].to_numpy()

    @_with_a_model
    @as_value_errors()
    def predict_table(
        self, frame: Any, features: bool = False, explain: Explain | None = None
    ) -> pd.DataFrame:
        """As `apply --predict`: the rows, `prediction`, the scores or interval, and any reasons."""
        if explain is not None:
            explain = fields(ReplayOptions)["explain"].convert(Setting(str(explain)))
        result, chain = self._replay(frame, predict=True, features=features, explain=explain)
        if (target := self._class_target()) is not None:
            column = result.columns[-1 - len(target.classes) - chain.explaining_columns]
            codes = pd.Index(target.classes).get_indexer(result[column].astype("str"))
            labels = frame.get(target.name) if isinstance(frame, pd.DataFrame) else None
            result[column] = self._typed_classes(labels).array.take(codes)
        return result

    @available_if(lambda self: self._has_scores(margins=False), "classes with probabilities")
    def predict_proba(self, frame: Any) -> Floats:
        """Each class's probability, in the order of `classes_`."""
        if not np.allclose((scores := self._scores(frame)).sum(axis=1), 1, atol=1e-4):
            raise InputError("this model gives no probabilities. Learn it with calibrate=True.")
        return scores

    @available_if(lambda self: self._has_scores(margins=True), "classes with margins")
    def decision_function(self, frame: Any) -> Floats:
        """Each class's margin; of two classes, the second one's."""
        scores = self._scores(frame)
        return scores[:, 1] if scores.shape[1] == 2 else scores

    @_with_a_model
    @as_value_errors()
    def score(self, frame: Any, y: Any = None) -> float:
        """Accuracy for classes, and R² for a numeric target, on the rows that have one."""
        from sklearn.metrics import accuracy_score, r2_score

        predicted = self._predictions(frame).iloc[:, 0]
        target = self.recipe_.context.need_target("score")
        if y is None and (y := as_frame(frame).get(target.name)) is None:
            raise UsageError("score needs the target. Give y.")
        truth = as_labels(y, len(predicted))
        known = truth.notna().to_numpy()
        if not target.classes:
            return float(r2_score(truth[known], predicted[known]))
        codes = (class_codes(target, each[known]) for each in (truth, predicted))
        return float(accuracy_score(*(np.nan_to_num(each, nan=-1) for each in codes)))

    @as_value_errors()
    def use_table(self, table: Any, name: str | None = None) -> Self:
        """As `apply --table`: a path or a DataFrame for `events` and `lookup` to read from now on.

        Among several tables, `name` is that of the file that was learned with.
        """
        given = os.fspath(table) if isinstance(table, str | os.PathLike) else as_frame(table)
        recipes = [self._recipe()]
        [self.recipe_] = with_tables(recipes, {table_named(recipes, name): given})
        return self

    @as_value_errors()
    def save(self, path: File) -> None:
        """Write the recipe, for `fecli.load` or `fecli apply`."""
        with AtomicFiles() as files:
            files.open(os.fspath(path)).write(self._recipe().encode())
            files.publish()

    @property
    def report_(self) -> Json:
        return self._latest[0] if self._latest else {}

    @property
    def classes_(self) -> np.ndarray:
        """In the target's own type, and sorted."""
        if self._class_target() is None:
            raise AttributeError("only a model of classes has classes_.")
        return np.sort(self._typed_classes().to_numpy())

    @property
    def n_features_in_(self) -> int:
        return len(self.feature_names_in_)

    def set_output(self, *, transform: str | None = None) -> Self:
        """With "polars", `transform` gives Polars' DataFrames in place of pandas'."""
        if transform not in (None, "default", "pandas", "polars"):
            raise InputError(f"set_output: {transform!r} is unknown. Give 'pandas' or 'polars'.")
        if transform is not None:
            self._sklearn_output_config = {"transform": transform}  # `clone` copies this one
        return self

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        self._recipe()
        no_rows, spare = pd.DataFrame(columns=self.feature_names_in_), copy(self)
        spare._latest = []  # so that `report_` stays
        with warnings.catch_warnings(action="ignore", category=FecliWarning):
            return spare._apply(no_rows, self._features).columns.to_numpy(object)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "recipe_")

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils

        kind = {"classification": "classifier", "regression": "regressor"}.get(self._task() or "")
        is_supervised = any(not each.makes_clusters for each in self._learners())
        return utils.Tags(
            kind,
            utils.TargetTags(required=is_supervised and "target" not in self.options),
            utils.TransformerTags([]),
            utils.ClassifierTags() if kind == "classifier" else None,
            utils.RegressorTags() if kind == "regressor" else None,
            input_tags=utils.InputTags(allow_nan=True, string=True),
        )

    @as_value_errors()
    def _fit(self, table: Any, y: Any) -> pd.DataFrame:
        (methods, settings), frame = self._parse(), as_frame(table)
        found = learn(methods, settings, frame, None if y is None else as_labels(y, len(frame)))
        self.recipe_, self._features, self._classes = found.recipe, found.features, None
        self.feature_names_in_ = np.array([str(label) for label in frame], dtype=object)
        if self._class_target() is not None:
            self._classes = self._typed_classes(found.labels)
        self._latest = []
        self._tell("run", found.report)
        return found.result

    def _recipe(self) -> Recipe:
        if not self.__sklearn_is_fitted__():
            from fecli.api.not_fitted import NotFittedError

            raise NotFittedError("this pipeline has learned nothing yet. Call fit first.")
        return self.recipe_

    def _apply(self, table: Any, keep: list[str] | None = None, **asked: Any) -> pd.DataFrame:
        return self._replay(table, keep, **asked)[0]

    @as_value_errors()
    def _replay(
        self, table: Any, keep: list[str] | None = None, **asked: Any
    ) -> tuple[pd.DataFrame, RecipeChain]:
        recipe, options = self._recipe(), ReplayOptions(**asked)
        opened = frames.Format1Frame if recipe.format == 1 else frames.Frame
        source = opened(frame := as_frame(table, list(self.feature_names_in_)))
        chain = RecipeChain([recipe], source.names, frames.NAME, options)
        own, learned = NameSet(source.names), inherit([recipe], ReadOptions())[1].markers
        markers = {found: each for name, each in learned.items() if (found := own.match(name))}
        batch = source.batch(recipe.reading, chain.formats, markers)
        output = chain.apply(batch)
        report = report_on(batch, steps := chain.describe()).warn(chain.warnings)
        report.results["drift"] = describe_drift(chain.comparisons, steps)
        report.results |= describe_alerts(chain.alerts)
        self._tell("apply", report)
        # A new source still has the markers of missing values.
        source = opened(frame) if options.keeps_input else source
        return source.result(only(output, keep)), chain

    def _tell(self, command: str, report: Report) -> None:
        self._latest[:] = [told := report.as_json(command)]
        for warning in told["warnings"]:
            warnings.warn(warning, FecliWarning, stacklevel=5)

    def _output(self, frame: pd.DataFrame) -> Any:
        config = sys.modules["sklearn"].get_config() if "sklearn" in sys.modules else {}
        own = getattr(self, "_sklearn_output_config", {})
        if own.get("transform", config.get("transform_output")) != "polars":
            return frame
        return import_module("polars").from_pandas(frame)

    @as_value_errors()
    def _predictions(self, table: Any) -> pd.DataFrame:
        """The columns that `predict_table` adds."""
        self._recipe()
        frame = as_frame(table, list(self.feature_names_in_))
        return self.predict_table(frame).iloc[:, frame.shape[1] :]

    def _scores(self, frame: Any) -> Floats:
        scores: Floats = self._predictions(frame).iloc[:, 1:].to_numpy(np.float64)
        if self._class_target() is None:
            raise InputError("only a model of classes gives scores. Use predict.")
        return scores[:, np.argsort(self._typed_classes().to_numpy())]

    def _class_target(self) -> Target | None:
        model = (recipe := self._recipe()).model
        return recipe.context.target if model and model.classes else None

    def _typed_classes(self, labels: pd.Series | None = None) -> pd.Series:
        if self._classes is not None:
            return self._classes
        recipe, target = self.recipe_, self._class_target()
        assert target is not None
        is_text = target.name in recipe.reading.text or recipe.labels_are_text
        return typed_classes(target, labels, is_text)

    def _learners(self) -> list[type[Learner]]:
        names = self.model if isinstance(self.model, list | tuple) else [self.model]
        return [LEARNERS[name] for name in map(str, names) if name in LEARNERS]

    def _has_model(self) -> bool:
        return bool(self.recipe_.model if self.__sklearn_is_fitted__() else self.model)

    def _has_scores(self, margins: bool) -> bool:
        raw = any(each.gives_margins for each in self._learners())
        is_right = margins == (raw and not self.options.get("calibrate"))
        return is_right and self._has_model() and self._task() != "regression"

    def _task(self) -> str | None:
        """The model's. Before `fit` it is known only from `task`, or from the learner."""
        if self.__sklearn_is_fitted__():
            model, target = self.recipe_.model, self.recipe_.context.target
            return target.task if model and target and not model.makes_clusters else None
        if not (learners := [each for each in self._learners() if not each.makes_clusters]):
            return None
        is_named = self.options.get("positive") or self.options.get("negative")
        if is_named or not all(each.regressors for each in learners):
            return "classification"
        return str(self.options.get("task") or "") or None


@as_value_errors()
def load(path: File) -> Pipeline:
    """A pipeline that has already learned, from a recipe."""
    recipe = Recipe.load(os.fspath(path))
    steps = [{step.stage: {"method": step.method, **step.options}} for step in recipe.steps]
    pipeline = Pipeline(steps, **_roles(recipe.context), **msgspec.to_builtins(recipe.reading))
    pipeline.recipe_, pipeline.feature_names_in_ = recipe, np.array(recipe.names, dtype=object)
    pipeline._latest = []
    return pipeline


def _roles(context: Context) -> dict[str, Any]:
    """The options that settle to this context, so that a clone learns in the same way."""
    roles: dict[str, Any] = msgspec.to_builtins(context)
    if context.time:
        roles["time"] = context.time.columns
    if target := context.target:
        roles |= {"target": target.name, "task": target.task}
        roles |= {"positive": target.positive, "negative": target.negative}
    return {key: value for key, value in roles.items() if value != []}
