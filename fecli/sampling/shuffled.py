"""Splitters that go by chance."""

import zlib
from typing import Annotated

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data import Batch, Context
from fecli.errors import DataError, UsageError, listing, quote
from fecli.numerics.copies import scramble
from fecli.numerics.text_hashes import text_hashes
from fecli.options import option
from fecli.sampling.splitter import (
    FOLDS,
    Division,
    Fold,
    Splitter,
    TestSize,
    ValidSize,
    check_sizes,
    part_sizes,
)
from fecli.sampling.stratify import SIZE_SLACK, Strata

_ROUNDS = option("How many samples to draw.", ge=1)


class Holdout(Splitter, frozen=True, tag="holdout"):
    """One random part to test on, and optionally one to validate on.

    The split is stratified by class, or by decile of a numeric target. With --key, a hash of the
    key and the seed decides each row's part, so rows keep their parts as the file grows; sizes are
    then approximate, and nothing is stratified.
    """

    shuffles = True
    term = "留出法"
    example = "flows.csv -t attack --test-size 0.25"

    test_size: TestSize = 0.2
    valid_size: ValidSize = 0.0
    key: Annotated[
        str | None, option("Choose each row's part by a hash of this column.", metavar="NAME")
    ] = None

    def __post_init__(self) -> None:
        check_sizes(self.test_size, self.valid_size)
        if self.key is not None and max(self.test_size, self.valid_size) >= 1:
            raise UsageError("--key cannot give an exact number of rows. Give the sizes as shares.")

    def divide(self, batch: Batch, context: Context) -> Division:
        strata = Strata.of(batch, context)
        sizes = part_sizes(len(batch), self.test_size, self.valid_size)
        if self.key is None:
            _need_units(strata, context, np.count_nonzero(sizes), "parts")
            sides = strata.in_parts(sizes, context.random("split", self.tag()))
        else:
            edges = [1 - self.test_size - self.valid_size, 1 - self.test_size]
            sides = np.searchsorted(edges, _hashed(batch, context, self.key, strata), "right")
        train, valid, test = (np.flatnonzero(sides == side) for side in range(3))
        if not (len(train) and len(test)):
            raise DataError(
                f"all {len(batch)} rows fell on one side. Give more rows, groups or keys."
            )
        division = _division([Fold(train, test, valid)], strata, context)
        if abs(len(test) - sizes[2]) > max(SIZE_SLACK * sizes[2], 10):
            unit = "key" if self.key else "group" if context.group else None
            kept = f"the rows of one {unit}" if unit else "repeated rows"
            division.warnings.append(
                f"the test part has {len(test)} rows, not {sizes[2]}, as {kept} stay together."
            )
        return division


class KFold(Splitter, frozen=True, tag="kfold"):
    """Equal random folds, each tested once against all the others.

    The folds are stratified by class, or by decile of a numeric target. Every row is in one fold,
    so a class with fewer rows than there are folds is absent from some.
    """

    shuffles = True
    term = "交叉验证法"
    example = "flows.csv -t attack --folds 5"

    folds: Annotated[int, FOLDS] = 5
    repeats: Annotated[int, option("How many times to cut the folds anew.", ge=1)] = 1

    def divide(self, batch: Batch, context: Context) -> Division:
        strata, random = Strata.of(batch, context), context.random("split", self.tag())
        _need_units(strata, context, self.folds, "folds")
        folds = [fold for _ in range(self.repeats) for fold in cut(strata, self.folds, random)]
        return _division(folds, strata, context)


class Bootstrap(Splitter, frozen=True, tag="bootstrap"):
    """Train on m draws with replacement from the m rows; test on the rest, about 36.8%.

    Draws are made within each class, or each decile of a numeric target. With --group, whole groups
    are drawn.
    """

    shuffles = True
    term = "自助法"
    example = "flows.csv -t attack"

    rounds: Annotated[int, _ROUNDS] = 1

    def divide(self, batch: Batch, context: Context) -> Division:
        strata, random = Strata.of(batch, context), context.random("split", self.tag())
        _need_units(strata, context, 2, "parts")
        return _division([_sample(strata, random) for _ in range(self.rounds)], strata, context)


class ManyBootstraps(Bootstrap, frozen=True, tag="bootstrap"):
    __doc__ = Bootstrap.__doc__

    rounds: Annotated[int, _ROUNDS] = 50


def cut(strata: Strata, count: int, random: "np.random.Generator") -> list[Fold]:
    sides = strata.in_folds(count, random)
    return [Fold(np.flatnonzero(sides != k), np.flatnonzero(sides == k)) for k in range(count)]


def _sample(strata: Strata, random: "np.random.Generator") -> Fold:
    draws = strata.draws(random)
    return Fold(np.repeat(np.arange(len(draws)), draws), np.flatnonzero(draws == 0))


def _hashed(batch: Batch, context: Context, key: str, strata: Strata) -> Floats:
    """For each row a number from 0 to 1 that depends on its key's text and the seed alone.

    A repeat whose key no other row has, such as its id, takes that of the row that it repeats.
    """
    name = batch.name_set().find(key, "--key")
    if context.group not in (None, name):
        raise UsageError(
            f"--key could separate the rows of a group. Use --key {quote(context.group)}."
        )
    keys = batch.groups([name])
    sums = text_hashes(keys.names).astype(np.uint64)
    salt = np.uint64(zlib.crc32(str(context.seed).encode()) << 32)
    codes = keys.codes
    if strata.repeats is not None:
        codes = np.where(keys.counts[codes] == 1, codes[strata.repeats.units()], codes)
    return ((scramble(sums | salt) >> 11) / 2**53)[codes]


def _need_units(strata: Strata, context: Context, count: int | np.intp, what: str) -> None:
    if strata.unit_count < count:
        rows = "rows" if strata.units is None else "distinct rows"
        units = rows if context.group is None else f"groups in {quote(context.group)}"
        raise DataError(
            f"{count} {what} need as many {units}, and there are {strata.unit_count}. "
            f"Give more data{', or lower --folds' if what == 'folds' else ''}."
        )


def _division(folds: list[Fold], strata: Strata, context: Context) -> Division:
    warnings = []
    if context.time is not None:
        warnings.append(
            "the rows are shuffled despite --time, so later rows leak into training. "
            "Use --method time."
        )
    if untested := _absent([fold.test for fold in folds], strata):
        fate = "went to training" if len(folds) == 1 else "are absent from some test parts"
        warnings.append(f"classes too small to divide {fate}: {listing(untested)}.")
    if untrained := _absent([fold.train for fold in folds], strata):
        warnings.append(f"classes that a training part lacks: {listing(untrained)}.")
    return Division(folds, warnings, strata.repeats)


def _absent(parts: list[Ints], strata: Strata) -> list[str]:
    """The classes that have rows, but none in one of the parts."""
    if not strata.classes:
        return []
    width = len(strata.classes) + 1
    fewest = np.min([np.bincount(strata.strata[rows], minlength=width) for rows in parts], axis=0)
    lacking = (fewest == 0) & (np.bincount(strata.strata, minlength=width) > 0)
    return [strata.classes[index] for index in np.flatnonzero(lacking[1:])]
