"""A method learns plain values from columns, and those values apply to any batch of rows."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import msgspec

from fecli.data import Batch, Change, Context, Kind, Selection, choose_columns
from fecli.data.selectors import NUMBERS
from fecli.options import Choice, column_list, option

Columns = Annotated[
    list[str],
    column_list("Names, globs, @number or @text. By default, all of a suitable type.", "-c"),
]

Role = Literal["feature", "weight", "diagnostic"]

# How a method makes a weight of k act as k copies of the row:
Weighting = Literal[
    "native",  # `fit` reads `batch.weights`, and gets no row of weight 0
    "copies",  # `fit` is given the copies, so the weights must be whole
    "either",  # it draws rows at random, so copies are exact and come first, if they are few
    "needless",  # it learns nothing from the rows
    "impossible",  # a row's result depends on the rows around it
]


class Output(NamedTuple):
    """A column that a step computes."""

    sources: Sequence[str]  # the step's input columns that it comes from
    role: Role = "feature"
    is_new: bool = True  # else it replaces the values of the column of its name
    is_scaled: bool = False  # on a scale that the step chose, which a model should not overrule


def traced(steps: Iterable[Mapping[str, Output]]) -> dict[str, Output]:
    """What steps write one after another, with the sources that came before the first."""
    written: dict[str, Output] = {}
    for outputs in steps:
        before = dict(written)
        for name, output in outputs.items():
            roots = (before[n].sources if n in before else [n] for n in output.sources)
            written[name] = output._replace(sources=list(dict.fromkeys(chain(*roots))))
    return written


class Learned(msgspec.Struct, frozen=True, dict=True, tag_field="type"):
    """What a step learned: JSON values and arrays, with the names of its outputs fixed.

    A recipe stores it under its `tag`, which must be unique and never change. `apply` is called on
    several threads, with any number of rows, none included; costly set-up is a `cached_property`.
    """

    reads_verbatim: ClassVar[bool] = False  # it reads text by its characters, not as categories
    finds_outliers: ClassVar[bool] = False  # so it can say which columns made a row one
    only_drops: ClassVar[bool] = False  # it changes no column, so only --drop-rows needs it

    def reads(self) -> list[str]:
        """The columns that `apply` needs. Of these, only the target may be absent."""
        raise NotImplementedError

    def verbatim(self) -> list[str]:
        """The columns whose new spellings must not be taken for learned categories."""
        return self.reads() if self.reads_verbatim else []

    def writes(self) -> dict[str, Output]:
        """The columns that `apply` adds or rewrites, not those in which it fixes a few cells."""
        return {}

    def apply(self, batch: Batch) -> Change:
        raise NotImplementedError

    def undo(self, batch: Batch) -> Change:
        """For `apply --inverse`: the way back, if any, for the columns that are present."""
        return Change()

    def needs_all_rows(self) -> bool:
        """Whether a row's result depends on the rows around it, so that it cannot be streamed."""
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


class Method(Choice, frozen=True, kw_only=True):
    """Options only. What is learned goes into a `Fit`."""

    stage: ClassVar[str]
    takes_sample: ClassVar[bool] = True  # False if replay cannot stand in for training
    looks_back: ClassVar[bool] = False  # it makes features of earlier rows
    looks_ahead: ClassVar[bool] = False  # it fills cells from later rows
    picks_rows: ClassVar[bool] = False  # its whole work is to drop or repeat training rows
    names_sources: ClassVar[bool] = False  # `fit` reads `batch.sources`
    weighting: ClassVar[Weighting] = "copies"

    weighted: Annotated[bool, option("Count a row whose --weight is k as k rows.")] = True

    def as_dict(self) -> dict[str, Any]:
        """`weighted` is named only where it was turned off."""
        options = super().as_dict()
        return {key: each for key, each in options.items() if (key, each) != ("weighted", True)}

    @classmethod
    def title(cls) -> str:
        return f"{cls.stage} {cls.tag()}"

    def choose(self, batch: Batch, context: Context) -> Selection | None:
        """The columns to work on; None for a method that takes no `-c`."""
        return None

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        raise NotImplementedError


class ColumnMethod(Method, frozen=True):
    """A method that works on the columns of `-c`. It is fitted only if there are some."""

    kinds: ClassVar[frozenset[Kind]] = NUMBERS
    named_kinds: ClassVar[frozenset[Kind] | None] = None  # those it takes when named, if more

    columns: Columns = []

    def choose(self, batch: Batch, context: Context) -> Selection:
        return choose_columns(batch, context, self.columns, self.kinds, self.named_kinds)
