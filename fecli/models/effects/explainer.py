"""What all models' effects have in common."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.models.linear import NEVER


class Explainer(NamedTuple):
    """A row's raw score for a class is the class's base plus the row's effects.

    A numeric target has the one class 0. A row's effects do not depend on the rows beside it.
    """

    bases: Floats
    effects: Callable[
        [Floats, Ints], Floats
    ]  # of a matrix, and of the class to explain in each row


def log_odds_contrasts(intercepts: Floats) -> Floats:
    """For each class, the weights of all the margins in its raw score.

    Only differences between margins move a softmax. So of two classes the raw score is the log
    odds, and of more it is the class's margin less the mean margin.
    """
    own = np.eye(len(intercepts))
    if len(intercepts) <= 2:
        return own - own[::-1] * (len(intercepts) - 1)
    occurs = intercepts > NEVER / 2
    contrasts: Floats = own - occurs / occurs.sum()
    return contrasts
