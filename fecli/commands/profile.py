"""`fecli profile`: one row of statistics and findings for each column."""

from typing import Annotated

from fecli.commands.common.command import Command, Listing, Outcome, Request
from fecli.commands.common.inputs import Input
from fecli.commands.common.outputs import Outputs
from fecli.config.options import ConfigOption, OutputOptions
from fecli.data import ReadOptions, RoleOptions
from fecli.io.write.options import WriteOptions
from fecli.options import Options, column_list
from fecli.pipeline.report import Report
from fecli.profiling.profile import Profile

_FIGURES = ["kind", "missing", "missing_share", "distinct", "mean", "std", "min", "q1", "median"]
_FIGURES += ["q3", "max", "skew", "outliers", "top", "top_share", "link"]


class ProfileOptions(Options, frozen=True):
    """Columns"""

    columns: Annotated[
        list[str], column_list("Describe these columns only: names, globs, @number, @text.", "-c")
    ] = []


def profile_table(request: Request) -> Outcome:
    with Outputs(request) as outputs:
        data = Input.open(request)
        profile = Profile.of(data.batch, data.context, request.get(ProfileOptions).columns)
        report = report_profile(data, profile)
        rows = [
            [name, *map(column.get, _FIGURES), "; ".join(column["findings"])]
            for name, column in report.results["columns"].items()
        ]
        outputs.list_result(Listing(["column", *_FIGURES, "findings"], rows))
        return outputs.finish(report)


def report_profile(data: Input, profile: Profile) -> Report:
    target, report = data.context.target, data.report().warn(profile.warnings())
    roles = {"target": target.name, "task": target.task} if target else {}
    report.results = roles | profile.describe()
    return report


COMMAND = Command(
    "profile",
    profile_table,
    (ProfileOptions, RoleOptions, OutputOptions, WriteOptions, ReadOptions, ConfigOption),
    example="fecli profile flows.csv -t attack",
    details="It finds identifiers, constants, likely sentinels such as "
    "-200 or 999, likely leaks and "
    "repeated rows. With --target, link is how much each column says about the target, from "
    "0 to 1.",
)
