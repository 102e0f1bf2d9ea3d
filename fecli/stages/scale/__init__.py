"""Put numbers on a common scale."""

from fecli.options import Family
from fecli.stages.method import Method
from fecli.stages.scale.methods import Arctan, LogMax, MinMax, Robust, ZScore

METHODS = Family[Method]("scale", (ZScore, MinMax, LogMax, Arctan, Robust))
