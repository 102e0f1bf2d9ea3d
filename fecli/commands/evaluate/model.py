"""`fecli evaluate --model`: cross-validates a learner behind the steps of `--config`."""

from fecli.commands.common.command import Listing, Outcome, Request
from fecli.commands.common.dask import DaskOptions
from fecli.commands.common.inputs import Input
from fecli.commands.common.outputs import Outputs, write_parts
from fecli.commands.evaluate.model_plan import ModelPlan, PredictionsOption
from fecli.evaluation.candidate import Description
from fecli.evaluation.options import ModelOptions
from fecli.metrics.assessment import COLUMNS
from fecli.pipeline.fit import Training

GROUPS = (ModelOptions, PredictionsOption, DaskOptions)
# These are fitted once more on all rows for the report. Others are only if a recipe is wanted.
_QUICK = ("logistic", "ridge", "lda", "tree", "kmeans")


def evaluate_model(request: Request) -> Outcome:
    methods = request.document.methods() if request.document else []
    plan = ModelPlan(request, methods)
    with Outputs(request) as outputs:
        writer = None if plan.predictions is None else outputs.writer(plan.predictions)
        data = Input.open(request)
        validated = plan.validate(data.batch, data.context)
        found = validated.found
        body = {"input": data.describe()} | validated.task | validated.report
        described, final, recipe = found.results[0].description, None, None
        if outputs.wants_recipe or found.chosen.name in _QUICK:
            final = plan.fit(validated, Training(methods, data.batch, data.context))
            described = Description.of(final)
            body |= plan.cluster_figures(final)
        assert described is not None
        warnings = data.leak_warnings() + validated.warnings + described.warnings
        if final is not None and outputs.wants_recipe:
            recipe = final.prepared.training.recipe(final.predictor())
            warnings += plan.unsaved()
        if writer is not None:
            write_parts(data.table, [(writer, validated.predictions(final))])
        outputs.list_result(Listing(COLUMNS, found.lines()))
        body |= {"steps": described.steps, "model": described.model}
        return outputs.finish(body, data.warnings() + warnings, recipe)
