"""`fecli auto`: searches the training rows, writes a pipeline, and runs it as `fecli run` would."""

from dataclasses import replace
from pathlib import Path

from fecli.commands.auto.modelling import Judge, choose_model
from fecli.commands.auto.options import GROUPS, AutoOptions, check
from fecli.commands.auto.pipeline_file import pipeline_text
from fecli.commands.auto.reading import Reading
from fecli.commands.auto.second_table import TableOptions
from fecli.commands.auto.summary import describe_search
from fecli.commands.common.command import Command, Outcome, Request
from fecli.commands.common.dask import task_map
from fecli.commands.common.outputs import Outputs
from fecli.commands.run import execution
from fecli.commands.run.plan import RunPlan
from fecli.config.document import Document
from fecli.config.options import DaskOptions
from fecli.config.yaml_file import parse_yaml
from fecli.errors import DataError
from fecli.export.methods import can_export
from fecli.io.write.options import WriteOptions
from fecli.options import fields
from fecli.pipeline.report import Json
from fecli.stages.derive.discovery.related import related
from fecli.stages.derive.discovery.search import FAMILIES, NO_SEARCH, TARGET_LAGS, Search

_FORECAST = (
    "the model reads earlier values of the target, so it predicts one row ahead. Give apply the "
    "labelled rows before, in its input or in --history; or take those steps out of pipeline.yaml."
)


def run_auto(request: Request) -> Outcome:
    check(request)
    with Outputs(request) as outputs:
        assert outputs.folder is not None
        file = outputs.files.open(str(path := outputs.folder / "pipeline.yaml"))
        text, results, warnings = _search(request, path)
        file.write(text)
        # From here on, nothing counts but the file's text.
        document = Document.of_yaml(parse_yaml(text, path), path)
        kept = request.settings.keys() & fields(DaskOptions, WriteOptions).keys()
        settings = {**document.settings, **{key: request.settings[key] for key in kept}}
        plan = RunPlan.of(Request(request.command, request.inputs, settings, document))
        return replace(execution(plan, outputs), results=results, warnings=warnings).finish()


def _search(request: Request, path: Path) -> tuple[bytes, Json, list[str]]:
    """The pipeline file, and what the report says of the search. Its rows are let go after it."""
    reading, effort = Reading.of(request), request.get(AutoOptions).effort
    exportable = request.get(AutoOptions).exportable
    judge = Judge.of(request, reading.context)
    families = list(FAMILIES)
    if events := request.get(TableOptions).events():
        families.insert(0, related(events, reading.rows, reading.context))
    with task_map(dask := request.get(DaskOptions)) as spread:
        search = Search.start(
            reading.rows,
            reading.columns,
            reading.context,
            effort,
            spread=spread if dask.scheduler else None,
        )
        if search is not None:
            if exportable:
                search.allows = lambda step: can_export(type(step)) == "yes"
            search.run(families, status=lambda outputs: judge.words(search.bench, outputs))
        if events and not (search.columns or search.features if search else reading.columns):
            raise DataError(
                f"nothing in {events.table} helps to predict the target, and the input has no "
                "column to learn from. Check --key, or give more rows."
            )
        model = choose_model(search, judge, exportable)
    text = pipeline_text(request, path, reading, search, model).encode()
    if search is None:
        return text, {}, [f"the feature search was skipped: {NO_SEARCH}"]
    warnings = [_FORECAST for each in search.features if each.family == TARGET_LAGS.name]
    if events and all(each.family != families[0].name for each in search.features):
        warnings.append(f"nothing in {events.table} helped, so apply will take no --table.")
    return text, {"search": {"effort": effort} | describe_search(search, model, judge)}, warnings


COMMAND = Command(
    "auto",
    run_auto,
    GROUPS,
    example="fecli auto flows.csv -t attack --into build/",
    details=(
        "It reads the table as suggest does, discovers features, and chooses a model, all in the "
        "training rows. Then it scores the result once, on --test or on a fifth that was held "
        "out, and saves a model learned from all the input's rows. --into gets what run writes, "
        "and pipeline.yaml, on which fecli run repeats the score with no search."
    ),
)
