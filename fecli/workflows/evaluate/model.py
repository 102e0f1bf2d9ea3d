"""`fecli evaluate --model`: cross-validates a learner behind the steps of `--config`."""

from fecli.metrics.assessment import COLUMNS
from fecli.pipeline.model_options import ModelOptions
from fecli.pipeline.refitting import Description
from fecli.pipeline.training import Training
from fecli.workflows.cluster import ClusterOptions
from fecli.workflows.command import Listing, Outcome, Request
from fecli.workflows.delivery import Delivery, write_parts
from fecli.workflows.evaluate.model_plan import ModelPlan, PredictionsOption
from fecli.workflows.inputs import Input

GROUPS = (ModelOptions, PredictionsOption, ClusterOptions)
# These are fitted once more on all rows for the report. Others are only if a recipe is wanted.
_QUICK = ("logistic", "ridge", "lda", "tree", "kmeans")


def evaluate_model(request: Request) -> Outcome:
    methods = request.document.methods() if request.document else []
    plan = ModelPlan(request, methods)
    with Delivery(request) as delivery:
        writer = None if plan.predictions is None else delivery.writer(plan.predictions)
        data = Input.open(request)
        validated = plan.validate(data.batch, data.context)
        found = validated.found
        body = {"input": data.describe()} | validated.task | validated.report
        described, final, recipe = found.results[0].description, None, None
        if delivery.wants_recipe or found.chosen.name in _QUICK:
            final = plan.fit(validated, Training(methods, data.batch, data.context))
            described = Description.of(final)
            body |= plan.cluster_figures(final)
        assert described is not None
        warnings = data.leak_warnings() + validated.warnings + described.warnings
        if final is not None and delivery.wants_recipe:
            recipe = final.prepared.training.recipe(final.predictor())
            warnings += plan.unsaved()
        if writer is not None:
            write_parts(data.table, [(writer, validated.predictions(final))])
        delivery.list_result(Listing(COLUMNS, found.lines()))
        body |= {"steps": described.steps, "model": described.model}
        return delivery.finish(body, data.warnings() + warnings, recipe)
