"""Fill or drop missing values."""

from fecli.options import Family
from fecli.stages.impute.chained import ModelImputer
from fecli.stages.impute.cold_deck import ColdDeck
from fecli.stages.impute.dropping import DropColumns, DropRows, Reweight
from fecli.stages.impute.normal import Em
from fecli.stages.impute.random import Random
from fecli.stages.impute.sequence import Ffill, Interpolate
from fecli.stages.impute.similar import HotDeck, Knn
from fecli.stages.impute.simple import Auto, Constant, Mean, Median, Mode
from fecli.stages.method import Method

METHODS = Family[Method](
    "impute",
    (
        *(Auto, Median, Mean, Mode, Constant),
        *(DropRows, DropColumns, Reweight),
        *(HotDeck, ColdDeck, Knn),
        *(Em, Random, ModelImputer),
        *(Ffill, Interpolate),
    ),
)
