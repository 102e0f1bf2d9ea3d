"""What all binning shares: from edges to labels and the report's table."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Any, Literal

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Categories, Change, Context, Values
from fecli.data.number_text import number_names
from fecli.numerics import counts
from fecli.options import option
from fecli.stages.columnwise import ColumnFit, Columnwise, Rule, fit_each
from fecli.stages.method import ColumnMethod, Fit

EXACT = 2000  # a search over more distinct values than this runs on pre-bins


class Bins(Rule, frozen=True, omit_defaults=True):
    """Bins are written as their names, or else their weights, or else their positions."""

    edges: list[float]
    names: list[str] = []
    weights: list[float] = []

    def apply(self, batch: Batch, name: str) -> Change:
        codes = counts.bin_codes(batch.numbers(name), np.array(self.edges))
        labels: Values = codes
        if self.names:
            labels = Categories.of(codes, self.names)
        elif self.weights or (codes < 0).any():
            labels = np.append(self.weights or np.arange(len(self.edges) + 1), np.nan).take(codes)
        return Change(rewritten={name: labels})


class Binning(Columnwise[Bins], frozen=True, tag="bins"):
    pass


@dataclass(frozen=True)
class Cuts:
    edges: Floats
    is_approximate: bool = False


class Binner(ColumnMethod, frozen=True):
    stage = "bin"
    weighting = "native"

    labels: Annotated[
        Literal["index", "interval", "woe"],
        option("Write each bin as its number from 0, its interval or its weight of evidence."),
    ] = "index"

    def cut(self, values: Floats, weights: Floats | None) -> Cuts:
        raise NotImplementedError

    def cutter(
        self, batch: Batch, columns: list[str], context: Context
    ) -> Callable[[Floats], Cuts]:
        """For a method that has something to prepare for all columns."""
        return lambda values: self.cut(values, batch.weights)

    def names(self, edges: Floats) -> list[str]:
        if self.labels != "interval":
            return []
        spans = pairwise(["-inf", *number_names(edges), "inf"])
        return [f"{'(' if low == '-inf' else '['}{low}, {high})" for low, high in spans]

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        if self.labels == "woe":
            context.need_target("--labels woe", binary=True)
        cut, classes = self.cutter(batch, columns, context), _two_classes(batch, context)

        def fit_column(name: str) -> ColumnFit[Bins]:
            values = batch.numbers(name)
            cuts = cut(values)
            findings = {"edges": cuts.edges.tolist()} | _describe(
                values, cuts.edges, classes, batch.weights
            )
            if cuts.is_approximate:
                findings["approximate"] = True
            weights = findings["woe"] if self.labels == "woe" else []
            return ColumnFit(Bins(findings["edges"], self.names(cuts.edges), weights), findings)

        return fit_each(Binning, batch, columns, fit_column)


def _two_classes(batch: Batch, context: Context) -> Ints | None:
    """Each row's class: 0, 1, or 2 if it has none."""
    if context.target is None or not context.target.is_binary:
        return None
    classes = counts.class_codes(context.target.values(batch)).astype(np.int8)
    classes[classes < 0] = 2
    return classes


def _describe(
    values: Floats, edges: Floats, classes: Ints | None, weights: Floats | None
) -> dict[str, Any]:
    sides = np.zeros(len(values), np.int8) if classes is None else classes
    table = counts.contingency(counts.bin_codes(values, edges), len(edges) + 1, sides, 3, weights)
    *sizes, missing = table.sum(axis=1).tolist()
    if classes is None:
        return {"counts": sizes, "missing": {"count": missing}}
    table = table[:, :2]
    *rates, missing_rate = [yes / (no + yes) if no + yes else None for no, yes in table.tolist()]
    *woe, missing_woe = counts.weight_of_evidence(table).tolist()
    return {
        "counts": sizes,
        "event_rate": rates,
        "woe": woe,
        "iv": counts.information_value(table),
        "missing": {"count": missing, "event_rate": missing_rate, "woe": missing_woe},
    }
