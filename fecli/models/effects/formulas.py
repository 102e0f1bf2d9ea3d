"""The effects of models that are sums of terms."""

from itertools import combinations_with_replacement

import numpy as np

from fecli.arrays import Floats, Ints
from fecli.models.effects.explainer import Explainer
from fecli.models.linear import Linear, softmax
from fecli.models.stored.blend import RampLinear
from fecli.models.stored.simple import GaussianClasses
from fecli.numerics.products import steady_product


def term_effects(slopes: Floats, means: Floats, terms: Floats, classes: Ints) -> Floats:
    """Slope times distance from the training mean. `slopes` has a row for each class."""
    effects = np.subtract(terms, means, order="C")
    effects *= slopes[classes]
    # A constant model may stand in for one whose matrix has missing values.
    return effects if slopes.any() else np.zeros_like(effects)


def ramp_effects(model: RampLinear, contrasts: Floats) -> Explainer:
    slopes, columns = contrasts @ model.linear.coefficients.T, model.ramps.columns
    means = np.array(model.means or np.zeros(len(columns)))

    def effects(x: Floats, classes: Ints) -> Floats:
        totals, terms = np.zeros(x.shape, order="F"), model.ramps.terms(x)
        for column, each in zip(
            columns, term_effects(slopes, means, terms, classes).T, strict=True
        ):
            totals[:, column] += each
        return totals

    return Explainer(contrasts @ model.linear.intercepts + slopes @ means, effects)


def polynomial_effects(linear: Linear, degree: int, contrasts: Floats) -> Explainer:
    """The factors of a term share it equally. Standardised columns are 0 at their means."""
    slopes = contrasts @ linear.coefficients.T

    def effects(x: Floats, classes: Ints) -> Floats:
        columns, totals = range(x.shape[1]), np.zeros(x.shape, order="F")
        powers = (combinations_with_replacement(columns, n) for n in range(1, degree + 1))
        for factors, slope in zip((t for each in powers for t in each), slopes.T, strict=True):
            share = x[:, factors].prod(axis=1) * slope[classes] / len(factors)
            for column in factors:
                totals[:, column] += share
        return totals

    return Explainer(contrasts @ linear.intercepts, effects)


def bayes_effects(model: GaussianClasses, contrasts: Floats) -> Explainer:
    """Each column's log likelihood, less its mean over the training rows."""
    priors = softmax(model.log_priors[None].copy())[0]
    centers, variances = model.means, model.variances
    mean = priors @ centers
    variance = priors @ (variances + np.square(centers - mean))
    usual = (variance + np.square(mean - centers)) / variances  # the mean squared distances

    def effects(x: Floats, classes: Ints) -> Floats:
        totals = np.zeros(x.shape)
        for at, weights in enumerate(contrasts.T):
            squares = np.square(np.clip(x - centers[at], -1e100, 1e100)) / variances[at]
            totals += weights[classes, None] * (usual[at] - squares) / 2
        return totals

    margins = model.log_priors - (usual + np.log(variances)).sum(axis=1) / 2
    return Explainer(steady_product(margins[None], contrasts.T)[0], effects)
