"""Arithmetic of two numbers, and summaries of like-named columns."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, zip_longest
from typing import NamedTuple

import numpy as np

from fecli.arrays import Floats
from fecli.stages.derive.discovery.bench import Bench
from fecli.stages.derive.discovery.features import Proposal, literal, stem
from fecli.stages.derive.discovery.screen import best, quantile_bins
from fecli.stages.derive.formula import Formula

_LIKE_SCALES = 3.0  # columns whose deviations differ by more are weighted before they are added
_LEAST_SHARE = 0.002  # of the target's variance, that a formula must explain beyond its parents
_LEAST_Z = 1.0  # low, as a formula may help the trees though it explains none of their errors
_MOST_SUMMED = 40
_LONGEST_NAME = 90


class _Term(NamedTuple):
    name: str
    formula: str
    values: Floats
    parents: tuple[str, ...]


def formula(name: str, text: str) -> Proposal:
    return Proposal(text, [Formula(set={name: text})])


def formulas(bench: Bench) -> list[Proposal]:
    """By turns, those that explain the booster's errors, and the target beyond their parents."""
    numbers = bench.numbers()
    parents = [name for name in numbers if len(name) < _LONGEST_NAME][: bench.effort.parents]
    values = {name: bench.batch.numbers(name) for name in numbers}
    alone = {name: bench.of_target.share(quantile_bins(each)) for name, each in values.items()}
    pairs = combinations([name for name in bench.batch.names if name in parents], 2)
    sets = [_arithmetic(bench, a, b, values) for a, b in pairs if _are_unrelated(bench, a, b)]
    sets += [iter([term]) for term in _summaries(bench, values)]
    by_errors, by_target = [], []
    with np.errstate(all="ignore"):
        for terms in sets:
            scored = []
            for term in terms:
                codes = quantile_bins(np.where(np.isinf(term.values), np.nan, term.values))
                excess = bench.of_target.share(codes) - max(map(alone.__getitem__, term.parents))
                scored.append((bench.of_errors.z(codes), excess, (term.name, term.formula)))
            by_errors.append(max(((z, made) for z, _, made in scored), key=lambda p: p[0]))
            by_target.append(max(((gain, made) for _, gain, made in scored), key=lambda p: p[0]))
    count = bench.effort.proposals
    turns = zip_longest(best(by_target, count, _LEAST_SHARE), best(by_errors, count, _LEAST_Z))
    chosen = dict(made for pair in turns for made in pair if made and made[0] not in bench.batch)
    return [formula(*made) for made in chosen.items()][:count]


def _are_unrelated(bench: Bench, a: str, b: str) -> bool:
    """A formula that has a column twice is hard to read, and often undoes itself."""
    first, second = bench.blocks[a], bench.blocks[b]
    return "formulas" not in (first.family, second.family) or not first.origins & second.origins


def _arithmetic(bench: Bench, a: str, b: str, values: dict[str, Floats]) -> Iterator[_Term]:
    x, y = values[a], values[b]
    ratios = _ratio(a, b, values), _ratio(b, a, values)
    yield max(ratios, key=lambda term: _directness(bench, term.values))
    yield _Term(stem(a, "times", b), f"{literal(a)} * {literal(b)}", x * y, (a, b))
    factor = float(f"{np.nanstd(x) / np.nanstd(y):.2g}")
    if not np.isfinite(factor) or not factor or 1 / _LIKE_SCALES < factor < _LIKE_SCALES:
        factor = 1
    second = literal(b) if factor == 1 else f"{factor:g} * {literal(b)}"
    yield _Term(stem(a, "minus", b), f"{literal(a)} - {second}", x - factor * y, (a, b))
    yield _Term(stem(a, "plus", b), f"{literal(a)} + {second}", x + factor * y, (a, b))


def _ratio(a: str, b: str, values: dict[str, Floats]) -> _Term:
    """A divisor that counts from 0 gets 1 added."""
    below, divisor = values[b], literal(b)
    if np.nanmin(below) == 0 and np.nanmean(below) >= 1:
        below, divisor = below + 1, f"({divisor} + 1)"
    return _Term(stem(a, "per", b), f"{literal(a)} / {divisor}", values[a] / below, (a, b))


def _directness(bench: Bench, values: Floats) -> float:
    """To trees a ratio is as good as its inverse, but people expect the target to follow it."""
    rows = np.flatnonzero(np.isfinite(values[:2000]))
    if len(rows) < 3:
        return -2.0
    link = float(np.nan_to_num(np.corrcoef(values[rows], bench.outcomes[rows, 0])[0, 1]))
    undefined = float(np.isinf(values).any())
    return (link if bench.labels.classes else abs(link) + 0.1 * np.sign(link)) - 2 * undefined


def _summaries(bench: Bench, values: dict[str, Floats]) -> Iterator[_Term]:
    """Of the columns that share a first or a last word, as bill_1 and bill_2 do."""
    alike = defaultdict(list)
    for name in (name for name in bench.raw if name in values):
        words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+", name)
        for key in dict.fromkeys([stem(*words), *words[:1], *words[-1:]]):
            alike[key].append(name)
    for names, word in {tuple(names): word for word, names in reversed(alike.items())}.items():
        terms = list(map(literal, names))
        if 2 < len(names) <= _MOST_SUMMED and sum(map(len, terms)) < 4000:
            block, listed = np.array([values[name] for name in names]), ", ".join(terms)
            yield _Term(stem(word, "total"), " + ".join(terms), block.sum(axis=0), names)
            yield _Term(stem(word, "max"), f"max({listed})", block.max(axis=0), names)
            yield _Term(stem(word, "min"), f"min({listed})", block.min(axis=0), names)
            spread = f"max({listed}) - min({listed})"
            if len(spread) < 4000:
                yield _Term(stem(word, "range"), spread, np.ptp(block, axis=0), names)
