"""`fecli evaluate --model`: cross-validates a learner behind the steps of `--config`."""

from fecli.commands.common.command import Listing, Outcome, Request
from fecli.commands.common.inputs import Input
from fecli.commands.common.model_plan import ModelPlan
from fecli.commands.common.outputs import Outputs, write_parts
from fecli.data.target_copies import set_aside_target_copies
from fecli.evaluation.candidate import Description
from fecli.evaluation.findings import with_fold_findings
from fecli.evaluation.score_baselines import with_score_baselines
from fecli.evaluation.scoring import cluster_figures
from fecli.metrics.assessment import COLUMNS
from fecli.pipeline.fit import fit_pipeline
from fecli.sampling.marked import marked_parts


def evaluate_model(request: Request) -> Outcome:
    methods = request.document.methods() if request.document else []
    plan = ModelPlan(request, methods)
    with Outputs(request) as outputs:
        writer = None if plan.predictions is None else outputs.writer(plan.predictions)
        data = Input.open(request)
        found = plan.evaluate(data.batch, data.context, inspects=True)
        results, learner = found.task | found.report, found.chosen.learner
        described, final, recipe = found.best.results[0].description, None, None
        if outputs.wants_recipe or learner.is_quick:
            rows = set_aside_target_copies(marked_parts(data.batch, data.context)[0], data.context)
            final = found.chosen.fit(fit_pipeline(found.chosen.steps, rows, data.context))
            described = Description.of(final)
            results |= cluster_figures(final, plan.options)
        assert described is not None
        if final is not None and outputs.wants_recipe:
            recipe = final.prepared.pipeline.recipe(final.predictor())
            recipe = with_score_baselines(recipe, final, found.held_out_outputs)
        if writer is not None:
            write_parts(data.table, [(writer, found.predictions(final))])
        outputs.list_result(Listing(COLUMNS, found.lines()))
        report = data.report().warn(found.warnings, described.warnings)
        results |= {"steps": described.steps, "model": described.model}
        report.results = with_fold_findings(results, found.best)
        return outputs.finish(report, recipe)
