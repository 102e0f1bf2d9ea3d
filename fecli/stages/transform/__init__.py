"""The transform stage."""

from fecli.options import Family
from fecli.stages.method import Method

METHODS = Family[Method]("transform", ())
