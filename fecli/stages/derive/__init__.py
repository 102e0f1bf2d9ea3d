"""Add columns from formulas, dates, text, URLs, addresses, groups, windows or second tables."""

from fecli.options import Family
from fecli.stages.derive.cross import Cross
from fecli.stages.derive.date import Date
from fecli.stages.derive.discover import Discover
from fecli.stages.derive.events import Events
from fecli.stages.derive.extract import Extract
from fecli.stages.derive.formula import Formula
from fecli.stages.derive.group import Group
from fecli.stages.derive.ip import Ip
from fecli.stages.derive.lookup import Lookup
from fecli.stages.derive.neighbors import NearestLabels
from fecli.stages.derive.ngrams import Ngrams
from fecli.stages.derive.text import Text
from fecli.stages.derive.url import Url
from fecli.stages.derive.window import Window
from fecli.stages.method import Method

METHODS = Family[Method](
    "derive",
    (
        Formula,
        Date,
        Text,
        Ngrams,
        Extract,
        Url,
        Ip,
        Cross,
        Group,
        Window,
        Events,
        Lookup,
        NearestLabels,
        Discover,
    ),
    has_default=False,
)
