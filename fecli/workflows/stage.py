"""The nine stage commands: learn from the input, change it, write it."""

from fecli import stages
from fecli.table.context import RoleOptions
from fecli.table.options import ReadOptions, WriteOptions
from fecli.workflows.command import Command, ConfigOption, Outcome, Request
from fecli.workflows.delivery import Delivery, OutputOptions, SaveOption, write_parts
from fecli.workflows.inputs import Input, SampleOption, columns_used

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
    with Delivery(request) as delivery:
        data = Input.open(request, columns_used(methods), streamed=True)
        training = data.train(methods, data.batch)
        assert delivery.output is not None
        write_parts(data.table, [(delivery.output, training.unfinished())], training.finish)
        body = {
            "input": data.describe(),
            "output": delivery.output.describe(),
            "steps": [step.describe() for step in training.steps],
        }
        warnings = data.warnings() + data.leak_warnings() + training.warnings()
        return delivery.finish(body, warnings, training.recipe() if delivery.wants_recipe else None)
