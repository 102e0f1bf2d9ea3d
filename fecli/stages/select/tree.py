"""Selection by a forest's importances."""

from dataclasses import replace

import numpy as np

from fecli.data import Batch, Change, Context
from fecli.models.learners.trees import RandomForest
from fecli.models.problem import Problem
from fecli.models.threads import suppress_warnings
from fecli.stages.select.association import standardized
from fecli.stages.select.sampled import MaxRows, Sampled
from fecli.stages.select.selector import Merit, Ranking
from fecli.stages.select.wrapper import Params

_FOREST = {"min_samples_leaf": "3", "max_features": "sqrt"}
_ROWS_PER_TREE = 15_000


class TreeImportance(Sampled, frozen=True, tag="tree"):
    """Importance in a random forest: a feature's share of the fall in impurity.

    Impurity favours columns of many values, so a shuffled copy of each feature joins the forest,
    and its importance is reported as `chance`. By default a feature is kept, and ranks first, if it
    beats its copy by a clear margin: half the copies' mean importance, and more than any copy beats
    its own feature. Each tree grows on at most 15,000 rows, unless --param sets max_samples or
    bootstrap.
    """

    term = "基于树模型"
    example = "clusters.csv -t kind --top 2 --param n_estimators=20"
    weighting = "either"

    max_rows: MaxRows = 50_000
    param: Params = {}

    def __post_init__(self) -> None:
        super().__post_init__()
        RandomForest.check(self.param)

    def rank(self, batch: Batch, columns: list[str], context: Context) -> Ranking:
        random = context.random("select", "tree")
        # scikit-learn's trees take differences under about 1e-7 for none, in the target too.
        target = self.target(context)
        numbers = [name for name in columns if batch.kind(name) == "number"]
        numbers += [] if target.classes else [target.name]
        batch = batch.patch(Change(rewritten={n: standardized(batch.numbers(n)) for n in numbers}))
        copies = list(map(batch.name_set().claim, columns))
        shuffled = [batch.values(name)[random.permutation(len(batch))] for name in columns]
        batch = batch.patch(Change(added=dict(zip(copies, shuffled, strict=True))))
        learner, findings = RandomForest.of(context, _FOREST | self.param), {}
        if len(batch) > _ROWS_PER_TREE and not learner.params.keys() & {"max_samples", "bootstrap"}:
            learner = replace(learner, params={**learner.params, "max_samples": _ROWS_PER_TREE})
            findings = {"rows_per_tree": _ROWS_PER_TREE}
        with suppress_warnings():
            problem = Problem(batch, columns + copies, context, learner)
            found = problem.importances_of(problem.fit())
        both = np.reshape(list(found.values()), (2, -1))
        scores, chances = both / (both[0].sum() or 1)
        # Noise beats its copy by about as much as other noise loses to its own.
        passes = scores - chances > max(chances.mean() / 2, (chances - scores).max())
        rows = zip(columns, scores.tolist(), passes.tolist(), chances.tolist(), strict=True)
        merits = {name: Merit(s, ok, (ok,), {"chance": chance}) for name, s, ok, chance in rows}
        return Ranking(merits, findings)
