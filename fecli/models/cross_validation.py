"""The one loop over folds. It lies below the stages, since their wrappers use it too."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar, cast

from fecli.data import Batch, Context
from fecli.models.threads import map_fits, suppress_warnings
from fecli.parallel import THREADS
from fecli.progress import track
from fecli.sampling.splitter import Fold

R = TypeVar("R")
T = TypeVar("T")
Shared = dict[Hashable, Any]


@dataclass(frozen=True)
class FoldRows:
    """One fold's rows, and the work on them that candidates have in common."""

    number: int  # from 0
    fold: Fold
    rows: Batch
    context: Context
    shared: Shared

    @property
    def train(self) -> Batch:
        return self.rows.take(self.fold.train)

    @property
    def test(self) -> Batch:
        return self.rows.take(self.fold.test)

    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """Such as fitted steps or a matrix: made for the first candidate that asks."""
        if key not in self.shared:
            self.shared[key] = make()
        return cast(T, self.shared[key])


@dataclass(frozen=True)
class FoldTask(Generic[R]):
    """Plain values, so that a thread or a cluster's worker can do it alike."""

    number: int
    fold: Fold
    candidates: Sequence[Callable[[FoldRows], R]]
    kept: Shared | None

    def run(self, rows: Batch, context: Context) -> list[R]:
        shared = {} if self.kept is None else self.kept
        fold = FoldRows(self.number, self.fold, rows, context, shared)
        return [candidate(fold) for candidate in self.candidates]


class Executor(Protocol):
    def __call__(
        self, rows: Batch, context: Context, tasks: Sequence[FoldTask[R]], /
    ) -> Iterator[list[R]]: ...


def on_threads(rows: Batch, context: Context, tasks: Sequence[FoldTask[R]]) -> Iterator[list[R]]:
    if len(tasks) > 1:
        return map_fits(lambda task: task.run(rows, context), tasks)
    with suppress_warnings():  # a lone task may use all the cores
        return iter([task.run(rows, context) for task in tasks])


def cross_validate(
    candidates: Sequence[Callable[[FoldRows], R]],
    rows: Batch,
    context: Context,
    folds: Sequence[Fold],
    executor: Executor = on_threads,
    label: str = "Cross-validating",
    kept: Sequence[Shared] = (),
) -> Iterator[list[R]]:
    """For each fold in turn, what each candidate makes of it.

    What candidates share goes with its fold, unless a caller who will come back has it `kept`.
    """
    # Once the shared work is done, a fold's candidates need not stay on one thread.
    size = math.ceil(len(candidates) / (THREADS if kept and all(kept) else 1))
    parts = [candidates[at : at + size] for at in range(0, len(candidates), size)]
    tasks = [
        FoldTask(number, fold, part, kept[number] if kept else None)
        for number, fold in enumerate(folds)
        for part in parts
    ]
    results = track(executor(rows, context, tasks), label, len(tasks))
    for pieces in zip(*[results] * len(parts), strict=True):
        yield [result for piece in pieces for result in piece]
