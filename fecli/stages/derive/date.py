"""The calendar parts of dates."""

from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from fecli.arrays import Ints
from fecli.data import Batch, Change, Clock, Context, Selection, Values, distinct_codes
from fecli.data.date_numbers import NUMBER, UNIX_SECONDS
from fecli.data.date_text import TIME_OF_DAY
from fecli.data.dates import not_unix
from fecli.data.selectors import FEATURES, TEXT, reserved
from fecli.data.timestamps import looks_like_unix_time
from fecli.errors import DataError, quote
from fecli.options import option
from fecli.stages.columnwise import Columnwise, Rule
from fecli.stages.common.date_like import looks_like_dates
from fecli.stages.method import ColumnMethod, Fit

Part = Literal["year", "quarter", "month", "day", "weekday", "hour", "minute", "weekend", "days"]

_OF_THE_CLOCK = ("hour", "minute")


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
    "days": lambda moments: _count(moments, "D"),
}


class Calendar(Rule, frozen=True):
    clock: Clock
    outputs: dict[Part, str]
    is_local: bool = False  # recipes of format 1 give the parts in UTC

    def reads(self, name: str) -> list[str]:
        return self.clock.columns

    def writes(self, name: str) -> Iterable[str]:
        return self.outputs.values()

    def apply(self, batch: Batch, name: str) -> Change:
        if self.clock.format == NUMBER and not batch.source.options.date_format:
            _require_unix_seconds(batch, name)
        # Calendar arithmetic is slow, so it is done once for each hour or minute that occurs.
        tick = 60 if "minute" in self.outputs else 3600
        seconds = self.clock.readings(batch) if self.is_local else self.clock.seconds(batch)
        ticks, codes = distinct_codes(np.floor(seconds / tick))
        moments, has_missing = (ticks * tick).astype("M8[s]"), (codes < 0).any()
        made: dict[str, Values] = {}
        for part, output in self.outputs.items():
            table = _PARTS[part](moments).astype(np.int32 if part == "days" else np.int16)
            made[output] = (np.append(table, np.nan) if has_missing else table).take(codes)
        return Change(made_from={self.clock.columns[-1]: made})


class Calendars(Columnwise[Calendar], frozen=True, tag="calendars"):
    pass


class Date(ColumnMethod, frozen=True, tag="date"):
    """NAME_year, NAME_month and other parts of each date. Monday is weekday 0.

    Without -c it takes the --time column and every column of dates. The parts are those of the
    clock as it is written, or of --timezone; Unix time is otherwise in UTC. A time of day alone
    gives only the hour and the minute. The part days counts whole days since 1970.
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
        roles = reserved(batch, context)
        dates += [
            name for name in batch.names if name not in roles and looks_like_unix_time(batch, name)
        ]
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
            outputs = {part: claim(f"{name}_{part}") for part in self._parts_of(clock)}
            rules[name] = Calendar(clock, outputs, is_local=True)
        formats = {name: {"format": rule.clock.format} for name, rule in rules.items()}
        return Fit(Calendars(rules), columns=formats)

    def _parts_of(self, clock: Clock) -> list[Part]:
        has_day = clock.format != TIME_OF_DAY
        if parts := [
            part for part in dict.fromkeys(self.parts) if has_day or part in _OF_THE_CLOCK
        ]:
            return parts
        raise DataError(
            f"column {quote(clock.columns[0])} holds times with no day. Add hour or minute to "
            "--parts, or name the dates with -c."
        )


def _require_unix_seconds(batch: Batch, name: str) -> None:
    numbers = batch.numbers(name)
    if (odd := (numbers < UNIX_SECONDS[0]) | (numbers > UNIX_SECONDS[1])).any():
        raise not_unix(batch, name, numbers, odd)
