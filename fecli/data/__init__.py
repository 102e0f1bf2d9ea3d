"""The data model: batches of rows, their columns, and the roles of those."""

from fecli.data.batch import Batch, Column, interleave
from fecli.data.categories import MISSING, UNSEEN, Categories, Vocabulary, distinct_codes
from fecli.data.change import Change, Values
from fecli.data.dates import Clock
from fecli.data.names import NameSet
from fecli.data.read_options import ReadOptions
from fecli.data.roles import Context, RoleOptions
from fecli.data.schema import ColumnFormat, Kind, Schema
from fecli.data.selectors import Selection, choose_columns
from fecli.data.target import Target

__all__ = [
    "MISSING",
    "UNSEEN",
    "Batch",
    "Categories",
    "Change",
    "Clock",
    "Column",
    "ColumnFormat",
    "Context",
    "Kind",
    "NameSet",
    "ReadOptions",
    "RoleOptions",
    "Schema",
    "Selection",
    "Target",
    "Values",
    "Vocabulary",
    "choose_columns",
    "distinct_codes",
    "interleave",
]
