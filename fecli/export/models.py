"""One translation for each stored model and each input of its design."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce, singledispatch
from itertools import combinations_with_replacement

import msgspec
import numpy as np

from fecli.arrays import Floats
from fecli.export.arithmetic import clip, exp, largest, softmax, total
from fecli.export.frame import Frame
from fecli.export.lookups import CategoryLookup, is_among
from fecli.export.refusals import check_size, refuse
from fecli.export.terms import Term, case, flag, term
from fecli.export.trees import Trees, nodes_of
from fecli.models.design import CategoryInput, Design, NumberInput, RawInput, TextInput
from fecli.models.stored.blend import Blend, RampLinear
from fecli.models.stored.ensembles import AveragedTrees, BoostedTrees
from fecli.models.stored.linear import StoredLinear
from fecli.models.stored.nodes import Nodes
from fecli.models.stored.simple import Centers, GaussianClasses, StoredPolynomial
from fecli.models.stored.trees import Forest


@dataclass(frozen=True, eq=False)
class Feature:
    """A column of the design matrix."""

    value: Term
    label: str
    may_be_missing: bool

    @cached_property
    def named(self) -> Term:
        return self.value.named(self.label)


def features(design: Design, frame: Frame) -> list[Feature]:
    return [
        Feature(value, label, isinstance(each, RawInput))
        for each in design.inputs
        for value, label in zip(input_values(each, frame), each.labels(), strict=True)
    ]


@singledispatch
def input_values(source: object, frame: Frame) -> list[Term]:
    raise refuse(source)


@input_values.register
def _(source: NumberInput, frame: Frame) -> list[Term]:
    filled = frame.number(source.name).otherwise(source.fill)
    return [((filled - source.center) / source.spread).named(source.name)]


@input_values.register
def _(source: TextInput, frame: Frame) -> list[Term]:
    return [flag(is_among(frame[source.name], [each])) for each in source.vocabulary.levels]


@input_values.register
def _(source: RawInput, frame: Frame) -> list[Term]:
    return [frame.number(source.name)]


@input_values.register
def _(source: CategoryInput, frame: Frame) -> list[Term]:
    check_size(source.table.size)
    categories = CategoryLookup([frame[source.name]], source.vocabulary.levels)
    lines = zip(source.labels(), source.table.T.tolist(), strict=True)
    return [categories.take(line, *line[-2:]).named(label) for label, line in lines]


@singledispatch
def outputs(model: object, x: Sequence[Feature]) -> list[Term]:
    """As the model's own `outputs`."""
    raise refuse(model)


@outputs.register
def _(model: StoredLinear, x: Sequence[Feature]) -> list[Term]:
    linear, margins = model.linear, []
    check_size(int(np.count_nonzero(linear.coefficients)))
    for weights, intercept in zip(linear.coefficients.T.tolist(), linear.intercepts, strict=True):
        products = [each.value * weight for each, weight in zip(x, weights, strict=True) if weight]
        margins.append((total(products) + float(intercept)).inexact())
    return softmax(margins) if model.is_logit else margins


@outputs.register
def _(model: StoredPolynomial, x: Sequence[Feature]) -> list[Term]:
    check_size(model.formula.linear.coefficients.size)
    columns = [each.named for each in x]
    degrees = range(1, model.degree + 1)
    factors = (each for n in degrees for each in combinations_with_replacement(columns, n))
    products = [Feature(reduce(Term.__mul__, each), "product", False) for each in factors]
    return outputs(model.formula, products)


def _squared_distances(x: Sequence[Feature], centers: Floats, variances: Floats) -> list[Term]:
    check_size(centers.size)
    columns = [clip(each.value, -1e100, 1e100).named(each.label) for each in x]
    return [
        total([(v - c) * (v - c) / s for v, c, s in zip(columns, center, spread, strict=True)])
        for center, spread in zip(centers.tolist(), variances.tolist(), strict=True)
    ]


@outputs.register
def _(model: GaussianClasses, x: Sequence[Feature]) -> list[Term]:
    squares = _squared_distances(x, model.means, model.variances)
    sizes = np.log(model.variances).sum(axis=1).tolist()
    classes = zip(model.log_priors.tolist(), squares, sizes, strict=True)
    return softmax([prior - (square + size) / 2 for prior, square, size in classes])


@outputs.register
def _(model: Centers, x: Sequence[Feature]) -> list[Term]:
    squares = _squared_distances(x, model.centers, np.ones_like(model.centers))
    return [first_largest([-each for each in squares], list(map(term, range(len(squares)))))]


def first_largest(scores: Sequence[Term], results: Sequence[Term]) -> Term:
    scores = [each.named("score") for each in scores]
    top = largest(scores).named("top")
    return case([(score.equals(top), each) for score, each in zip(scores, results, strict=True)])


def _trees(nodes: Nodes, x: Sequence[Feature]) -> Trees:
    check_size(len(nodes.forks))
    return Trees(nodes, [each.named for each in x], np.array([f.may_be_missing for f in x]))


def _averaged(nodes: Nodes, x: Sequence[Feature]) -> list[Term]:
    trees, leaves = _trees(nodes, x), nodes.leaves.expand().astype(np.float64)
    if leaves.shape[1] != 2:
        return [total(trees.terms(each), "trees") / nodes.count for each in leaves.T]
    # Two shares add up to 1 but for rounding, so the trees need not be written twice.
    second = total(trees.terms(leaves[:, 1]), "trees").named("trees")
    both = total(trees.terms(leaves.sum(axis=1) - 1), "rounding") + nodes.count
    return [(both - second) / nodes.count, second / nodes.count]


@outputs.register
def _(model: AveragedTrees, x: Sequence[Feature]) -> list[Term]:
    return _averaged(model.nodes, x)


@outputs.register
def _(model: Forest, x: Sequence[Feature]) -> list[Term]:
    return _averaged(nodes_of(model.trees), x)


@outputs.register(BoostedTrees | Blend)
def _(model: BoostedTrees | Blend, x: Sequence[Feature]) -> list[Term]:
    raw = raw_scores(model, x)
    if len(raw) > 1:
        return softmax(raw)
    return [exp(raw[0])] if model.is_log else raw


@singledispatch
def raw_scores(model: object, x: Sequence[Feature]) -> list[Term]:
    raise refuse(model)


@raw_scores.register
def _(model: BoostedTrees, x: Sequence[Feature]) -> list[Term]:
    trees, leaves = _trees(model.nodes, x), model.nodes.leaves.expand()[:, 0]
    return [
        total(trees.terms(leaves, model.tree_outputs == at), "trees") * model.scale + intercept
        for at, intercept in enumerate(model.intercepts.tolist())
    ]


@raw_scores.register
def _(model: RampLinear, x: Sequence[Feature]) -> list[Term]:
    ramps = (each.tolist() for each in msgspec.structs.astuple(model.ramps))
    terms = [
        Feature(clip(x[column].named, low, high).otherwise(missing), "ramp", False)
        for column, low, high, missing in zip(*ramps, strict=True)
    ]
    return outputs(StoredLinear(model.linear), terms)


@raw_scores.register
def _(model: Blend, x: Sequence[Feature]) -> list[Term]:
    members = zip(model.members, model.weights, strict=True)
    weighed = [[raw.named("member") * w for raw in raw_scores(each, x)] for each, w in members]
    return [total(each) for each in zip(*weighed, strict=True)]
