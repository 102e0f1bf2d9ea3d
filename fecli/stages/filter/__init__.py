"""Keep, drop or repeat training rows."""

from fecli.options import Family
from fecli.stages.filter.balance import Balance
from fecli.stages.filter.duplicates import Duplicates
from fecli.stages.filter.where import Where
from fecli.stages.method import Method

METHODS = Family[Method]("filter", (Where, Duplicates, Balance))
