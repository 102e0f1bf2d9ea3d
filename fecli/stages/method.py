"""A method learns plain values from columns, and those values apply to any batch of rows."""

from dataclasses import dataclass, field
from typing import Annotated, Any, ClassVar

import msgspec

from fecli.data.batch import Batch
from fecli.data.change import Change
from fecli.data.roles import Context
from fecli.data.selectors import NUMBERS, Selection, choose_columns
from fecli.io.columns import Kind
from fecli.options import Choice, column_list

Columns = Annotated[
    list[str], column_list("Names, globs, @number or @text. By default, all that fit.", "-c")
]


class Learned(msgspec.Struct, frozen=True, dict=True, tag_field="type"):
    """What a step learned: JSON values and arrays, with the names of its outputs fixed.

    A recipe stores it under its `tag`, which must be unique and never change. `apply` is called on
    several threads, with any number of rows, none included; costly set-up is a `cached_property`.
    """

    def reads(self) -> list[str]:
        """The columns that `apply` needs. Of these, only the target may be absent."""
        raise NotImplementedError

    def apply(self, batch: Batch) -> Change:
        raise NotImplementedError

    def undo(self, batch: Batch) -> Change:
        """For `apply --inverse`: the way back, if any, for the columns that are present."""
        return Change()

    def needs_all_rows(self) -> bool:
        """Whether a row's result depends on the rows around it, so that it cannot be streamed."""
        return False

    def draws_by_row(self) -> bool:
        """Whether a row's result depends on its number in the file."""
        return False


class Nothing(Learned, frozen=True, tag="nothing"):
    """Learned by a step that found nothing to work on."""

    def reads(self) -> list[str]:
        return []

    def apply(self, batch: Batch) -> Change:
        return Change()


@dataclass
class Fit:
    learned: Learned
    columns: dict[str, dict[str, Any]] = field(default_factory=dict)  # findings for the report
    findings: dict[str, Any] = field(default_factory=dict)  # those on the step as a whole
    skipped: dict[str, str] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    # The training rows' change, if it differs from replay or is already at hand.
    change: Change | None = None


class Method(Choice, frozen=True):
    """Options only. What is learned goes into a `Fit`."""

    takes_sample: ClassVar[bool] = True  # False if replay cannot stand in for training

    def choose(self, batch: Batch, context: Context) -> Selection | None:
        """The columns to work on; None for a method that takes no `-c`."""
        return None

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        raise NotImplementedError

    @classmethod
    def stage(cls) -> str:
        return cls.__module__.split(".")[2]


class ColumnMethod(Method, frozen=True):
    """A method that works on the columns of `-c`. It is fitted only if there are some."""

    kinds: ClassVar[frozenset[Kind]] = NUMBERS
    named_kinds: ClassVar[frozenset[Kind] | None] = None  # those it takes when named, if more

    columns: Columns = []

    def choose(self, batch: Batch, context: Context) -> Selection:
        return choose_columns(batch, context, self.columns, self.kinds, self.named_kinds)
