"""Selection by name."""

from typing import Annotated

from fecli.data import Batch, Context, Selection
from fecli.data.selectors import reserved
from fecli.errors import UsageError, quote
from fecli.options import column_list
from fecli.stages.method import Fit, Method
from fecli.stages.select.removal import Removal


class ByName(Method, frozen=True):
    stage = "select"
    weighting = "needless"

    columns: Annotated[list[str], column_list("Names, globs, @number or @text.", "-c")]

    def choose(self, batch: Batch, context: Context) -> Selection:
        """No value is looked at, so columns of any kind will do, and identifiers too."""
        asked = batch.name_set().expand(self.columns, "--columns", batch.of_kind)
        for name in context.exclude:
            if asked.get(name):
                raise UsageError(
                    f"--columns: {quote(name)} is also in --exclude. Keep one of the two."
                )
        skipped = {n: role for n, role in reserved(batch, context).items() if not asked.get(n)}
        return Selection([name for name in batch.names if name not in skipped], skipped, [])

    def fit(self, batch: Batch, columns: list[str], context: Context) -> Fit:
        asked = batch.name_set().expand(self.columns, "--columns", batch.of_kind)
        stays = {name: self.keeps(name in asked) for name in columns}
        return Fit(
            Removal([name for name in columns if not stays[name]]),
            columns={name: {"selected": stays[name]} for name in columns},
        )

    def keeps(self, is_named: bool) -> bool:
        raise NotImplementedError


class Keep(ByName, frozen=True, tag="keep"):
    """Keep the columns named by -c, and remove the others, identifiers included.

    Columns with a role, excluded ones and fecli's bookkeeping columns stay.
    """

    example = "flows.csv -t attack -c 'service,bytes_*'"

    def keeps(self, is_named: bool) -> bool:
        return is_named


class Drop(ByName, frozen=True, tag="drop"):
    """Remove the columns named by -c. A column with a role must be named in full."""

    example = "flows.csv -t attack -c flow_id,source"

    def keeps(self, is_named: bool) -> bool:
        return not is_named
