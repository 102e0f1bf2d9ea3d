"""Whole numbers as categories, crosses of categories, and statistics by group."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np

from fecli.arrays import Ints
from fecli.data import distinct_codes
from fecli.stages.derive.cross import Cross
from fecli.stages.derive.discovery.bench import Bench
from fecli.stages.derive.discovery.features import Proposal, literal, stem
from fecli.stages.derive.discovery.formulas import formula
from fecli.stages.derive.discovery.screen import best, quantile_bins
from fecli.stages.derive.discovery.sizes import MOST_CATEGORIES, expected_categories
from fecli.stages.derive.group import Group

_FEW = 8  # so many categories the trees tell apart unaided
_MOST_WHOLE = 60  # whole numbers of more values are measurements rather than groups
_LEAST_EXCESS = 0.01  # of the target's variance, that a cross explains beyond its columns together


def _keys(bench: Bench, count: int) -> dict[str, Ints]:
    """The codes of the leading features whose values repeat: categories, and whole numbers."""
    keys: dict[str, Ints] = {}
    for name in bench.ranked:
        if len(keys) == count:
            break
        if bench.batch.kind(name) == "text":
            if bench.blocks[name].family == "categories":
                continue  # its number stands for it
        elif np.nanmax(bench.batch.numbers(name) % 1, initial=0) > 0:
            continue
        if 1 < (codes := bench.batch.codes(name)).max() + (codes == 0).any() <= len(codes) / 2:
            keys[name] = codes
    return keys


def categories(bench: Bench) -> list[Proposal]:
    """Columns that the booster has as numbers, though they may be codes."""
    keys = _keys(bench, 4 * bench.effort.parents)
    ordered = [n for n in keys if bench.blocks[n].x.shape[1] == 1 and keys[n].max() > _FEW]

    def promise(name: str) -> float:
        """Text has no order, so whatever it tells of the target is better told by its means."""
        screen = bench.of_target if bench.batch.kind(name) == "text" else bench.of_errors
        return screen.z(keys[name])

    names = best(((promise(name), name) for name in ordered), bench.effort.proposals)
    return [
        formula(stem(name, "category"), f"concat({literal(name)}, '')")._replace(
            definition=f"{name} as a category"
        )
        for name in names
    ]


def crosses(bench: Bench) -> list[Proposal]:
    """Two columns that say nothing alone may say much together, so pairs are sought widely."""
    keys = _keys(bench, 3 * bench.effort.parents)
    leading, alone = list(keys), {name: bench.of_target.share(keys[name]) for name in keys}
    by_errors, by_target = [], []
    for names in (
        *combinations(leading, 2),
        *combinations(leading[: bench.effort.parents // 2], 3),
    ):
        codes = _combined([keys[name] for name in names])
        sizes = np.bincount(codes)
        is_new = len(sizes) > 1.05 * max(keys[name].max() for name in names)
        if is_new and expected_categories(sizes, bench.total_rows) <= MOST_CATEGORIES:
            by_errors.append((bench.of_errors.z(codes), names))
            if len(names) == 2:
                by_target.append(
                    (bench.of_target.share(codes) - sum(alone[n] for n in names), names)
                )
    count = bench.effort.proposals
    chosen = best(by_target, count // 4, _LEAST_EXCESS) + best(by_errors, count)
    in_order = ([n for n in bench.batch.names if n in names] for names in dict.fromkeys(chosen))
    return [
        Proposal(f"the combination of {' and '.join(names)}", [Cross(columns=names)])
        for names in in_order
        if "_x_".join(names) not in bench.batch
    ][:count]


def _combined(columns: Sequence[Ints]) -> Ints:
    codes = columns[0]
    for column in columns[1:]:
        codes = distinct_codes(codes * (column.max() + 1.0) + column)[1]
    return codes


def groups(bench: Bench) -> list[Proposal]:
    return best(_group_statistics(bench), bench.effort.proposals // 2, floor=4.0)


def _group_statistics(bench: Bench) -> Iterator[tuple[float, Proposal]]:
    """A number's mean in a category, with or without the row's distance from it."""
    count = bench.effort.parents // 2
    keys = {
        name: codes
        for name, codes in _keys(bench, 2 * count).items()
        if _FEW < codes.max() < len(codes) / 5
        and (bench.batch.kind(name) == "text" or codes.max() <= _MOST_WHOLE)
    }
    numbers = [name for name in bench.numbers() if name in bench.raw]
    for (key, codes), name in product(list(keys.items())[:count], numbers[:count]):
        if name == key or (output := f"{name}_mean_by_{key}") in bench.batch:
            continue
        values = bench.batch.numbers(name)
        with np.errstate(all="ignore"):
            sums = np.bincount(codes, np.nan_to_num(values))
            means = (sums / np.bincount(codes, ~np.isnan(values)))[codes]
        step = Group(columns=[name], by=[key], stats=["mean"])
        mean = Proposal(f"the mean of {name} by {key}", [step])
        less = formula(stem(name, "within", key), f"{literal(name)} - {literal(output)}")
        both = Proposal(f"{name} minus its mean by {key}", [step, *less.steps])
        of_mean, of_both = (bench.of_errors.z(quantile_bins(v)) for v in (means, values - means))
        yield (of_both, both) if of_both > of_mean else (of_mean, mean)
