"""The stages. Each is a package whose `METHODS` lists its methods, the default first."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fecli.options import Family
    from fecli.stages.method import Method

STAGES = {
    "filter": "Keep, drop or repeat training rows.",
    "impute": "Fill or drop missing values.",
    "outliers": "Find outliers, then flag, clip or drop them.",
    "derive": "Add columns from formulas, dates, text, windows or other tables.",
    "transform": "Reshape skewed numbers.",
    "scale": "Put numbers on a common scale.",
    "bin": "Cut numbers into bins.",
    "encode": "Turn categories into numbers.",
    "select": "Keep the features that matter.",
    "reduce": "Project columns onto fewer axes.",
}


def family(stage: str) -> "Family[Method]":
    """A stage's methods. They are imported only now, so a command pays for its own stage alone."""
    methods: Family[Method] = import_module(f"{__name__}.{stage}").METHODS
    return methods
