"""`fecli suggest`: a commented starter pipeline, fitted to a file's profile."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from fecli.commands.common.command import Command, Outcome, Request
from fecli.commands.common.inputs import Input
from fecli.commands.common.outputs import Outputs
from fecli.commands.common.yaml_entries import carried, relative_paths
from fecli.commands.profile import report_profile
from fecli.config.options import ConfigOption, OutputOptions
from fecli.data import ReadOptions, RoleOptions
from fecli.errors import DataError
from fecli.io.atomic import is_stream
from fecli.options import Setting, option
from fecli.profiling.advice import Advice, guessed_positive, markers, odd_zeros
from fecli.profiling.commented_yaml import Entry, dump
from fecli.profiling.profile import Profile


class PipelineOutput(OutputOptions, frozen=True):
    """Output"""

    output: Annotated[
        str | None,
        option("The YAML; standard output by default.", short="-o", metavar="FILE", path=True),
    ] = None


def suggest_pipeline(request: Request) -> Outcome:
    with Outputs(request) as outputs:
        data = Input.open(request)
        profile = Profile.of(data.batch, data.context)
        report = report_profile(data, profile)
        na = list(markers(data.batch, data.context, profile))
        files = [] if any(map(is_stream, data.table.paths)) else data.table.paths
        if na and files:
            # Markers distort the statistics, so the steps go by a second look without them.
            more = Setting(request.get(ReadOptions).na + [entry.value for entry in na])
            data = Input.open(replace(request, settings={**request.settings, "na": more}))
            profile = Profile.of(data.batch, data.context)
        advice = Advice(data.batch, data.context, profile)
        if not advice.has_features:
            raise DataError(
                f"{data.table.name} has no column left to learn from. fecli profile says why."
            )
        entries = [
            *_input(files, outputs.options.output or "-"),
            *carried(request.get(ReadOptions), "na", na),
            *carried(request.get(RoleOptions), "exclude", advice.exclusions),
            *([] if request.get(RoleOptions).task else advice.task()),
            *guessed_positive(data.context),
            *advice.sections(),
            *odd_zeros(data.context, profile),
        ]
        outputs.write_document(dump(entries).encode())
        return outputs.finish(report)


def _input(files: list[str], output: str) -> list[Entry]:
    folder = Path.cwd() if is_stream(output) else Path(output).parent.resolve()
    why = "A starter pipeline, to be edited. Run it with: fecli run THIS_FILE --into build/"
    return [Entry("input", relative_paths(files, folder) if files else "-", why)]


COMMAND = Command(
    "suggest",
    suggest_pipeline,
    (RoleOptions, PipelineOutput, ReadOptions, ConfigOption),
    example="fecli suggest flows.csv -t attack -o pipeline.yaml",
    details="The steps follow from what profile finds, and a comment on each says why. Without "
    "--target there is no split and no model.",
)
