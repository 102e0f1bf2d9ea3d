"""A pipeline's parameters, under the names that scikit-learn's searches set."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

from fecli.commands.common.model_plan import MODEL_OPTIONS, PredictionsOption
from fecli.config.document import Document
from fecli.config.options import DaskOptions
from fecli.data import ReadOptions, RoleOptions
from fecli.errors import FecliError, UsageError, quote
from fecli.evaluation.options import ModelOptions
from fecli.evaluation.sweep import find_option, with_options
from fecli.metrics.predictions import MetricOptions
from fecli.options import Setting, Settings, build, fields, refuse_unknown
from fecli.sampling.families import RESAMPLING
from fecli.stages.method import Method

Step = str | Mapping[str, Mapping[str, Any] | str | None]
_MODEL = "model__"


class Parameters:
    """They are kept as they were given, and checked only by `fit`, as `clone` needs."""

    def __init__(self, steps: Sequence[Step] = (), model: Any = None, **options: Any) -> None:
        self.steps, self.model = steps, model
        self._options = options

    @property
    def options(self) -> dict[str, Any]:
        return self._options

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """`deep` adds the steps' options, such as `select__top`."""
        own = {"steps": self.steps, "model": self.model, **self.options}
        with suppress(FecliError):
            return _step_options(self._parse()[0]) | own if deep else own
        return own

    def set_params(self, **params: Any) -> Self:
        self.steps, self.model = params.pop("steps", self.steps), params.pop("model", self.model)
        self._options = self.options | params
        return self

    def __repr__(self) -> str:
        given = self.get_params(deep=False).items()
        return f"Pipeline({', '.join(f'{k}={v!r}' for k, v in given if v is not None)})"

    def _parse(self) -> tuple[list[Method], Settings]:
        """The steps, and the keys of a pipeline file's top and of its `evaluate` section."""
        options = {"model": self.model, **self.options}
        nested = {key: options.pop(key) for key in list(options) if "__" in key}
        params = {
            k.removeprefix(_MODEL): nested.pop(k) for k in list(nested) if k.startswith(_MODEL)
        }
        document = Document.of_python(self.steps, options)
        settings = dict(document.settings)
        if params:
            given = build(ModelOptions, settings).param
            settings["param"] = Setting(given | {key: str(each) for key, each in params.items()})
        shared = fields(RoleOptions, ReadOptions)
        unused = fields(PredictionsOption, DaskOptions)  # they go with files
        evaluate = [key for key in fields(*MODEL_OPTIONS, MetricOptions) if key not in unused]
        refuse_unknown(settings, [*shared, *evaluate, *RESAMPLING.keys()])
        if "model" not in settings and (idle := settings.keys() - shared.keys()):
            raise UsageError(f"{quote(min(idle))} is for a model. Add one, as in model='boosting'.")
        return _changed(document.methods(), nested), settings


def _changed(methods: list[Method], nested: Mapping[str, Any]) -> list[Method]:
    changes: dict[int, dict[str, Setting | None]] = {}
    for key, value in nested.items():
        at, option = find_option(key.replace("__", ".", 1), methods)
        setting = Document.of_python([], {option: value}).settings.get(option)
        changes.setdefault(at, {})[option] = setting
    return [with_options(m, changes[at]) if at in changes else m for at, m in enumerate(methods)]


def _step_options(methods: Sequence[Method]) -> dict[str, Any]:
    """Several steps of one stage are numbered, as in `encode2__top`."""
    counts = Counter(method.stage for method in methods)
    found: dict[str, Any] = {}
    for at, method in enumerate(methods):
        number = sum(each.stage == method.stage for each in methods[: at + 1])
        name = f"{method.stage}{number if counts[method.stage] > 1 else ''}"
        options = {"method": method.tag(), **method.as_dict()}
        found |= {f"{name}__{key}": each for key, each in options.items()}
    return found
