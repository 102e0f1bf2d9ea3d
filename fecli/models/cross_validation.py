"""The one loop over folds. It lies below the stages, since their wrappers use it too."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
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

    def latest(self, slot: Hashable, key: Hashable, make: Callable[[], T]) -> T:
        """As `once`, but a slot holds one thing, which makes way when another key comes."""
        held: Shared = self.once(slot, dict)
        if key not in held:
            held.clear()
            held[key] = make()
        return cast(T, held[key])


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

    def divide(self, most: int) -> "list[FoldTask[R]]":
        """Runs of its candidates. Each repeats the shared work, unless that is `kept`."""
        size = math.ceil(len(self.candidates) / most)
        starts = range(0, len(self.candidates), size)
        return [replace(self, candidates=self.candidates[at : at + size]) for at in starts]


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
    workers: int = 1,
) -> Iterator[list[R]]:
    """For each fold in turn, what each candidate makes of it.

    What candidates share goes with its fold, unless a caller who will come back has it `kept`.
    If there are more `workers` than folds, each fold is divided among several.
    """
    # Once the shared work is done, a fold's candidates need not stay on one thread.
    most = THREADS if kept and all(kept) else max(workers // len(folds), 1)
    tasks = [
        part
        for number, fold in enumerate(folds)
        for part in FoldTask(number, fold, candidates, kept[number] if kept else None).divide(most)
    ]
    results = track(executor(rows, context, tasks), label, len(tasks))
    for pieces in zip(*[results] * (len(tasks) // len(folds)), strict=True):
        yield [result for piece in pieces for result in piece]
