"""For the many methods that learn one rule for each column."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, TypeVar

import msgspec

from fecli.data import Batch, Change
from fecli.data.change import all_missing
from fecli.errors import quote
from fecli.parallel import map_columns
from fecli.stages.method import Fit, Learned, Output


class Rule(msgspec.Struct, frozen=True, dict=True, tag_field="rule"):
    """What was learned of one column. Rules that share a union need tags."""

    sets_scale: ClassVar[bool] = False

    def reads(self, name: str) -> list[str]:
        return [name]

    def writes(self, name: str) -> Iterable[str]:
        return [name]

    def apply(self, batch: Batch, name: str) -> Change:
        raise NotImplementedError

    def undo(self, batch: Batch, name: str) -> Change:
        return Change()


R = TypeVar("R", bound=Rule)


class Columnwise(Learned, Generic[R], frozen=True):
    """Subclass it with the rule's type and a tag: `class Fills(Columnwise[Fill], tag="fills")`."""

    columns: dict[str, R]

    def reads(self) -> list[str]:
        return [source for name, rule in self.columns.items() for source in rule.reads(name)]

    def writes(self) -> dict[str, Output]:
        return {
            output: Output(rule.reads(name), is_new=output != name, is_scaled=rule.sets_scale)
            for name, rule in self.columns.items()
            for output in rule.writes(name)
        }

    def apply(self, batch: Batch) -> Change:
        return Change.merge(self.changes(batch, [name for name in self.columns if name in batch]))

    def changes(self, batch: Batch, names: list[str]) -> list[Change]:
        """Override it where like rules can be applied to a block of columns at once."""
        return map_columns(lambda name: self.columns[name].apply(batch, name), names, len(batch))

    def undo(self, batch: Batch) -> Change:
        rules = self.columns.items()
        return Change.merge(rule.undo(batch, name) for name, rule in rules if name in batch)


@dataclass
class ColumnFit(Generic[R]):
    rule: R
    findings: dict[str, Any] = field(default_factory=dict)
    warning: str | None = None  # it follows "column 'name': "
    change: Change | None = None  # as in `Fit`; give it for all columns or for none


@dataclass
class Skip:
    """A column that is left as it is."""

    reason: str
    warning: str | None = None


def fit_each(
    learned: Callable[[dict[str, R]], Learned],
    batch: Batch,
    columns: list[str],
    fit_column: Callable[[str], ColumnFit[R] | Skip],
) -> Fit:
    """Fit the columns side by side. One with no value in these rows is skipped."""
    return fit_all(learned, batch, columns, lambda own: map_columns(fit_column, own, len(batch)))


def fit_all(
    learned: Callable[[dict[str, R]], Learned],
    batch: Batch,
    columns: list[str],
    fit_columns: Callable[[list[str]], Iterable[ColumnFit[R] | Skip]],
) -> Fit:
    """As `fit_each`, for a method that can take many columns at once."""

    def has_values(name: str) -> bool:
        return batch.kind(name) == "empty" or not all_missing(batch.values(name))

    usable = list(filter(has_values, columns))
    results: dict[str, ColumnFit[R] | Skip] = dict.fromkeys(columns, Skip("all missing"))
    results.update(zip(usable, fit_columns(usable), strict=True))
    fits = {name: each for name, each in results.items() if isinstance(each, ColumnFit)}
    changes = [each.change for each in fits.values() if each.change is not None]
    return Fit(
        learned({name: each.rule for name, each in fits.items()}),
        columns={name: each.findings for name, each in fits.items()},
        skipped={name: each.reason for name, each in results.items() if isinstance(each, Skip)},
        warnings=[
            f"column {quote(n)}: {each.warning}" for n, each in results.items() if each.warning
        ],
        change=Change.merge(changes) if changes else None,
    )
