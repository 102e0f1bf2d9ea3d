"""The rows of a search, the features so far, and the quick booster's verdict on them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Context
from fecli.models.binned import Binned
from fecli.models.blending import Labels
from fecli.models.boosting import QUICK, Booster, Member, Spread
from fecli.models.stored.ensembles import BoostedTrees, outputs_of
from fecli.models.tree_design import tree_design
from fecli.sampling.splitter import Fold
from fecli.stages.derive.discovery.screen import Screen

_MOST_SCREENED_CLASSES = 6


@dataclass(frozen=True)
class Effort:
    """The work of a search, in counts, so that the clock has no say in the result."""

    rows: int  # a larger table is searched on a sample
    folds: int
    parents: int  # the leading columns, which are combined
    proposals: int  # of a family in one round
    rounds: int  # at most, of a family that builds on its own features


EFFORTS = {
    "quick": Effort(rows=5_000, folds=3, parents=8, proposals=8, rounds=1),
    "normal": Effort(rows=20_000, folds=3, parents=14, proposals=12, rounds=2),
    "thorough": Effort(rows=100_000, folds=5, parents=24, proposals=24, rounds=3),
}


@dataclass(frozen=True)
class Block:
    """One column of the table, as the booster takes it."""

    x: Floats
    binned: Binned
    family: str  # that made it; empty for a column of the table
    origins: frozenset[str]  # the table's columns that it comes from


@dataclass(frozen=True)
class Bench:
    """Immutable: a trial is a new bench, which the search keeps or drops."""

    batch: Batch
    context: Context
    labels: Labels
    folds: Sequence[Fold]
    effort: Effort
    raw: Sequence[str]  # the table's own columns that features may come from
    total_rows: int  # before the sample
    spread: Spread | None = None
    blocks: Mapping[str, Block] = field(default_factory=dict)
    params: Mapping[str, Any] = field(default_factory=dict)  # of the booster, over QUICK

    def adding(
        self, batch: Batch, names: Iterable[str], family: str = "", reads: Sequence[str] = ()
    ) -> "Bench":
        """With these columns of the batch, which has all of this one's too, as further features."""
        y, classes = self.labels.y, self.context.need_target("discover").classes
        blocks = dict(self.blocks)
        origins = frozenset(o for n in reads for o in (blocks[n].origins if n in blocks else [n]))
        for name in names:
            x = tree_design(batch, [name], y, classes, self.labels.weights, self.folds)[1].dense()
            blocks[name] = Block(x, Binned.of(x), family, origins or frozenset([name]))
        return replace(self, batch=batch, blocks=blocks)

    def keeping(self, names: Iterable[str]) -> "Bench":
        kept = set(names)
        return replace(self, blocks={n: each for n, each in self.blocks.items() if n in kept})

    @cached_property
    def x(self) -> Floats:
        """Never without a column, since the booster needs one."""
        return np.hstack([b.x for b in self.blocks.values()] or [np.zeros((len(self.batch), 1))])

    @cached_property
    def _owners(self) -> Ints:
        widths = [each.x.shape[1] for each in self.blocks.values()]
        return np.repeat(np.arange(len(widths) or 1), widths or 1)

    @cached_property
    def held(self) -> Ints:
        """The rows that some fold tests."""
        return np.flatnonzero(~np.isnan(self.raw_scores[:, 0]))

    @cached_property
    def _fits(self) -> list[tuple[Member, BoostedTrees]]:
        parts = [each.binned for each in self.blocks.values()] or [Binned.of(self.x)]
        y, classes, weights = self.labels.y, self.labels.classes, self.labels.weights
        weighted = None if (weights == 1).all() else weights
        params = QUICK | dict(self.params)
        booster = Booster(sum(parts[1:], parts[0]), y, classes, weighted, params, self.context.seed)
        members = booster.fit_folds(self.folds, self.spread)
        return [(member, booster.model([member])) for member in members]

    @property
    def is_log(self) -> bool:
        return self._fits[0][1].is_log

    @property
    def rounds(self) -> int:
        return max(member.rounds for member, _ in self._fits)

    def _score(self, x: Floats) -> Floats:
        scores = np.full((len(x), self.labels.classes or 1), np.nan)
        for member, model in self._fits:
            scores[member.held_out] = model.raw_scores(x[member.held_out])
        return scores

    @cached_property
    def raw_scores(self) -> Floats:
        """Out of fold; NaN for a row that no fold tests."""
        return self._score(self.x)

    @cached_property
    def outputs(self) -> Floats:
        return outputs_of(self.raw_scores, self.is_log)

    @cached_property
    def prior(self) -> Floats:
        """The outputs of a model that looks at no feature."""
        outputs = np.full_like(self.outputs, np.nan)
        for fold in self.folds:
            weights = self.labels.weights[fold.train]
            outputs[fold.test] = weights @ self._outcomes[fold.train] / (weights.sum() or 1)
        return outputs

    def losses_of(self, outputs: Floats) -> Floats:
        return self.labels.take(self.held).losses(outputs[self.held])

    @cached_property
    def losses(self) -> Floats:
        return self.losses_of(self.outputs)

    def losses_without(self, names: Sequence[str]) -> Floats:
        """When those features' values change rows."""
        places = np.isin(self._owners, [list(self.blocks).index(name) for name in names])
        x, order = self.x.copy(), self.context.random("discover").permutation(len(self.x))
        x[:, places] = x[:, places][order]
        return self.losses_of(outputs_of(self._score(x), self.is_log))

    @cached_property
    def column_gains(self) -> Floats:
        """For each column of `x`, its share of the trees' gains."""
        gains: Floats = np.mean([model.gains for _, model in self._fits], axis=0)
        return gains

    @cached_property
    def ranked(self) -> list[str]:
        """The features, the most used first."""
        names, gains = list(self.blocks), np.bincount(self._owners, self.column_gains)
        return [names[at] for at in np.argsort(-gains[: len(names)], kind="stable")]

    @cached_property
    def _outcomes(self) -> Floats:
        y, classes = self.labels.y[:, None], self.labels.classes
        return 1.0 * (y == np.arange(classes)) if classes else y

    @cached_property
    def _screened(self) -> Ints:
        if self.labels.classes <= 2:
            return np.array([-1])
        return np.argsort(-self._outcomes.sum(axis=0), kind="stable")[:_MOST_SCREENED_CLASSES]

    @cached_property
    def outcomes(self) -> Floats:
        """The numeric target, or 0 or 1 for the positive class, or for each of the commonest."""
        return self._outcomes[:, self._screened]

    @cached_property
    def errors(self) -> Floats:
        return (self._outcomes - self.outputs)[:, self._screened]

    @cached_property
    def of_target(self) -> Screen:
        return Screen(self.outcomes, self.labels.weights)

    @cached_property
    def of_errors(self) -> Screen:
        return Screen(self.errors, self.labels.weights)

    def numbers(self) -> list[str]:
        """The numeric features of over two values, the most used first."""
        numeric = (name for name in self.ranked if self.batch.kind(name) == "number")
        return [name for name in numeric if len(self.blocks[name].binned.edges[0]) > 2]
