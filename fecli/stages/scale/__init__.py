"""Put numbers on a common scale."""

from fecli.options import Family
from fecli.stages.method import Method
from fecli.stages.scale.linear import MinMax, ZScore

METHODS = Family[Method]("scale", (ZScore, MinMax))
