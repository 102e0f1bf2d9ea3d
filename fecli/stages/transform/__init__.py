"""Reshape skewed numbers."""

from fecli.options import Family
from fecli.stages.method import Method
from fecli.stages.transform.methods import BoxCox, Log, Quantile, Sqrt, YeoJohnson

METHODS = Family[Method]("transform", (YeoJohnson, BoxCox, Log, Sqrt, Quantile))
