"""The nine stage commands: learn from the input, change it, write it."""

from fecli import stages
from fecli.commands.common.command import Command, ConfigOption, Outcome, Request
from fecli.commands.common.inputs import Input, SampleOption, columns_used
from fecli.commands.common.outputs import OutputOptions, Outputs, SaveOption, write_parts
from fecli.data.read_options import ReadOptions, WriteOptions
from fecli.data.roles import RoleOptions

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
        training = data.train(methods, data.batch)
        assert outputs.output is not None
        write_parts(data.table, [(outputs.output, training.unfinished())], training.finish)
        body = {
            "input": data.describe(),
            "output": outputs.output.describe(),
            "steps": [step.describe() for step in training.steps],
        }
        warnings = data.warnings() + data.leak_warnings() + training.warnings()
        return outputs.finish(body, warnings, training.recipe() if outputs.wants_recipe else None)
