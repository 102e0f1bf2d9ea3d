"""From a command's options to an experiment, on threads or on a cluster."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Annotated, TypeVar

from fecli.arrays import Ints
from fecli.commands.common.command import Request
from fecli.commands.common.dask import portable, task_map
from fecli.commands.common.inputs import Input
from fecli.config.options import DaskOptions
from fecli.data import Batch, Context, RoleOptions
from fecli.errors import UsageError
from fecli.evaluation.candidate import Candidate
from fecli.evaluation.decisions import DecisionOptions
from fecli.evaluation.experiment import Evaluation, Experiment
from fecli.evaluation.options import ModelOptions
from fecli.io.second_table import tables_from
from fecli.metrics.predictions import MetricOptions
from fecli.models.cross_validation import FoldTask, on_threads
from fecli.models.threads import map_fits
from fecli.options import Options, option
from fecli.sampling.families import RESAMPLING, build_splitter
from fecli.stages.method import Method

R = TypeVar("R")


class PredictionsOption(Options, frozen=True):
    """Cross-validating a model"""

    predictions: Annotated[
        str | None,
        option("A CSV of the rows with their out-of-fold predictions.", metavar="FILE", path=True),
    ] = None


MODEL_OPTIONS = (ModelOptions, DecisionOptions, PredictionsOption, DaskOptions)


class ModelPlan:
    """Making one checks all that can be checked before any data is read."""

    def __init__(self, request: Request, methods: Sequence[Method]) -> None:
        roles, asked = request.get(RoleOptions), request.get(ModelOptions)
        self.options = request.get(MetricOptions)
        if roles.target is None and not asked.makes_clusters:
            raise UsageError(f"--model {asked.model[0]} needs a target. Name it with --target.")
        asked.check(methods, roles.seed)
        self.predictions = request.get(PredictionsOption).predictions
        looks_back = any(method.looks_back for method in methods)
        splitter = build_splitter(RESAMPLING, request.settings, bool(roles.time), looks_back)
        self._experiment = Experiment(
            asked, methods, splitter, self.options, request.get(DecisionOptions)
        )
        self._dask = request.get(DaskOptions)
        self._request = portable(request) if self._dask.scheduler else request

    def lone_candidate(self, batch: Batch, context: Context) -> Candidate | None:
        return self._experiment.lone_candidate(batch, context)

    def evaluate(self, batch: Batch, context: Context, inspects: bool = False) -> Evaluation:
        with task_map(self._dask, self._request.inputs) as spread:

            def execute(
                rows: Batch, context: Context, tasks: Sequence[FoldTask[R]]
            ) -> Iterator[list[R]]:
                if self._dask.scheduler is None or len(tasks) == 1:
                    return on_threads(rows, context, tasks)
                return spread(_Remote(self._request, rows.row_ids, str(Path.cwd())), tasks)

            return self._experiment.run(batch, context, execute, spread.workers, inspects)


@dataclass
class _Remote:
    """The work as it is sent to a cluster's worker, which opens the input once."""

    request: Request
    rows: Ints
    folder: str  # the command's own, in which the steps name their second tables

    @cached_property
    def _input(self) -> Input:
        return Input.open(self.request)

    def __call__(self, task: FoldTask[R]) -> list[R]:
        rows, context = self._input.batch.take(self.rows), self._input.context

        def run(each: FoldTask[R]) -> list[R]:
            with tables_from(self.folder):
                return each.run(rows, context)

        [results] = map_fits(run, [task])
        return results
