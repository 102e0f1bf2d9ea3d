"""Fill or drop missing values."""

from fecli.options import Family
from fecli.stages.impute.simple import Auto
from fecli.stages.method import Method

METHODS = Family[Method]("impute", (Auto,))
