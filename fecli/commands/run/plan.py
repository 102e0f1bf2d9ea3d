"""A pipeline file's `split`, `steps` and `evaluate`, all checked before any data is read."""

from dataclasses import dataclass, replace
from pathlib import Path

from fecli.commands.common.checks import CHECK_KEYS
from fecli.commands.common.command import Request
from fecli.commands.common.model_plan import MODEL_OPTIONS, ModelPlan
from fecli.config.options import HeldOutOptions, SampleOption
from fecli.data import RoleOptions
from fecli.errors import DataError, UsageError, listing
from fecli.metrics.predictions import MetricOptions
from fecli.options import Setting, Settings, fields
from fecli.sampling.families import METHODS, RESAMPLING, build_splitter
from fecli.sampling.splitter import Splitter
from fecli.stages.method import Method


@dataclass(frozen=True)
class RunPlan:
    request: Request  # with any checks under `evaluate` joined to its own
    splitter: Splitter | None
    methods: list[Method]
    model: ModelPlan | None
    held_out: HeldOutOptions

    @classmethod
    def of(cls, request: Request) -> "RunPlan":
        document = request.document
        assert document is not None
        methods, splitter, model = document.methods(), None, None
        if section := document.section("split"):
            with document.reading(section, METHODS.keys()) as settings:
                splitter = _one_split(settings, bool(request.get(RoleOptions).time), methods)
        if section := document.section("evaluate"):
            if "model" not in section.settings:
                raise UsageError(
                    f"{document.path}: evaluate needs a model here, as in model: logistic. To "
                    f"score columns instead, use fecli evaluate --config {document.path}."
                )
            known = [
                *RESAMPLING.keys(),
                *fields(*MODEL_OPTIONS, MetricOptions, HeldOutOptions),
                *CHECK_KEYS,
            ]
            with document.reading(section, known) as settings:
                joined = replace(request, settings={**settings, **request.settings})
                model = ModelPlan(joined, methods)
            lifted = {key: settings[key] for key in fields(HeldOutOptions) if key in settings}
            request = replace(request, settings={**lifted, **request.settings})
            request = _with_checks(request, settings)
        elif "scheduler" in request.settings:
            raise UsageError("--scheduler spreads the folds of an evaluate section. Add one.")
        return cls(request, splitter, methods, model, _held_out(request))


def _held_out(request: Request) -> HeldOutOptions:
    options = request.get(HeldOutOptions)
    if options.refit and request.get(SampleOption).fit_sample:
        raise UsageError("--refit learns from all rows, and --fit-sample from some. Keep one.")
    if "-" in options.test and "-" in (request.inputs or ["-"]):
        raise UsageError("--test: standard input can be read only once. Name a file.")
    # They are read last, and a slip should not cost the whole training.
    if absent := [path for path in options.test if path != "-" and not Path(path).exists()]:
        raise DataError(f"--test: there is no file {listing(absent)}. Check the path.")
    return options


def _one_split(settings: Settings, has_time: bool, methods: list[Method]) -> Splitter:
    splitter = build_splitter(METHODS, settings, has_time, any(each.looks_back for each in methods))
    options = splitter.as_dict()
    if options.get("folds") or options.get("rounds", 1) > 1:
        raise UsageError("run learns from one training part. Put folds and rounds under evaluate.")
    return splitter


def _with_checks(request: Request, section: Settings) -> Request:
    settings = dict(request.settings)
    for key in section.keys() & CHECK_KEYS:
        given = [each[key].value for each in (section, settings) if key in each]
        texts = [text for value in given for text in ([value] if isinstance(value, str) else value)]
        settings[key] = Setting(texts)
    return replace(request, settings=settings)
