"""Reshape skewed numbers."""

from fecli.options import Family
from fecli.stages.method import Method
from fecli.stages.transform.methods import Log, Quantile, Sqrt
from fecli.stages.transform.power import BoxCox, YeoJohnson

METHODS = Family[Method]("transform", (YeoJohnson, BoxCox, Log, Sqrt, Quantile))
