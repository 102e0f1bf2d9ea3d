"""`fecli run`: a YAML pipeline in one process, which reads once and writes once."""

from fecli.table.context import RoleOptions
from fecli.table.options import ReadOptions, WriteOptions
from fecli.workflows.cluster import ClusterOptions
from fecli.workflows.command import Command, Outcome, Request
from fecli.workflows.delivery import Delivery, IntoOption, OutputOptions, SaveOption
from fecli.workflows.inputs import Input, SampleOption, columns_used
from fecli.workflows.run.execution import Execution
from fecli.workflows.run.plan import RunPlan


def run_pipeline(request: Request) -> Outcome:
    plan = RunPlan.of(request)
    with Delivery(plan.request) as delivery:
        if delivery.folder is not None:
            delivery.also_save(str(delivery.folder / "recipe.json"))
        path = plan.model.predictions if plan.model else None
        predictions = None if path is None else delivery.writer(path)
        is_written_once = delivery.output is None or delivery.folder is None
        streamed = plan.splitter is None and plan.model is None and is_written_once
        data = Input.open(request, None if plan.model else columns_used(plan.methods), streamed)
        return Execution(plan, delivery, data, streamed, predictions).finish()


COMMAND = Command(
    "run",
    run_pipeline,
    (
        RoleOptions,
        SampleOption,
        OutputOptions,
        IntoOption,
        SaveOption,
        WriteOptions,
        ReadOptions,
        ClusterOptions,
    ),
    example="fecli run pipeline.yaml --into build/",
    details=(
        "With split, the steps learn from the training rows alone, and test rows are never "
        "dropped. With evaluate, cross-validation runs inside the training rows, and the report's "
        "metrics are the score on the test rows. -o writes one CSV, with a 'split' column if there "
        "was a split. --into writes train.csv and test.csv (or data.csv), recipe.json, report.json "
        "and report.html."
    ),
    arguments="CONFIG [INPUT]...",
    takes_pipeline=True,
)
