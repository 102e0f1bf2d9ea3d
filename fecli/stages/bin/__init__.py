"""The bin stage."""

from fecli.options import Family
from fecli.stages.method import Method

METHODS = Family[Method]("bin", ())
