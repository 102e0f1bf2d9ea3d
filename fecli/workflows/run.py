"""`fecli run`: a YAML pipeline in one process, which reads once and writes once."""

from fecli.pipeline.training import Training
from fecli.table.context import RoleOptions
from fecli.table.options import ReadOptions, WriteOptions
from fecli.workflows.command import Command, Outcome, Request
from fecli.workflows.delivery import Delivery, IntoOption, OutputOptions, SaveOption, write_parts
from fecli.workflows.inputs import Input, columns_used


def run_pipeline(request: Request) -> Outcome:
    assert request.document is not None
    methods = request.document.methods()
    with Delivery(request) as delivery:
        if delivery.folder is not None:
            delivery.also_save(str(delivery.folder / "recipe.json"))
        output = delivery.output or delivery.writer(f"{delivery.folder}/data.csv")
        data = Input.open(request, columns_used(methods))
        training = Training(methods, data.batch, data.context)
        write_parts(data.table, [(output, training.unfinished())], training.finish)
        body = {
            "input": data.describe(),
            "output": output.describe(),
            "steps": [step.describe() for step in training.steps],
        }
        warnings = data.warnings() + data.leak_warnings() + training.warnings()
        return delivery.finish(body, warnings, training.recipe() if delivery.wants_recipe else None)


COMMAND = Command(
    "run",
    run_pipeline,
    (RoleOptions, OutputOptions, IntoOption, SaveOption, WriteOptions, ReadOptions),
    example="fecli run pipeline.yaml --into build/",
    arguments="CONFIG [INPUT]...",
    takes_pipeline=True,
)
