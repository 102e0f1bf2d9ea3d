"""What cannot be exported, and what to use instead."""

from fecli.models.stored.neighbors import Neighbors
from fecli.stages.common.second_table import Joined
from fecli.stages.derive.extract import Extractor
from fecli.stages.derive.ip import AddressParser
from fecli.stages.derive.neighbors import Vicinity
from fecli.stages.derive.ngrams import NgramWeights
from fecli.stages.derive.text import Measures
from fecli.stages.derive.url import UrlParser
from fecli.stages.derive.window import History
from fecli.stages.encode.onehot import Buckets
from fecli.stages.filter.duplicates import DistinctRows
from fecli.stages.impute.chained import Chain
from fecli.stages.impute.cold_deck import FillsByKey
from fecli.stages.impute.donors import Donors
from fecli.stages.impute.normal import ConditionalMeans
from fecli.stages.impute.random import Draws
from fecli.stages.impute.sequence import InOrder
from fecli.stages.outliers.rows import Detector

MOST_BRANCHES = 200_000  # forks of trees, entries of tables and terms of sums, in one query

_SIMPLE_FILL = "Use impute -m median, with --by for groups."
_BEFOREHAND = "Make these columns in the database, and learn from a table that has them."
REMEDIES: dict[type, str] = {
    Chain: f"it predicts each missing value from the others. {_SIMPLE_FILL}",
    ConditionalMeans: f"it solves equations for each row. {_SIMPLE_FILL}",
    Donors: f"it searches stored rows. {_SIMPLE_FILL}",
    Draws: f"it draws at random. {_SIMPLE_FILL}",
    InOrder: f"it reads other rows. {_SIMPLE_FILL}",
    FillsByKey: f"it reads a second table. {_SIMPLE_FILL}",
    Detector: "it scores whole rows. Use outliers -m iqr, sigma, mad or quantile.",
    Buckets: "the engines share no hash function. Use encode -m onehot with --max-levels.",
    Measures: "SQL cannot class characters. Use derive -m formula with length or contains.",
    NgramWeights: "SQL cannot cut text into n-grams. Use derive -m formula with contains.",
    Extractor: f"the engines' patterns differ. {_BEFOREHAND}",
    UrlParser: f"SQL cannot parse URLs. {_BEFOREHAND}",
    AddressParser: f"SQL cannot parse addresses. {_BEFOREHAND}",
    DistinctRows: "it compares rows. Leave out --drop-rows, and use SELECT DISTINCT.",
    History: "it reads other rows. Use derive -m group, or a window function in the database.",
    Joined: "it reads a second table. Join it in the database, and learn from the joined table.",
    Vicinity: "it searches stored rows. Use derive -m group or encode -m mean.",
    Neighbors: "knn searches stored rows. Use --model boosting, logistic or ridge.",
}


class Refusal(Exception):
    """Why a part of a recipe cannot be exported, and the remedy. The caller names the part."""


def refuse(learned: object) -> Refusal:
    found = (remedy for kind, remedy in REMEDIES.items() if isinstance(learned, kind))
    return Refusal(next(found, "it has no translation. Use fecli apply."))


def check_size(branches: int) -> None:
    if branches > MOST_BRANCHES:
        raise Refusal(
            f"it takes the query to {branches:,} branches, and the limit is {MOST_BRANCHES:,}. "
            "For a smaller model use --model boosting, or a --param such as max_depth=8 or "
            "n_estimators=50. For fewer categories encode with --min-count."
        )
