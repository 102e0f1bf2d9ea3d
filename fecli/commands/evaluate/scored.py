"""What scoring predictions or clusters gives, and how that is delivered."""

from collections.abc import Callable
from dataclasses import dataclass

from fecli.commands.common.command import Listing, Outcome, Request
from fecli.commands.common.inputs import Input
from fecli.commands.common.outputs import Outputs
from fecli.metrics.assessment import COLUMNS, Assessment
from fecli.pipeline.report import Json


@dataclass(frozen=True)
class Scored:
    data: Input
    assessments: list[Assessment]
    body: Json
    warnings: list[str]


def deliver(evaluate: Callable[[Request], Scored], request: Request) -> Outcome:
    with Outputs(request) as outputs:
        found = evaluate(request)
        rows = [row for assessment in found.assessments for row in assessment.rows()]
        outputs.list_result(Listing(COLUMNS, rows))
        report = found.data.report().warn(found.warnings)
        report.results = found.body
        return outputs.finish(report)
