"""The stage commands: learn from the input, change it, write it."""

from fecli import stages
from fecli.commands.common.command import Command, Outcome, Request
from fecli.commands.common.fitting import fit_streamed
from fecli.commands.common.inputs import Input, columns_used
from fecli.commands.common.outputs import Outputs, write_parts
from fecli.config.options import ConfigOption, OutputOptions, SampleOption, SaveOption
from fecli.data import ReadOptions, RoleOptions
from fecli.io.write.options import WriteOptions
from fecli.pipeline.leaks import order_leaks

GROUPS = (
    RoleOptions,
    SampleOption,
    OutputOptions,
    SaveOption,
    WriteOptions,
    ReadOptions,
    ConfigOption,
)


def command(stage: str) -> Command:
    family = stages.family(stage)
    first = family.methods[0]
    example = f"fecli {stage} -m {first.tag()} {first.example} -o out.csv"
    return Command(stage, run_stage, GROUPS, example, family)


def run_stage(request: Request) -> Outcome:
    methods = [stages.family(request.command).build(request.settings)]
    with Outputs(request) as outputs:
        data = Input.open(request, columns_used(methods), streamed=True)
        pipeline, rows, finish = fit_streamed(data, methods)
        assert outputs.output is not None
        write_parts(data.table, [(outputs.output, rows)], finish)
        report = data.report().warn(pipeline.warnings())
        report.warn(order_leaks(methods, None, data.batch, data.context))
        report.output, report.steps = outputs.output.describe(), pipeline.describe()
        return outputs.finish(report, pipeline.recipe() if outputs.wants_recipe else None)
