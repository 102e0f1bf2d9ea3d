"""The combination of several columns, as one categorical column."""

from dataclasses import replace

from fecli.data import Batch, Categories, Change, Context, Selection, choose_columns
from fecli.data.categories import combine
from fecli.data.selectors import ANY, FEATURES
from fecli.errors import UsageError
from fecli.stages.method import Columns, Fit, Learned, Method, Output

_TOO_FEW = "derive cross needs two or more columns. Name them with -c."


class Combination(Learned, frozen=True, tag="cross"):
    columns: list[str]
    output: str

    def reads(self) -> list[str]:
        return self.columns

    def writes(self) -> dict[str, Output]:
        return {self.output: Output(self.columns)}

    def apply(self, batch: Batch) -> Change:
        crossed = combine([_escaped(batch.categories(name)) for name in self.columns], "|")
        return Change(added={self.output: Categories.of(crossed.codes, crossed.names)})


def _escaped(column: Categories) -> Categories:
    """The categories, so spelled that no two combinations look alike."""
    names = [name.replace("\\", "\\\\").replace("|", "\\|") for name in column.names]
    return Categories(column.codes, names)


class Cross(Method, frozen=True, tag="cross"):
    """A_x_B: the combination of the two or more columns of -c, as a category such as tcp|80.

    Numbers count as categories, and so does a missing value, which leaves its place empty. A bar or
    a backslash in a value gets a backslash before it. Encode the result like any other categorical
    column.
    """

    stage = "derive"
    weighting = "needless"
    example = "flows.csv -t attack -c protocol,service"

    columns: Columns = []

    def __post_init__(self) -> None:
        if not self.columns:
            raise UsageError(_TOO_FEW)

    def choose(self, batch: Batch, context: Context) -> Selection:
        """In the order given, which is that of the new column's name and values."""
        chosen = choose_columns(batch, context, self.columns, FEATURES, ANY)
        asked = batch.name_set().expand(self.columns, "--columns", batch.of_kind)
        return replace(chosen, columns=[name for name in asked if name in chosen.columns])

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        context.refuse_target("--columns", columns)
        if len(columns) < 2:
            raise UsageError(_TOO_FEW)
        return Fit(Combination(columns, batch.name_set().claim("_x_".join(columns))))
