"""Keep the features that matter."""

from fecli.options import Family
from fecli.stages.method import Method
from fecli.stages.select.contingency import Chi2, InformationValue, MutualInfo
from fecli.stages.select.lasso import Lasso
from fecli.stages.select.linear import Anova, Correlation
from fecli.stages.select.named import Drop, Keep
from fecli.stages.select.redundant import Redundant
from fecli.stages.select.relief import Relief
from fecli.stages.select.rfe import Rfe
from fecli.stages.select.subsets import Backward, Exhaustive, Forward, Lvw
from fecli.stages.select.tree import TreeImportance
from fecli.stages.select.variance import Variance

_FILTERS = (MutualInfo, Variance, Correlation, Chi2, Relief, Anova, InformationValue, Redundant)
_WRAPPERS = (Rfe, Lvw, Forward, Backward, Exhaustive)

METHODS = Family[Method]("select", (*_FILTERS, *_WRAPPERS, Lasso, TreeImportance, Keep, Drop))
