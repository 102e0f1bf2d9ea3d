"""Which columns of the input each feature comes from, and a model's effects in those columns."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch
from fecli.pipeline.recipe import Step, columns_written

if TYPE_CHECKING:
    from fecli.models.design import Design
    from fecli.models.effects.explainer import Explainer

Lineage = Mapping[str, Sequence[str]]  # a column that is absent is its own source


def lineage(steps: Sequence[Step], before: Lineage) -> Lineage:
    """For each computed column, its sources. `before` has those of the columns that come in."""
    written = columns_written(steps).items()
    return {**before, **{name: sources_of(each.sources, before) for name, each in written}}


def sources_of(names: Sequence[str], known: Lineage) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(known.get(name, [name]) for name in names)))


class InputEffects:
    """A model's effects by input column. The sources of a feature share its effect equally."""

    def __init__(
        self, explainer: "Explainer", design: "Design", known: Lineage, order: Sequence[str]
    ) -> None:
        """`names` will follow the `order` of the table's columns."""
        self.bases, self._explainer, self._design = explainer.bases, explainer, design
        sources = [tuple(sources_of([name], known) or [name]) for name in design.columns]
        rank = {name: at for at, name in enumerate(order)}
        self.names = sorted(dict.fromkeys(chain(*sources)), key=lambda n: rank.get(n, len(rank)))
        places = {name: at for at, name in enumerate(self.names)}
        # Columns of the matrix that have the same sources are added up first.
        groups: dict[tuple[str, ...], list[int]] = {}
        for column, owner in enumerate(design.owners().tolist()):
            groups.setdefault(sources[owner], []).append(column)
        self._columns = np.array(list(chain(*groups.values())), np.intp)
        self._starts = np.cumsum([0, *map(len, groups.values())])[:-1]
        fed = [[places[name] for name in each] for each in groups]
        self._lone = np.array([(at, *p) for at, p in enumerate(fed) if len(p) == 1], np.intp)
        self._shared = {at: each for at, each in enumerate(fed) if len(each) > 1}

    def of(self, batch: Batch, classes: Ints) -> Floats:
        """A row for each row that has been through the steps, and a column for each of `names`."""
        totals = np.zeros((len(self.names), len(batch)))
        for rows, x in self._design.blocks(batch) if len(batch) and self.names else ():
            effects = self._explainer.effects(x.dense(), classes[rows])
            sums = np.add.reduceat(effects.take(self._columns, axis=1), self._starts, axis=1)
            groups, owners = self._lone.reshape(-1, 2).T
            totals[owners, rows] = sums.T[groups]
            for group, places in self._shared.items():
                totals[places, rows] += sums[:, group] / len(places)
        return totals.T
