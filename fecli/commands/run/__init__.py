"""`fecli run`: a YAML pipeline in one process, which reads once and writes once."""

from fecli.commands.common.command import Command, Outcome, Request
from fecli.commands.common.inputs import Input, columns_used
from fecli.commands.common.outputs import Outputs
from fecli.commands.run.execution import Execution
from fecli.commands.run.plan import RunPlan
from fecli.config.options import PIPELINE_OPTIONS


def run_pipeline(request: Request) -> Outcome:
    plan = RunPlan.of(request)
    with Outputs(plan.request) as outputs:
        return execution(plan, outputs).finish()


def execution(plan: RunPlan, outputs: Outputs) -> Execution:
    if outputs.folder is not None:
        outputs.also_save(str(outputs.folder / "recipe.json"))
    path = plan.model.predictions if plan.model else None
    predictions = None if path is None else outputs.writer(path)
    is_written_once = outputs.output is None or outputs.folder is None
    is_plain = plan.splitter is None and plan.model is None and not plan.held_out.test
    streamed = is_plain and is_written_once and not plan.held_out.refit
    data = Input.open(plan.request, None if plan.model else columns_used(plan.methods), streamed)
    return Execution(plan, outputs, data, streamed, predictions)


COMMAND = Command(
    "run",
    run_pipeline,
    PIPELINE_OPTIONS,
    example="fecli run pipeline.yaml --into build/",
    details=(
        "With split or --test, the steps learn from the training rows alone, and test rows are "
        "never dropped. With evaluate, cross-validation runs inside the training rows, and the "
        "report's metrics are the score on the test rows. -o writes one CSV, with a 'split' "
        "column if there was a split. --into writes train.csv and test.csv (or data.csv), "
        "recipe.json, report.json and report.html, and a model's predictions.csv for the test "
        "rows."
    ),
    arguments="CONFIG [INPUT]...",
    takes_pipeline=True,
)
