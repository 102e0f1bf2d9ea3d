"""The curves of `transform` and `scale`, and their ways back for a predicted target."""

import math
from collections.abc import Callable
from functools import singledispatch

from fecli.arrays import Floats
from fecli.export.arithmetic import clip, exp, expm1, log, log1p
from fecli.export.lookups import by_interval
from fecli.export.refusals import refuse
from fecli.export.terms import Like, Term, case
from fecli.stages.common.curves import Logarithm, Shifted
from fecli.stages.scale.rules import Angle, Scale
from fecli.stages.transform.rules import Polyline, PositivePower, Root, SignedPower


@singledispatch
def forward(curve: object, x: Term) -> Term:
    raise refuse(curve)


@singledispatch
def backward(curve: object, y: Term) -> Term:
    raise refuse(curve)


def _lifted(curve: Shifted, x: Term) -> Term:
    return case([(x <= -curve.shift, curve.minimum)], x)


@forward.register
def _(curve: Logarithm, x: Term) -> Term:
    x = _lifted(curve, x)
    return (log1p(x) if curve.shift == 1 else log(x + curve.shift)) / math.log(curve.base)


@backward.register
def _(curve: Logarithm, y: Term) -> Term:
    y = y * math.log(curve.base)
    return expm1(y) if curve.shift == 1 else exp(y) - curve.shift


@forward.register
def _(curve: Root, x: Term) -> Term:
    return Term("sqrt", case([(x < -curve.shift, curve.minimum)], x) + curve.shift)


@backward.register
def _(curve: Root, y: Term) -> Term:
    root = clip(y, 0, None).named()
    return root * root - curve.shift


def _raised(logs: Term, power: float) -> Term:
    return expm1(logs * power) / power if power else logs


def _unraised(y: Term, power: float, undo_log: Callable[[Term], Term], at_zero: float) -> Term:
    """Past the curve's end, a positive power gives the least value, and a negative one none."""
    if not power:
        return undo_log(y)
    end = at_zero if power > 0 else None
    return case([(y * power <= -1, end)], undo_log(log1p(y * power) / power))


@forward.register
def _(curve: PositivePower, x: Term) -> Term:
    return _raised(log((_lifted(curve, x) + curve.shift) / curve.scale), curve.power)


@backward.register
def _(curve: PositivePower, y: Term) -> Term:
    return _unraised(y, curve.power, exp, 0) * curve.scale - curve.shift


@forward.register
def _(curve: SignedPower, x: Term) -> Term:
    logs = log1p(abs(x) / curve.scale).named()
    return case([(x < 0, -_raised(logs, 2 - curve.power))], _raised(logs, curve.power))


@backward.register
def _(curve: SignedPower, y: Term) -> Term:
    below, above = (_unraised(abs(y), p, expm1, -1) for p in (2 - curve.power, curve.power))
    return case([(y < 0, -below)], above) * curve.scale


@forward.register
def _(curve: Polyline, x: Term) -> Term:
    return interpolate(x, curve.inputs, curve.outputs)


@backward.register
def _(curve: Polyline, y: Term) -> Term:
    return interpolate(y, curve.outputs, curve.inputs)


def interpolate(x: Term, inputs: Floats, outputs: Floats) -> Term:
    """As `np.interp`."""
    x, xs, ys = x.named(), inputs.tolist(), outputs.tolist()
    lines: list[Like] = [
        (x - x0) * ((y1 - y0) / (x1 - x0)) + y0 if x1 > x0 and y1 != y0 else y0
        for x0, x1, y0, y1 in zip(xs, xs[1:], ys, ys[1:], strict=False)
    ]
    return case([(x.is_null, None)], by_interval(x, xs, [ys[0], *lines, ys[-1]]))


@forward.register
def _(curve: Angle, x: Term) -> Term:
    return Term("atan", x, is_exact=False) / (math.pi / 2)


@backward.register
def _(curve: Angle, y: Term) -> Term:
    return Term("tan", y.only_if(abs(y) <= 1) * (math.pi / 2), is_exact=False)


@forward.register
def _(curve: Scale, x: Term) -> Term:
    x = clip(x, *curve.limits) if curve.limits else x
    shares = ((forward(curve.bend, x) if curve.bend else x) - curve.center) / curve.spread
    if curve.ends == (0, 1):
        return shares
    shares = shares.named()
    return (1 - shares) * curve.ends[0] + shares * curve.ends[1]


@backward.register
def _(curve: Scale, y: Term) -> Term:
    start, end = curve.ends
    bent = (y - start) / (end - start) * curve.spread + curve.center
    return backward(curve.bend, bent.named()) if curve.bend else bent
