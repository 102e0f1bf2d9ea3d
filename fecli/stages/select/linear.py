"""Filters that measure a linear association with the target."""

from typing import Annotated

from fecli.data import Batch, Context
from fecli.options import option
from fecli.stages.select.association import associate, target_column
from fecli.stages.select.selector import ALPHA, Alpha, Merit, Ranking, Supervised


class Correlation(Supervised, frozen=True, tag="correlation"):
    """Absolute Pearson correlation with the target, on the rows that have both values.

    A categorical column against a numeric one gets the correlation ratio, and two categorical ones
    get Cramér's V. With more than two categories, both are corrected for chance. Classes that are
    numbers, such as grades, count as numbers. Features with a `p_value` of at most 0.05 rank first,
    and by default they are the ones kept.
    """

    term = "相关系数法"
    example = "houses.csv -t price --top 4"
    weighting = "native"

    spearman: Annotated[bool, option("Correlate ranks, not values.")] = False

    def rank(self, batch: Batch, columns: list[str], context: Context) -> Ranking:
        target, original = self.target(context), batch.original()
        is_graded = len(target.classes) > 2 and original.kind(target.name) == "number"
        response = original.values(target.name) if is_graded else target_column(batch, target)

        def merit(name: str) -> Merit:
            found = associate(batch.values(name), response, self.spearman, batch.weights)
            p_value = found.p_value()
            signed = {"correlation": found.sign * found.correlation} if found.sign else {}
            is_real = p_value <= ALPHA
            return Merit(found.correlation, is_real, (is_real,), signed | {"p_value": p_value})

        return Ranking.of_each(batch, columns, merit)


class Anova(Supervised, frozen=True, tag="anova"):
    """The F test of a linear model that links the feature and the target.

    That is one-way analysis of variance if one of the two is numeric and the other categorical,
    simple regression if both are numeric, and Pillai's trace if both are categorical. `score` is F,
    and the rank goes by significance. By default the features with a `p_value` of at most 0.05 are
    kept.
    """

    example = "flows.csv -t attack --top 5"
    weighting = "native"

    alpha: Alpha = None

    def rank(self, batch: Batch, columns: list[str], context: Context) -> Ranking:
        response = target_column(batch, self.target(context))

        def merit(name: str) -> Merit:
            found = associate(batch.values(name), response, weights=batch.weights)
            p_value = found.p_value()
            findings = {"p_value": p_value, "dof": found.dof, "residual_dof": found.residual_dof}
            # Where p-values underflow, the share of variance explained tells them apart.
            standing = (-p_value, found.adjusted)
            return Merit(found.f_statistic, p_value <= (self.alpha or ALPHA), standing, findings)

        return Ranking.of_each(batch, columns, merit)

    def has_own_cut(self) -> bool:
        return self.alpha is not None
