"""The one loop over folds. It lies below the stages, since their wrappers use it too."""

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import nullcontext
from contextvars import copy_context
from dataclasses import dataclass, replace
from threading import Semaphore
from typing import Any, Generic, Protocol, TypeVar, cast

from fecli.data import Batch, Context
from fecli.models.threads import map_fits, suppress_warnings
from fecli.parallel import THREADS, single_blas
from fecli.progress import repeated, track
from fecli.sampling.splitter import Fold

R = TypeVar("R")
T = TypeVar("T")
Shared = dict[Hashable, Any]

_SPARE_BYTES = 100e6  # of the 300 MB, once the libraries are loaded
_FOLD_COPIES = 2.25  # of the table: its rows as the steps leave them, and the learner's matrix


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
    """Side by side, as many as memory allows. A task that runs alone has all the cores."""
    at_once = _folds_at_once(rows)
    if len(tasks) > 1 and at_once > 1:
        with repeated(math.ceil(len(tasks) / min(at_once, THREADS))):
            room, caller = Semaphore(at_once), copy_context()

        def run(task: FoldTask[R]) -> list[R]:
            with room:
                # The first speaks for all, as when a step says how long it will take.
                if task is tasks[0]:
                    return caller.run(task.run, rows, context)
                return task.run(rows, context)

        yield from map_fits(run, tasks)
        return
    for done, task in enumerate(tasks):
        # The digits must not depend on whether several folds took turns.
        threads = single_blas if len(tasks) > 1 else nullcontext()
        with suppress_warnings(), threads, repeated(len(tasks) - done):
            results = task.run(rows, context)
        yield results


def _folds_at_once(rows: Batch) -> int:
    """A run may take 300 MB and four times its numbers, of which the table itself is one."""
    size = 8 * max(len(rows) * len(rows.columns), 1)
    return int((_SPARE_BYTES + 3 * size) / (_FOLD_COPIES * size))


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
