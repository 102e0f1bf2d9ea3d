"""Keep the features that matter."""

from fecli.options import Family
from fecli.stages.method import Method
from fecli.stages.select.contingency import Chi2, InformationValue, MutualInfo
from fecli.stages.select.linear import Anova, Correlation
from fecli.stages.select.named import Drop, Keep
from fecli.stages.select.redundant import Redundant
from fecli.stages.select.variance import Variance

METHODS = Family[Method](
    "select",
    (MutualInfo, Variance, Correlation, Chi2, Anova, InformationValue, Redundant, Keep, Drop),
)
