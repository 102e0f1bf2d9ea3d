"""The calendar parts of dates."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Ints
from fecli.data import Batch, Change, Clock, Context, Selection, Values, distinct_codes
from fecli.data.dates import NUMBER
from fecli.data.selectors import FEATURES, TEXT
from fecli.errors import DataError
from fecli.options import option
from fecli.stages.columnwise import Columnwise, Rule
from fecli.stages.common.date_like import looks_like_dates
from fecli.stages.method import ColumnMethod, Fit

Part = Literal["year", "quarter", "month", "day", "weekday", "hour", "minute", "weekend"]

_UNIX_SECONDS = 1e8, 1e11  # from 1973 on; numbers outside are likelier 202401, or milliseconds


def _count(moments: NDArray[Any], unit: str, since: str | None = None) -> Ints:
    """Whole units since 1970, or since the start of a larger unit."""
    floors = moments.astype(f"M8[{unit}]")
    return (floors - moments.astype(f"M8[{since}]") if since else floors).astype(np.int64)


_PARTS: dict[Part, Callable[[NDArray[Any]], NDArray[Any]]] = {
    "year": lambda moments: _count(moments, "Y") + 1970,
    "quarter": lambda moments: _count(moments, "M", since="Y") // 3 + 1,
    "month": lambda moments: _count(moments, "M", since="Y") + 1,
    "day": lambda moments: _count(moments, "D", since="M") + 1,
    "weekday": lambda moments: (_count(moments, "D") + 3) % 7,  # 1970 began on a Thursday
    "hour": lambda moments: _count(moments, "h", since="D"),
    "minute": lambda moments: _count(moments, "m", since="h"),
    "weekend": lambda moments: _PARTS["weekday"](moments) >= 5,
}


class Calendar(Rule, frozen=True):
    clock: Clock
    outputs: dict[Part, str]

    def reads(self, name: str) -> list[str]:
        return self.clock.columns

    def writes(self, name: str) -> Iterable[str]:
        return self.outputs.values()

    def apply(self, batch: Batch, name: str) -> Change:
        if self.clock.format == NUMBER:
            _require_unix_seconds(batch, name)
        # Calendar arithmetic is slow, so it is done once for each hour or minute that occurs.
        tick = 60 if "minute" in self.outputs else 3600
        ticks, codes = distinct_codes(np.floor(self.clock.seconds(batch) / tick))
        moments, has_gaps = (ticks * tick).astype("M8[s]"), (codes < 0).any()
        made: dict[str, Values] = {}
        for part, output in self.outputs.items():
            table = _PARTS[part](moments).astype(np.int16)
            made[output] = (np.append(table, np.nan) if has_gaps else table).take(codes)
        return Change(made_from={self.clock.columns[-1]: made})


class Calendars(Columnwise[Calendar], frozen=True, tag="calendars"):
    pass


class Date(ColumnMethod, frozen=True, tag="date"):
    """NAME_year, NAME_month and other parts of each date. Monday is weekday 0.

    Without -c it takes the --time column and every column of dates. A time with an offset is
    converted to UTC. A column of numbers is read as days like 20240131, or Unix seconds.
    """

    stage = "derive"
    weighting = "needless"
    kinds = TEXT
    named_kinds = FEATURES
    example = "houses.csv -t price -c sold --parts year,month,weekday"

    parts: Annotated[list[Part], option("The parts to add.")] = msgspec.field(
        default_factory=lambda: ["year", "month", "day", "weekday", "hour", "weekend"]
    )

    def choose(self, batch: Batch, context: Context) -> Selection:
        chosen = super().choose(batch, context)
        if self.columns:
            return chosen
        # Timestamps are often all distinct, which does not make them identifiers here.
        unique = [name for name, reason in chosen.skipped.items() if reason == "identifier"]
        dates = [name for name in chosen.columns + unique if looks_like_dates(batch, name)]
        dates += context.time.columns[:1] if context.time else []
        skipped = dict.fromkeys(chosen.columns, "not dates") | chosen.skipped
        return Selection(
            [name for name in batch.names if name in dates],
            {name: reason for name, reason in skipped.items() if name not in dates},
            chosen.warnings,
        )

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        claim, rules = batch.name_set().claim, {}
        for name in columns:
            time = context.time
            clock = time if time and time.columns[0] == name else Clock.find(batch, [name])
            outputs = {part: claim(f"{name}_{part}") for part in dict.fromkeys(self.parts)}
            rules[name] = Calendar(clock, outputs)
        formats = {name: {"format": rule.clock.format} for name, rule in rules.items()}
        return Fit(Calendars(rules), columns=formats)


def _require_unix_seconds(batch: Batch, name: str) -> None:
    numbers = batch.numbers(name)
    if (odd := (numbers < _UNIX_SECONDS[0]) | (numbers > _UNIX_SECONDS[1])).any():
        row = int(odd.argmax())
        raise DataError(
            f"{batch.place(row, name)}: {numbers[row]:.15g} does not look like Unix seconds. "
            "Give the format with --date-format, such as %Y%m; divide milliseconds by 1000."
        )
