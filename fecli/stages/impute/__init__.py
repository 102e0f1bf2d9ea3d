"""Fill or drop missing values."""

from fecli.options import Family
from fecli.stages.impute.dropping import DropColumns, DropRows, Reweight
from fecli.stages.impute.simple import Auto, Constant, Mean, Median, Mode
from fecli.stages.method import Method

METHODS = Family[Method](
    "impute", (Auto, Median, Mean, Mode, Constant, DropRows, DropColumns, Reweight)
)
