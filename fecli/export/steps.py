"""One translation for each learned type: what its `apply` does to a batch, done to a frame."""

from functools import singledispatch

from fecli.errors import quote
from fecli.export import curves, dates, formulas
from fecli.export.arithmetic import clip, slack, total
from fecli.export.frame import Frame
from fecli.export.lookups import CategoryLookup, by_interval, is_among
from fecli.export.refusals import Refusal, check_size, refuse
from fecli.export.terms import Like, Term, any_of, as_text, case, failure, flag, term
from fecli.export.texts import Crossed
from fecli.stages.bin.binner import Bins
from fecli.stages.columnwise import Columnwise
from fecli.stages.common.curves import Curve
from fecli.stages.derive.cross import Combination
from fecli.stages.derive.date import Calendar
from fecli.stages.derive.discover import Discovered
from fecli.stages.derive.formula import Assignments
from fecli.stages.derive.group import GroupTable
from fecli.stages.encode.codes import Lookup, Positions
from fecli.stages.encode.onehot import Flags
from fecli.stages.encode.pooling import Slots
from fecli.stages.filter.balance import Balanced
from fecli.stages.filter.where import Condition
from fecli.stages.impute.dropping import CompleteRows, DroppedColumns
from fecli.stages.impute.simple import Fills
from fecli.stages.method import Nothing
from fecli.stages.outliers.fences import Fences
from fecli.stages.reduce.projection import Projection
from fecli.stages.select.removal import Removal


@singledispatch
def translate(learned: object, frame: Frame) -> None:
    raise refuse(learned)


@singledispatch
def translate_rule(rule: object, frame: Frame, name: str) -> None:
    raise refuse(rule)


@translate.register(Nothing | Balanced)
def _(learned: Nothing | Balanced, frame: Frame) -> None:
    pass


@translate.register(Columnwise)
def _(learned: Columnwise[Curve], frame: Frame) -> None:
    for name, rule in learned.columns.items():
        if name in frame:
            translate_rule(rule, frame, name)


@translate.register
def _(learned: Fills, frame: Frame) -> None:
    groups = None
    if learned.groups is not None:
        groups = CategoryLookup([frame[name] for name in learned.by], learned.groups.levels)
    for name, fill in learned.columns.items():
        if name not in frame:
            continue
        if name in learned.indicators:
            frame.insert(name, {learned.indicators[name]: flag(frame[name].is_null)})
        fills: Like = fill.value
        if groups and len(fill.by_group):
            own = [
                fill.value if each != each else fill.levels[int(each)] if fill.levels else each
                for each in fill.by_group.tolist()
            ]
            fills = groups.take(own, fill.value, fill.value)
        if not isinstance(fill.value, str):
            frame.put(name, frame.number(name))
        elif not frame[name].is_text:
            raise Refusal(
                f"it puts text into the numeric column {quote(name)}. Fill with a number."
            )
        frame.fill(name, fills)


@translate.register
def _(learned: CompleteRows, frame: Frame) -> None:
    frame.drop(any_of([frame[name].is_null for name in learned.columns if name in frame]))
    if learned.weight:
        frame.put(learned.weight, term(1))


@translate.register
def _(learned: DroppedColumns, frame: Frame) -> None:
    frame.remove(learned.columns)


@translate.register
def _(learned: Removal, frame: Frame) -> None:
    frame.remove(learned.removed)


@translate.register
def _(learned: Fences, frame: Frame) -> None:
    if learned.needs_all_rows():
        raise Refusal("--action neighbors reads other rows. Use --action clip or missing.")
    beyond = []
    for name, fence in learned.columns.items():
        if name not in frame:
            continue
        x = frame.number(name)
        margin = slack(x, [fence.lower, fence.upper])
        beyond.append((x < fence.lower - margin) | (x > fence.upper + margin))
        if learned.action == "clip":
            frame.put(name, clip(x, fence.lower, fence.upper))
        elif learned.action == "missing":
            frame.put(name, case([(beyond[-1], None)], x))
    if learned.action == "flag":
        frame.put(learned.flag, flag(any_of(beyond)))
    elif learned.action == "drop":
        frame.drop(any_of(beyond))


@translate.register
def _(learned: Assignments, frame: Frame) -> None:
    for each in learned.assignments:
        frame.put(each.output, formulas.evaluate(each.steps, each.columns, frame))


@translate.register
def _(learned: Condition, frame: Frame) -> None:
    if all(name in frame for name in learned.reads()):
        result = formulas.evaluate(learned.test.steps, learned.test.columns, frame)
        frame.drop(result.otherwise(0).equals(0))


@translate.register
def _(learned: GroupTable, frame: Frame) -> None:
    check_size(learned.table.size)
    groups = CategoryLookup(
        [frame[name] for name in learned.by] or [term("")], learned.groups.levels
    )
    for output, line in zip(learned.outputs, learned.table.tolist(), strict=True):
        frame.put(output, groups.take(line, line[-1], None))


@translate.register
def _(learned: Combination, frame: Frame) -> None:
    frame.put(learned.output, Crossed([frame[name] for name in learned.columns], learned.output))


@translate.register
def _(learned: Discovered, frame: Frame) -> None:
    made = Frame(dict(frame.values))
    for step in learned.steps:
        translate(step, made)
    for name in learned.outputs:
        frame.put(name, made[name])


@translate.register
def _(learned: Projection, frame: Frame) -> None:
    check_size(learned.weights.size)
    centers = zip(learned.columns, learned.center.tolist(), strict=True)
    points = [(frame.number(name) - center).named(name) for name, center in centers]
    frame.remove(learned.columns)
    for output, weights in zip(learned.outputs, learned.weights.tolist(), strict=True):
        products = [x * weight for x, weight in zip(points, weights, strict=True)]
        frame.put(output, total(products).inexact())


@translate_rule.register
def _(rule: Curve, frame: Frame, name: str) -> None:
    frame.put(name, curves.forward(rule, frame.number(name)))


@translate_rule.register
def _(rule: Calendar, frame: Frame, name: str) -> None:
    parts = dates.parts(rule.clock, rule.is_local, frame)
    made = {output: parts[part] for part, output in rule.outputs.items()}
    frame.insert(rule.clock.columns[-1], made)


@translate_rule.register
def _(rule: Bins, frame: Frame, name: str) -> None:
    x = frame.number(name)
    margin = slack(x, rule.edges)
    labels = rule.names or rule.weights or range(len(rule.edges) + 1)
    found = by_interval(x, [edge - margin for edge in rule.edges], labels)
    frame.put(name, case([(x.is_null, None)], found))


def _accepted(slots: Slots, x: Term) -> Term:
    """The column, unless it has a category that the step was told to refuse."""
    if not slots.refuses_unseen:
        return x
    stop = failure("this category was not in the training rows", x)
    is_seen = x.is_null | is_among(x, slots.vocabulary.levels)
    return case([(is_seen, x)], as_text(stop) if x.is_text else stop).named("seen")


@translate_rule.register
def _(rule: Flags, frame: Frame, name: str) -> None:
    x, outputs = _accepted(rule.slots, frame[name]), rule.outputs or [name]
    kept = rule.slots.vocabulary.levels[: rule.slots.kept]
    first = len(rule.slots) - len(outputs)
    flags = {}
    for slot, output in enumerate(outputs, first):
        is_set = is_among(x, [kept[slot]]) if slot < len(kept) else ~(x.is_null | is_among(x, kept))
        flags[output] = case([(x.is_null, None), (is_set, 1)], 0) if first else flag(is_set)
    frame.replace(name, flags)


def _by_slot(slots: Slots, x: Term, values: list[float], unseen: float) -> Term:
    categories = slots.vocabulary.levels
    own = [values[min(at, slots.kept)] for at in range(len(categories))]
    return CategoryLookup([x], categories).take(own, unseen, None)


@translate_rule.register
def _(rule: Positions, frame: Frame, name: str) -> None:
    slots = rule.slots
    codes = [*map(float, range(len(slots))), -1]
    frame.put(name, _by_slot(slots, _accepted(slots, frame[name]), codes, codes[slots.kept]))


@translate_rule.register
def _(rule: Lookup, frame: Frame, name: str) -> None:
    check_size(rule.table.size)
    slots, x = rule.slots, _accepted(rule.slots, frame[name])
    unseen = slots.kept if rule.pools_unseen else len(slots)
    lines = zip(rule.outputs, rule.table.tolist(), strict=True)
    frame.replace(name, {out: _by_slot(slots, x, line, line[unseen]) for out, line in lines})
