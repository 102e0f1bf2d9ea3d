"""Turn categories into numbers."""

from fecli.options import Family
from fecli.stages.encode.codes import Frequency, Label
from fecli.stages.encode.onehot import Binarize, Hash, OneHot
from fecli.stages.encode.supervised import Mean, Woe
from fecli.stages.method import Method

METHODS = Family[Method]("encode", (OneHot, Label, Binarize, Mean, Woe, Frequency, Hash))
