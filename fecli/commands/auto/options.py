"""The options of `fecli auto`, and what can be refused before any data is read."""

from pathlib import Path
from typing import Annotated

from fecli.commands.auto.second_table import TableOptions
from fecli.commands.common.command import Request
from fecli.config.options import ConfigOption, DaskOptions, Required, Warned
from fecli.data import ReadOptions, RoleOptions
from fecli.errors import DataError, UsageError, quote
from fecli.evaluation.decisions import DecisionOptions
from fecli.io.atomic import is_stream
from fecli.io.write.options import WriteOptions
from fecli.metrics.predictions import MetricOptions
from fecli.options import Options, option
from fecli.stages.derive.discover import EffortOption


class AutoOptions(Options, frozen=True):
    """Search"""

    test: Annotated[
        list[str],
        option("A file of test rows. By default, a fifth.", metavar="FILE", split=False, path=True),
    ] = []
    effort: EffortOption = "normal"
    metric: Annotated[
        str | None,
        option("Chooses the model. By default, log loss or squared error.", metavar="NAME"),
    ] = None
    exportable: Annotated[bool, option("Keep to what fecli export can write as SQL.")] = False


class AutoOutput(Options, frozen=True):
    """Output"""

    into: Annotated[str | None, option("The folder for all outputs.", metavar="DIR", path=True)] = (
        None
    )
    require: Required = []
    warn: Warned = []


GROUPS = (
    *(RoleOptions, AutoOptions, TableOptions, MetricOptions, DecisionOptions),
    *(AutoOutput, WriteOptions, ReadOptions, DaskOptions, ConfigOption),
)


def check(request: Request) -> None:
    if request.get(RoleOptions).target is None:
        raise UsageError("auto needs a target. Name it with --target.")
    if request.get(AutoOutput).into is None:
        raise UsageError("auto writes several files. Name a folder for them with --into.")
    if request.get(TableOptions).events() and request.get(AutoOptions).exportable:
        raise UsageError("a step that reads --table cannot be exported. Leave out --exportable.")
    tests = request.get(AutoOptions).test
    if any(map(is_stream, [*(request.inputs or ["-"]), *tests])):
        raise UsageError("auto needs files, not pipes, as its pipeline must name them.")
    for path in tests:
        if not Path(path).exists():
            raise DataError(f"--test: there is no file {quote(path)}. Check the path.")
