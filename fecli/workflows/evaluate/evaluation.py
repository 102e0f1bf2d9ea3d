"""What scoring predictions or clusters gives, and how that is delivered."""

from collections.abc import Callable
from dataclasses import dataclass

from fecli.metrics.assessment import COLUMNS, Assessment
from fecli.pipeline.report import Report
from fecli.workflows.command import Listing, Outcome, Request
from fecli.workflows.delivery import Delivery
from fecli.workflows.inputs import Input


@dataclass(frozen=True)
class Evaluation:
    data: Input
    assessments: list[Assessment]
    body: Report
    warnings: list[str]


def deliver(evaluate: Callable[[Request], Evaluation], request: Request) -> Outcome:
    with Delivery(request) as delivery:
        found = evaluate(request)
        rows = [row for assessment in found.assessments for row in assessment.rows()]
        delivery.list_result(Listing(COLUMNS, rows))
        body = {"input": found.data.describe()} | found.body
        return delivery.finish(body, found.data.warnings() + found.warnings)
