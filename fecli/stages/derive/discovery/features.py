"""What a family proposes, and what the search keeps."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from fecli.data import Batch, Context, Selection
from fecli.data.string_kinds import string_kind
from fecli.stages.common.date_like import is_date
from fecli.stages.method import Fit, Method, Nothing

if TYPE_CHECKING:
    from fecli.stages.derive.discovery.bench import Bench


class Proposal(NamedTuple):
    """One feature: ordinary steps, whose new columns are kept or dropped together."""

    definition: str
    steps: Sequence[Method]


@dataclass(frozen=True)
class Family:
    name: str
    propose: Callable[["Bench"], Iterable[Proposal]]  # the most promising first
    rounds: int = 1  # a later round builds on the features that the last one found
    least_gain: float = 0.0  # for a family that asks something of the user at every replay


@dataclass(frozen=True)
class Feature:
    family: str
    definition: str
    steps: Sequence[Method]
    columns: list[str]  # of those that it `adds`, the ones for a model
    adds: list[str]
    reads: list[str]
    size: float  # in a recipe, in bytes, roughly
    gain: float = 0.0  # the share of the cross-validated loss that it removed


def widened(chosen: Selection, batch: Batch) -> Selection:
    """Dates and strings are often all distinct, and features can still be read from them."""
    unique = [name for name, why in chosen.skipped.items() if why == "identifier"]
    names = {*chosen.columns, *(n for n in unique if is_date(batch, n) or string_kind(batch, n))}
    skipped = {name: why for name, why in chosen.skipped.items() if name not in names}
    return Selection([name for name in batch.names if name in names], skipped, chosen.warnings)


def fit_step(method: Method, batch: Batch, context: Context) -> tuple[Fit, Batch]:
    """The fit, and the training rows as it leaves them. The batch carries any weights."""
    chosen = method.choose(batch, context)
    if chosen and not chosen.columns:
        return Fit(Nothing()), batch
    fit = method.fit(batch, chosen.columns if chosen else [], context)
    return fit, batch.patch(fit.change or fit.learned.apply(batch))


def literal(name: str) -> str:
    """The column's name in a formula."""
    is_plain = name.isidentifier() and name.isascii() and name not in ("and", "or", "not", "in")
    return name if is_plain else "`" + name.replace("`", "``") + "`"


def stem(*words: str) -> str:
    """A new column's name, which neither a formula nor a list of columns will misread."""
    kept = ("".join(c if c.isalnum() else " " for c in word).split() for word in words)
    return "_".join(part for parts in kept for part in parts)
