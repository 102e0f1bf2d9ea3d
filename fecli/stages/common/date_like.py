"""Tells a column of dates at a glance. Reading every value would cost far more."""

import re

from fecli.data import Batch
from fecli.data.timestamps import looks_like_unix_time

_DAYS = [
    r"\d{4}([-/.])\d\d?\1\d\d?",
    r"\d{4}年\d\d?月\d\d?日",
    r"\d\d?([-/])\d\d?\2(\d\d){1,2}",
    r"\d\d?\.\d\d?\.\d{4}",
    r"\d\d?[-/ ][A-Za-z]{3,9}[-/ ](\d\d){1,2}",
    r"[A-Za-z]{3,9} +\d\d?,? \d{4}",
    r"\d\d[A-Za-z]{3}\d{4}",
]
_DATE = re.compile(rf"(?:{'|'.join(_DAYS)})(([T:]|,? +)\d.*)?")
_TIME_OF_DAY = re.compile(r"([01]?\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d+)?)?( ?[AaPp][Mm])?")
_GLANCE = 50


def is_date(batch: Batch, name: str) -> bool:
    return looks_like_dates(batch, name) or looks_like_unix_time(batch, name)


def looks_like_dates(batch: Batch, name: str) -> bool:
    if batch.kind(name) != "text":
        return False
    texts = batch.categories(name).names
    sample = texts[:: len(texts) // _GLANCE + 1]
    # One value like 45:10 shows that the others are minutes and seconds too.
    if sample and all(map(_TIME_OF_DAY.fullmatch, texts)):
        return True
    return 2 * sum(bool(_DATE.fullmatch(text)) for text in sample) > len(sample)
