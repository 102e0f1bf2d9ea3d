"""Holds out the test rows, and settles on the others how the table is read."""

from dataclasses import dataclass, replace

from fecli.commands.auto.options import AutoOptions
from fecli.commands.auto.second_table import TableOptions
from fecli.commands.common.command import Request
from fecli.commands.common.inputs import Input
from fecli.data import Batch, Context, ReadOptions, RoleOptions, choose_columns
from fecli.data.string_kinds import string_kind
from fecli.data.target_copies import set_aside_target_copies
from fecli.errors import DataError
from fecli.metrics.rows import need_usable_rows
from fecli.options import Setting
from fecli.profiling.advice import Advice, markers
from fecli.profiling.commented_yaml import Entry
from fecli.profiling.findings import IDENTIFIER
from fecli.profiling.profile import Profile
from fecli.sampling.chronological import Time
from fecli.sampling.marked import Marked
from fecli.sampling.shuffled import Holdout
from fecli.sampling.splitter import Splitter
from fecli.stages.derive.discovery.features import widened


@dataclass(frozen=True)
class Reading:
    rows: Batch  # the training rows
    context: Context
    columns: list[str]  # those that features may come from
    splitter: Splitter | None  # None if the test rows are given, by a file or by a column
    na: list[Entry]
    exclude: list[Entry]

    @classmethod
    def of(cls, request: Request) -> "Reading":
        data, rows, _ = _open(request)
        profile = Profile.of(rows, data.context)
        if na := list(markers(rows, data.context, profile)):
            # Markers distort the statistics, so the exclusions go by a second look without them.
            request = _with_more(request, "na", request.get(ReadOptions).na, na)
            data, rows, _ = _open(request)
            profile = Profile.of(rows, data.context)
        unique = [each.name for each in profile.columns if IDENTIFIER in each.findings]
        exclude = [
            entry
            for entry in Advice(rows, data.context, profile).exclusions
            if not (entry.value in unique and string_kind(rows, entry.value))
        ]
        request = _with_more(request, "exclude", request.get(RoleOptions).exclude, exclude)
        context = Context.settle(data.batch, request.get(RoleOptions))
        # The split looks for repeats in the columns that are left, as it will when the file is run.
        rows, splitter = _training_rows(request, data.batch, context)
        rows = set_aside_target_copies(rows, context)
        need_usable_rows(rows, context)
        columns = widened(choose_columns(rows, context), rows).columns
        if not (columns or context.time or request.get(TableOptions).table):
            raise DataError(
                f"{data.table.name} has no column left to learn from. fecli profile says why."
            )
        return cls(rows, context, columns, splitter, na, exclude)


def _open(request: Request) -> tuple[Input, Batch, Splitter | None]:
    data = Input.open(request)
    data.context.need_target("auto").refuse_many_classes("a model")
    return data, *_training_rows(request, data.batch, data.context)


def _training_rows(
    request: Request, batch: Batch, context: Context
) -> tuple[Batch, Splitter | None]:
    if request.get(AutoOptions).test:
        return batch, None
    marked = Marked.find(batch, context)
    splitter = marked or (Time() if context.time else Holdout())
    return batch.take(splitter.divide(batch, context).folds[0].train), None if marked else splitter


def _with_more(request: Request, key: str, given: list[str], more: list[Entry]) -> Request:
    setting = Setting(given + [entry.value for entry in more])
    return replace(request, settings={**request.settings, key: setting}) if more else request
