"""Which methods learn something that can be exported. Nothing here needs sqlglot."""

from typing import Literal

from fecli.stages import family
from fecli.stages.bin.binner import Binner
from fecli.stages.derive.cross import Cross
from fecli.stages.derive.date import Date
from fecli.stages.derive.discover import Discover
from fecli.stages.derive.formula import Formula
from fecli.stages.derive.group import Group
from fecli.stages.encode.pooling import PoolingEncoder
from fecli.stages.filter.balance import Balance
from fecli.stages.filter.duplicates import Duplicates
from fecli.stages.filter.where import Where
from fecli.stages.impute.dropping import DropColumns, DropRows
from fecli.stages.impute.simple import Constant, Typical
from fecli.stages.outliers.fences import FenceMethod

_WHOLE_STAGES = ("transform", "scale", "select", "reduce")
_EXPORTABLE: tuple[type, ...] = (
    *(Typical, Constant, DropRows, DropColumns, FenceMethod),
    *(Where, Balance, Formula, Date, Group, Cross, Binner, PoolingEncoder),
    *(method for stage in _WHOLE_STAGES for method in family(stage).methods),
)


def can_export(method: type) -> Literal["yes", "partly", "no"]:
    """A search can be if what it found can, and dropping duplicates if the query keeps all rows."""
    if issubclass(method, Discover | Duplicates):
        return "partly"
    return "yes" if issubclass(method, _EXPORTABLE) else "no"
