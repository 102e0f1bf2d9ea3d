"""Project columns onto fewer axes."""

from fecli.options import Family
from fecli.stages.method import Method
from fecli.stages.reduce.lda import Lda
from fecli.stages.reduce.pca import Pca

METHODS = Family[Method]("reduce", (Pca, Lda))
