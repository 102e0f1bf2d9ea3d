"""`fecli run`: a YAML pipeline in one process, which reads once and writes once."""

from dataclasses import dataclass, field

import numpy as np

from fecli.arrays import Ints
from fecli.models.predictor import Predictor
from fecli.pipeline.leaks import order_leaks
from fecli.pipeline.replay import Replay
from fecli.pipeline.report import Report
from fecli.pipeline.training import Training
from fecli.sampling.description import describe_split
from fecli.sampling.splitter import Fold
from fecli.table.batch import Batch, interleave
from fecli.table.change import Change
from fecli.table.context import RoleOptions
from fecli.table.levels import MISSING, Levels
from fecli.table.options import ReadOptions, WriteOptions
from fecli.table.writing import TableWriter
from fecli.workflows.cluster import ClusterOptions
from fecli.workflows.command import Command, Outcome, Request
from fecli.workflows.delivery import Delivery, IntoOption, OutputOptions, SaveOption, write_parts
from fecli.workflows.evaluate.model_plan import ModelPlan
from fecli.workflows.inputs import Input, SampleOption, columns_used
from fecli.workflows.run.execution import Execution
from fecli.workflows.run.plan import RunPlan
from fecli.workflows.stale_parts import StaleParts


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
