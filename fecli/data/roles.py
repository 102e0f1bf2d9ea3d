"""What every step knows besides its rows: the columns with a role, and the seed."""

import zlib
from collections.abc import Container
from typing import Annotated

import msgspec
import numpy as np

from fecli.arrays import Floats, Ints
from fecli.data.batch import Batch
from fecli.data.dates import Clock
from fecli.data.target import Target, Task
from fecli.errors import DataError, UsageError, quote
from fecli.options import Options, column_list, option

_LEAKS = ", so a row's own label would leak into the result. Leave it out."


class RoleOptions(Options, frozen=True):
    """Roles"""

    target: Annotated[
        str | None,
        option("The column to predict. It is never a feature.", short="-t", metavar="NAME"),
    ] = None
    task: Annotated[
        Task | None, option("Whether the target holds classes or quantities. Inferred by default.")
    ] = None
    positive: Annotated[list[str], option("The labels of the positive class.")] = []
    negative: Annotated[list[str], option("The labels of the negative class.")] = []
    exclude: Annotated[list[str], column_list("Columns that are neither changed nor used.")] = []
    feature: Annotated[
        list[str], column_list("Columns that are features, though named like fecli's own.")
    ] = []
    group: Annotated[
        str | None, option("Rows of one group stay together in every split.", metavar="NAME")
    ] = None
    time: Annotated[list[str], column_list("The column of times, or two to join.")] = []
    weight: Annotated[str | None, option("The column of row weights.", metavar="NAME")] = None
    seed: Annotated[int, option("The seed of all random draws.", ge=0)] = 0

    def __post_init__(self) -> None:
        if self.target is None and (self.task or self.positive or self.negative):
            raise UsageError("--task, --positive and --negative describe a target. Add --target.")

    @property
    def named(self) -> list[str]:
        return [*filter(None, [self.target, self.group, self.weight]), *self.time]


class Context(msgspec.Struct, frozen=True, omit_defaults=True):
    target: Target | None = None
    exclude: list[str] = []
    group: str | None = None
    time: Clock | None = None
    weight: str | None = None
    seed: int = 0
    feature: list[str] = []

    @classmethod
    def settle(cls, batch: Batch, roles: RoleOptions) -> "Context":
        """Find the named columns, and decide on all rows how the target and the time are read."""
        names = batch.name_set()
        target = None
        if roles.target is not None:
            name = names.find(roles.target, "--target")
            target = Target.settle(batch, name, roles.task, roles.positive, roles.negative)
        time = list(names.expand(roles.time, "--time"))
        return cls(
            target=target,
            exclude=list(names.expand(roles.exclude, "--exclude", batch.of_kind)),
            group=None if roles.group is None else names.find(roles.group, "--group"),
            time=Clock.find(batch, time) if time else None,
            weight=None if roles.weight is None else names.find(roles.weight, "--weight"),
            seed=roles.seed,
            feature=list(names.expand(roles.feature, "--feature", batch.of_kind)),
        )

    def roles(self) -> dict[str, str]:
        """The columns that are not features, each with the reason."""
        roles = dict.fromkeys(self.exclude, "excluded")
        roles |= dict.fromkeys(self.time.columns if self.time else [], "time")
        target = self.target.name if self.target else None
        named = {self.group: "group", self.weight: "weight", target: "target"}
        return roles | {name: role for name, role in named.items() if name is not None}

    def need_target(self, user: str, task: Task | None = None, binary: bool = False) -> Target:
        """The target, for a method (the `user`) that cannot do without one."""
        if (target := self.target) is None:
            raise UsageError(f"{user} needs a target. Name it with --target.")
        name = quote(target.name)
        if (binary or task == "classification") and target.task != "classification":
            raise DataError(
                f"{user} needs classes, but {name} is a numeric target. Add --task classification "
                "if they are classes."
            )
        if task == "regression" and target.task != task:
            raise DataError(
                f"{user} needs a numeric target, but {name} holds classes. Add --task regression "
                "if they are quantities."
            )
        if binary and not target.is_binary:
            raise DataError(
                f"{user} needs two classes, but {name} has {len(target.classes)}. "
                "Make two with --positive or --negative."
            )
        return target

    def refuse_target(self, flag: str, columns: Container[str], why: str = _LEAKS) -> None:
        """For columns that the target must not be among. `why` ends the message."""
        if self.target and self.target.name in columns:
            raise UsageError(f"{flag}: {quote(self.target.name)} is the target{why}")

    def weights(self, batch: Batch) -> Floats | None:
        if self.weight is None:
            return None
        weights = batch.numbers(self.weight)
        if (bad := ~(weights >= 0)).any():
            place = batch.place(int(bad.argmax()), self.weight)
            raise DataError(f"{place}: the weight is missing or negative. Give 0 or more.")
        return weights

    def groups(self, batch: Batch) -> Ints | None:
        """Each row's group, from 0. The rows without one form a group."""
        return None if self.group is None else batch.original().groups([self.group]).codes

    def times(self, batch: Batch) -> Floats | None:
        return None if self.time is None else self.time.seconds(batch.original())

    def random(self, *keys: str) -> "np.random.Generator":
        """Draws that depend on the seed and the keys (stage, method, column) alone."""
        return np.random.default_rng([self.seed, *(zlib.crc32(key.encode()) for key in keys)])
